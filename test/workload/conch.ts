import { pick, SESSIONS } from './agent.js';

const METHODS = {
  hold: 'hold',
  resume: 'resume',
  mark: 'markAwaitingHuman',
  resolve: 'resolveAwaitingHuman',
};

const TURNS = [[], [], ['hold', 'resume'], ['mark'], ['mark', 'resolve'], ['resolve', 'mark'], ['hold']];

/** Takes a turn, and goes through with what it meant to do even if it loses the floor. */
export async function speak(agent, roll) {
  const conch = agent.hr.conch();
  const session = pick(roll, SESSIONS);
  const asking = agent.begin('acquire', session);
  const { turn } = await acquire(agent, roll, conch, session).finally(asking.end);
  if (!turn) return;

  let speech;
  const speakUp = () =>
    turn.signal.aborted || (speech = agent.begin('speak', turn.token, { session, acquire: asking.id }));
  const fallSilent = () => speech?.end();
  turn.signal.addEventListener('abort', fallSilent);
  try {
    speakUp();
    for (const verb of pick(roll, TURNS)) {
      await agent.pause(roll(3));
      if (verb === 'hold') fallSilent();
      const { status } = await agent.do(verb, turn.token, {}, async () => ({
        ...(await turn[METHODS[verb]]()),
        wasTold: turn.signal.aborted,
      }));
      if (verb === 'resume' && status === 'recorded') speakUp();
    }
    await agent.pause(pick(roll, [0, 1, 2, 9]), turn.signal);
  } finally {
    fallSilent();
    await turn.release();
  }
}

async function acquire(agent, roll, conch, session) {
  const signal = roll(6) === 0 ? agent.abortAfter(roll(3)) : undefined;
  if (roll(6) > 0) return conch.acquire(session, { signal });
  const { ticket } = await conch.enqueue(session);
  await agent.pause(roll(4));
  return conch.acquire(session, { ticket, signal });
}

export function steer(agent, roll) {
  const conch = agent.hr.conch();
  const how = pick(roll, ['bump', 'bump', 'clear', 'force', 'give']);
  if (how === 'give') return conch.give(pick(roll, SESSIONS));
  return agent.do('oust', how, {}, () => (how === 'force' ? conch.clear({ force: true }) : conch[how]()));
}
