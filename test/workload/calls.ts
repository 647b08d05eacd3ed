import { pick, SESSIONS } from './agent.js';

/** The kind, the tool, and whether it is asked on the conch. Rules decide the tools `allow` and `deny`. */
const REQUESTS = [
  ['guard', 'pay', false],
  ['guard', 'pay', true],
  ['guard', 'allow', false],
  ['guard', 'allow', false],
  ['guard', 'deny', false],
  ['ask', 'pay', false],
  ['ask', 'pay', false],
  ['ask', 'pay', true],
];

/** Asks or guards. Half of all requests are for one call, so that callers in several processes meet at its prompt. */
export function request(agent, roll, ownSession) {
  const [session, kind, tool, isSpoken, number = 0] =
    roll(2) === 0 && !ownSession
      ? [SESSIONS[0], 'guard', 'pay']
      : [ownSession ?? pick(roll, SESSIONS), ...pick(roll, REQUESTS), roll(2)];
  const key = [agent.era(), number, isSpoken ? 'aloud' : 'silently'];
  const call = [session, kind, tool, ...key].join(':');
  const signal = roll(6) === 0 ? agent.abortAfter(roll(4)) : undefined;
  const isAnsweredAtOnce = roll(3) === 0;
  const options = {
    title: call,
    tool,
    key,
    input: agent.terms.input,
    signal,
    conch: isSpoken ? 'default' : undefined,
    renew: roll(2) === 0,
    wait: roll(6) === 0 ? roll(3) * agent.terms.beatMs : undefined,
    onOpen({ id }) {
      if (isSpoken) agent.begin('question', id, { call, session }).end();
      if (isAnsweredAtOnce) answer(agent, roll, id).catch((error) => agent.warn(error));
    },
  };

  const run = (input, context) => runCall(agent, roll, { call, tool }, input, context);

  /** Its answer may well come before it waits. */
  async function askAtLeisure() {
    const prompt = await agent.hr.session(session).raise(options);
    await agent.pause(roll(3));
    return prompt.decision();
  }

  // A worker's request inherits its job's signal.
  const mayWithdraw = signal !== undefined || ownSession !== undefined;
  return agent.do('request', call, { kind, session, rule: tool, isSpoken, mayWithdraw }, async () => {
    const { id, status, input, value } = await (kind === 'ask'
      ? askAtLeisure()
      : agent.hr.session(session).guard(options, run));
    return { id, status, input, value };
  });
}

export async function runCall(agent, roll, { call, tool }, input, context) {
  const deed = agent.begin('run', call, { prompt: context.id, input, rule: tool });
  await agent.pause(pick(roll, [0, 1, 2, 6]), roll(2) === 0 ? context.signal : undefined);
  const value = roll(5) === 0 ? undefined : deed.id;
  deed.end({ value });
  if (!value) throw new Error('It failed.');
  return value;
}

/** The only questions are those about stuck actors. */
export const respond = (agent, roll, { id, kind }) =>
  kind === 'question' ? agent.hr.prompts.reply(id, 'retry') : answer(agent, roll, id);

function answer(agent, roll, id) {
  const { prompts } = agent.hr;
  const as = roll(4) === 0 ? 'deny' : 'approve';
  const edit = as === 'approve' && roll(3) === 0 ? { amount: 2 + roll(2) } : undefined;
  return agent.do('answer', id, { as, edit }, () => prompts[as](id, edit && { input: edit }));
}

export const settle = (agent, id, as) =>
  agent.do('settle', id, { as }, () => agent.hr.prompts.settle(id, { as }));

/** A human who may be slow, so that another gets there first, and may answer twice. */
export async function attendToPrompt(agent, roll) {
  const prompt = pick(
    roll,
    await agent.hr.prompts.list({ state: ['queued', 'pending', 'running', 'unknown'] }),
  );
  if (!prompt) return;
  const isUndecided = ['queued', 'pending'].includes(prompt.state);
  for (let times = 1 + roll(2); times > 0; times--) {
    await agent.pause(pick(roll, [0, 0, 0, 2]));
    await (isUndecided
      ? respond(agent, roll, prompt)
      : settle(agent, prompt.id, pick(roll, ['retry', 'retry', 'done'])));
  }
}
