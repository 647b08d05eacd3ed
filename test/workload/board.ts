import { pick } from './agent.js';
import { request } from './calls.js';

const UNFINISHED = ['scheduled', 'todo', 'ready', 'running', 'review', 'blocked'];
const REPORTS = ['complete', 'complete', 'fail', 'fail', 'raiseHand', 'requestReview', 'pause'];
const DECISIONS = {
  running: ['block'],
  blocked: ['unblock', 'unblock', 'block'],
  review: ['accept', 'requestChanges'],
};

/** Other processes load the same plans. */
export async function plan(agent, roll) {
  const kind = pick(roll, ['plain', 'checked']);
  const task = (title) => {
    const check = [...agent.command, JSON.stringify({ verb: 'check', subject: title })];
    return kind === 'plain' ? { title } : { title, check, workspace: agent.workspace };
  };
  const title = `${kind}-${agent.era()}`;
  await agent.hr.board().load({ tasks: [task(title), { ...task(`${title}/child`), after: title }] });
}

/** Finishes what it can, so that there is work to merge, and then merges from two terminals at about one time. */
export async function merge(agent, roll) {
  const board = agent.hr.board();
  await plan(agent, roll);
  await board.work({ handler: finishing(agent), signal: agent.abortAfter(roll(6)) });
  const merges = [0, roll(2)].map((beats) => agent.pause(beats).then(() => board.merge({ all: true })));
  await Promise.all(merges.map((merging) => merging.catch((error) => agent.warn(error))));
}

/** A handler that always ends well. */
export const finishing = (agent) => (attempt) => beginAttempt(agent, attempt).end({ endedWell: true });

/** Serves the board for a while, with commands or with a function. */
export async function dispatch(agent, roll) {
  async function handler(attempt, { signal }) {
    const work = beginAttempt(agent, attempt);
    let endedWell = false;
    try {
      if (roll(6) === 0) await request(agent, roll, attempt.task.session);
      await agent.pause(roll(3), signal);
      const verb = pick(roll, [...REPORTS, undefined, undefined]);
      if (verb) await report(agent, attempt, verb);
      // It lingers after its report, perhaps past being told to stop.
      if (verb) await agent.pause(pick(roll, [0, 0, 2, 5]), roll(2) === 0 ? signal : undefined);
      endedWell = !verb && !signal.aborted;
    } catch (error) {
      agent.warn(error);
    }
    work.end({ endedWell });
    if (!endedWell) throw new Error('It did not finish.');
  }

  await agent.hr.board().work({
    ...(roll(2) === 0 ? { handler } : { command: agent.command }),
    onExit: 'complete',
    ...(roll(3) === 0 ? { drain: true } : { signal: agent.abortAfter(2 + roll(8)) }),
  });
}

/** Works on a task with no dispatcher, and may repeat its report long afterwards. */
export async function claim(agent, roll) {
  const claiming = agent.begin('claim');
  const { attempt } = await agent.hr.board().claim({ worker: agent.name }).finally(claiming.end);
  if (!attempt) return;
  const work = beginAttempt(agent, attempt, claiming.id);
  await agent.pause(pick(roll, [0, 1, 2, 6]));
  work.end();
  await agent.insist(() => report(agent, attempt, pick(roll, REPORTS)));
  if (roll(2) === 0) await agent.pause(1 + roll(2)).then(() => report(agent, attempt, 'complete'));
}

export async function attendToTask(agent, roll) {
  const tasks = await look(agent);
  const task = pick(roll, roll(4) === 0 ? tasks : tasks.filter(({ state }) => state in DECISIONS));
  if (!task) return;
  const verb = roll(12) === 0 ? 'cancel' : pick(roll, DECISIONS[task.state] ?? ['block']);
  await decide(agent, task, verb);
  // At once, so that the task is ready again while its worker is still at it.
  if (verb === 'block' && roll(2) === 0) await decide(agent, task, 'unblock');
}

export function decide(agent, { key }, verb) {
  const options = { block: { reason: 'Wait.' }, requestChanges: { feedback: 'Again.' } }[verb];
  return agent.do(verb, key, {}, () => agent.hr.board()[verb](key, options));
}

/** The unfinished tasks. */
export async function look(agent) {
  const list = async () => ({ tasks: (await agent.hr.board().list({ state: UNFINISHED })).map(glance) });
  return (await agent.do('look', undefined, {}, list)).tasks;
}

export const glance = ({ key, state, block, waitingOn, merged }) => ({
  key,
  state,
  isMerged: merged !== undefined,
  block: block && { kind: block.kind },
  isStranded: waitingOn.some((parent) => parent.state === 'cancelled'),
});

const beginAttempt = (agent, { task }, claim) =>
  agent.begin('attempt', task.key, { number: task.attempt.number, claim });

const report = (agent, attempt, verb) =>
  agent.do(verb, attempt.task.key, { number: attempt.task.attempt.number }, () => {
    if (verb === 'raiseHand') return attempt.block({ reason: 'Help.' });
    return verb === 'pause' ? attempt.pause({ reason: 'A limit.' }) : attempt[verb]();
  });
