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
  ['guard', 'refund', true],
];

/** The last two may never answer a refund, and the lead only once it has escalated. */
const VOTERS = [
  { by: 'fay', groups: ['finance'] },
  { by: 'Fay', groups: ['finance', 'leads'] },
  { by: 'gus', groups: ['finance'] },
  { by: 'gus', groups: ['finance'] },
  { by: 'lee', groups: ['leads'] },
  { by: 'sam', groups: ['finance'] },
  { by: 'eve', groups: ['sales'] },
];

const twoFromFinance = ({ escalationMs }) => ({
  approvers: { group: 'finance', count: 2, escalate: [{ after: escalationMs, group: 'leads' }] },
  requester: 'sam',
});

/** Asks or guards. Half of all requests are for one of two calls, so that callers in several processes meet at a prompt. */
export function request(agent, roll, ownSession) {
  const [session, kind, tool, isSpoken, number = 0] =
    roll(2) === 0 && !ownSession
      ? [SESSIONS[0], 'guard', pick(roll, ['pay', 'refund'])]
      : [ownSession ?? pick(roll, SESSIONS), ...pick(roll, REQUESTS), roll(2)];
  const key = [agent.era(), number, isSpoken ? 'aloud' : 'silently'];
  const call = [session, kind, tool, ...key].join(':');
  const signal = roll(6) === 0 ? agent.abortAfter(roll(4)) : undefined;
  const isAnsweredAtOnce = roll(3) === 0;
  // Some askers of a refund want no approvers, so that stricter terms come at any moment of its life.
  const needsVotes = tool === 'refund' && roll(4) > 0;
  const options = {
    ...(needsVotes && twoFromFinance(agent.terms)),
    title: call,
    tool,
    key,
    input: agent.terms.input,
    signal,
    conch: isSpoken ? 'default' : undefined,
    renew: roll(2) === 0,
    wait: roll(6) === 0 ? roll(3) * agent.terms.beatMs : undefined,
    onOpen(prompt) {
      if (isSpoken) agent.begin('question', prompt.id, { call, session }).end();
      if (isAnsweredAtOnce) answer(agent, roll, prompt).catch((error) => agent.warn(error));
    },
  };

  const run = (input, context) => runCall(agent, roll, { call, tool, needsVotes }, input, context);

  /** Its answer may well come before it waits. */
  async function askAtLeisure() {
    const prompt = await agent.hr.session(session).raise(options);
    await agent.pause(roll(3));
    return prompt.decision();
  }

  // A worker's request inherits its job's signal.
  const mayWithdraw = signal !== undefined || ownSession !== undefined;
  return agent.do(
    'request',
    call,
    { kind, session, rule: tool, isSpoken, mayWithdraw, needsVotes },
    async () => {
      const { id, status, input, value } = await (kind === 'ask'
        ? askAtLeisure()
        : agent.hr.session(session).guard(options, run));
      return { id, status, input, value };
    },
  );
}

export async function runCall(agent, roll, { call, tool, needsVotes }, input, context) {
  const deed = agent.begin('run', call, { prompt: context.id, input, rule: tool, needsVotes });
  await agent.pause(pick(roll, [0, 1, 2, 6]), roll(2) === 0 ? context.signal : undefined);
  const value = roll(5) === 0 ? undefined : deed.id;
  deed.end({ value });
  if (!value) throw new Error('It failed.');
  return value;
}

/** The only questions are those about stuck actors. */
export const respond = (agent, roll, prompt) =>
  prompt.kind === 'question' ? agent.hr.prompts.reply(prompt.id, 'retry') : answer(agent, roll, prompt);

/** Where there are approvers, several people answer at once, each for the input as it was shown. */
async function answer(agent, roll, { id, approvers, input: saw, digest }) {
  const people = approvers ? 1 + roll(3) : 1;
  const answers = Array.from({ length: people }, () => {
    const as = roll(approvers ? 8 : 4) === 0 ? 'deny' : 'approve';
    const edit = as === 'approve' && roll(approvers ? 6 : 3) === 0 ? { amount: 2 + roll(2) } : undefined;
    const voter = pick(roll, VOTERS);
    const options = { ...voter, digest, ...(edit && { input: edit }) };
    return agent.do('answer', id, { as, edit, saw, voter: voter.by }, () =>
      agent.hr.prompts[as](id, options),
    );
  });
  await Promise.all(answers);
}

export function settle(agent, roll, id, as) {
  const voter = pick(roll, VOTERS);
  return agent.do('settle', id, { as, voter: voter.by }, () => agent.hr.prompts.settle(id, { as, ...voter }));
}

/** A human who may be slow, so that another gets there first, and may answer twice. */
export async function attendToPrompt(agent, roll) {
  const prompt = pick(
    roll,
    await agent.hr.prompts.list({ state: ['queued', 'pending', 'notRun', 'running', 'unknown'] }),
  );
  if (!prompt) return;
  const takesAnswers = ['queued', 'pending', 'approved'].includes(prompt.state);
  for (let times = 1 + roll(2); times > 0; times--) {
    await agent.pause(pick(roll, [0, 0, 0, 2]));
    await (takesAnswers
      ? respond(agent, roll, prompt)
      : settle(agent, roll, prompt.id, pick(roll, ['retry', 'retry', 'done'])));
  }
}
