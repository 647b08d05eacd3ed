import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { AskOutcome, Prompt, QuestionOutcome } from '../../index.js';
import { Handraise, hasCode, systemClock, toError, WaitLimit, type RemoteOutcome } from '../../internal.js';
import { tellModel, tellModelOfEdit } from '../tell-model.js';
import type { Agent } from './agent.js';
import { tool, type Reply, type Tool } from './tool.js';

/** A model cannot name a `tool`. With one, it could borrow that tool's rules, or have a grant made for it. */
type AskInput = Pick<Prompt, 'kind' | 'title' | 'input' | 'choices'> & {
  key?: string;
  on_conch?: boolean;
};

/** A prompt's `meta`. By it, the next server of that session knows what this one asked in a task's session. */
const ourMeta = z.object({ mcpSession: z.string() });

/** A wait ends with a read, which a store that is away can hold up for longer than the client will wait. */
const LAST_READ_MS = 5000;
/** How long a request is tried again while the store is locked. */
const BUSY_MS = 30_000;

const NOT_FOUND = { status: 'notFound', message: 'You have asked nothing with that id.' };

const ifPending = ({ options }: Agent) =>
  `If the status is "pending", the human has not answered yet: ${options.isDriven ? 'end your turn, and you will be told' : 'call wait_for_answer with the id'}.`;

const common = {
  key: z
    .string()
    .min(1)
    .optional()
    .describe(
      'A name for this one occasion, such as "deploy-build-4127". The same key and request give the first answer again, even days later. Leave it out if unsure.',
    ),
  on_conch: z
    .boolean()
    .optional()
    .describe(
      'Wait for your turn to speak first, and keep other agents silent until the human has answered.',
    ),
};

export const promptTools = (agent: Agent): Tool[] => [
  tool('ask_approval', {
    effect: 'additive',
    description: `Ask a human to approve something before you do it, and wait for their decision. This does not do it for you. Go ahead only if the status is "approved", and then use the input in the reply, which the human may have edited. ${ifPending(agent)}`,
    input: {
      title: z
        .string()
        .describe('What you want to do, in one line that makes sense without this conversation.'),
      input: z.looseObject({}).optional().describe('The exact details, such as the command or the amount.'),
      ...common,
    },
    run: (request, signal) => begin(agent, { kind: 'ask', ...request }, signal),
  }),

  tool('ask_question', {
    effect: 'additive',
    description: `Ask a human for information or a choice, and wait for their answer. For permission, use ask_approval. ${ifPending(agent)}`,
    input: {
      title: z.string().describe('The question, in words that make sense without this conversation.'),
      choices: z
        .array(z.string())
        .min(1)
        .optional()
        .describe('The possible answers. Without them, any text is one.'),
      ...common,
    },
    run: (request, signal) => begin(agent, { kind: 'question', ...request }, signal),
  }),

  // A driven agent is told, and would only spend tokens on asking again.
  ...(agent.options.isDriven ? [] : [waitingTool(agent)]),
];

const waitingTool = (agent: Agent): Tool =>
  tool('wait_for_answer', {
    effect: 'idempotent',
    description:
      'Go on waiting for an ask_approval or ask_question that came back "pending". Humans can take minutes: call this as often as it takes, and do not ask again.',
    input: { id: z.string().describe('From the "pending" reply.') },
    async run({ id }, signal) {
      const call = { signal, beganAt: performance.now() };
      const prompt = await agent.hr.prompts.get(id);
      return prompt && isOwn(agent, prompt) ? awaitAnswer(agent, prompt, call) : NOT_FOUND;
    },
  });

function isOwn({ options, attempt }: Agent, prompt: Prompt): boolean {
  const asker = ourMeta.safeParse(prompt.meta).data?.mcpSession;
  if (asker === undefined || prompt.tool !== undefined) return false;
  return asker === options.session || prompt.session === attempt?.task.session;
}

async function begin(agent: Agent, asked: AskInput, signal: AbortSignal): Promise<Reply> {
  const call = { signal, beganAt: performance.now() };
  const { kind, title, input, choices, key, on_conch } = asked;
  // In any other session than its turn's, it would queue behind itself.
  const session = agent.hr.session((on_conch && agent.turns.holdingSession) || agent.session);
  const request = {
    title,
    key: ['mcp', key ?? randomUUID(), title],
    conch: on_conch ? agent.conch : undefined,
    expiresIn: agent.options.expiresInMs,
    meta: { mcpSession: agent.options.session },
    renew: true,
    wait: 0,
    // A client that leaves now has no id yet, so only its own key could bring it back.
    signal: key ? undefined : signal,
  };
  const raise = (): Promise<AskOutcome | QuestionOutcome> =>
    (kind === 'question'
      ? session.question({ ...request, choices })
      : session.ask({ ...request, input })
    ).catch((error: unknown) => {
      // `wait: 0` gives up on a locked store too, and this client is still waiting.
      if (hasCode(error, 'store_busy') && !signal.aborted && performance.now() - call.beganAt < BUSY_MS)
        return raise();
      throw error;
    });
  const raised = await raise();
  if (raised.status === 'pending')
    return awaitAnswer(agent, { id: raised.id, kind, session: session.name }, call);
  const note = 'This answers your earlier request with the same key. If you acted on it, do not act again.';
  return { ...replyOf(agent, kind, raised), note: raised.replayed ? note : undefined };
}

/** It waits as the asker, since any other wait would not count as the session's wait on a human. */
async function awaitAnswer(
  agent: Agent,
  { id, kind, session }: Pick<Prompt, 'id' | 'kind' | 'session'>,
  { signal, beganAt }: { signal: AbortSignal; beganAt: number },
): Promise<Reply> {
  const asker = Handraise.remoteSideOf(agent.hr).session(session);
  // Time lost on a slow store counts, since the client's timeout would withdraw the prompt.
  const wait = Math.max(0, agent.options.waitMs - (performance.now() - beganAt));
  try {
    const limit = WaitLimit.of(systemClock, { wait: wait + LAST_READ_MS });
    const waited = await limit.race(async () => ({ outcome: await asker.wait(id, { wait, signal }) }));
    if (!waited) throw new Error('The store does not respond.');
    // A driven agent's call ends early only by its own timeout, and the human may still answer.
    if (signal.aborted && !agent.isLeaving && !agent.options.isDriven) await asker.withdraw(id);
    return waited.outcome ? replyOf(agent, kind, waited.outcome) : NOT_FOUND;
  } catch (error) {
    // The prompt is still there, and an error alone would lose the model its id.
    return { ...pending(agent, id), error: toError(error).message };
  }
}

function pending({ options }: Agent, id: string): Reply {
  const next = options.isDriven
    ? 'Do not report on your task. End your turn: the answer comes as your next message.'
    : 'Call wait_for_answer with this id.';
  return { id, status: 'pending', message: `There is no answer yet, so do not go ahead. ${next}` };
}

function replyOf(agent: Agent, kind: Prompt['kind'], outcome: RemoteOutcome): Reply {
  const { id, status, by } = outcome;
  if (outcome.status === 'answered') return { id, status, by, answer: outcome.answer };
  if (outcome.status === 'approved') {
    const { input, edited } = outcome;
    return { id, status, by, input, edited, message: edited ? tellModelOfEdit(input) : 'Go ahead.' };
  }
  if (outcome.status !== 'denied' && outcome.status !== 'expired' && outcome.status !== 'cancelled')
    return pending(agent, id);
  const { reason } = outcome;
  const unanswered = `This question got no answer. Do not ask it again unless the user says so. ${reason ?? ''}`;
  return { id, status, by, reason, message: kind === 'question' ? unanswered.trim() : tellModel(outcome) };
}
