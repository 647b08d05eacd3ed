import * as z from 'zod';
import type { AskOutcome, Prompt, QuestionOutcome, RequestOptions } from '../../index.js';
import { randomId } from '../../runtime/random-id.js';
import { tellModel, tellModelOfEdit } from '../tell-model.js';
import type { Agent } from './agent.js';
import { tool, type Reply, type Tool } from './tool.js';

type Outcome = AskOutcome | QuestionOutcome;
/** It has no `tool`. With one, a model could borrow that tool's rules, or have a grant made for it. */
type Asked = Pick<Prompt, 'kind' | 'session' | 'title' | 'input' | 'choices' | 'conch'> & { key: string };

/** A prompt's `meta`. With its key, any later server can make the same request again. */
const ourMeta = z.object({ mcpKey: z.string() });

const IF_PENDING =
  'If the status is "pending", the human has not answered yet: call wait_for_answer with the id.';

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
    description: `Ask a human to approve something before you do it, and wait for their decision. This does not do it for you. Go ahead only if the status is "approved", and then use the input in the reply, which the human may have edited. ${IF_PENDING}`,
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
    description: `Ask a human for information or a choice, and wait for their answer. For permission, use ask_approval. ${IF_PENDING}`,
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

  tool('wait_for_answer', {
    description:
      'Go on waiting for an ask_approval or ask_question that came back "pending". Humans can take minutes: call this as often as it takes, and do not ask again.',
    input: { id: z.string().describe('From the "pending" reply.') },
    async run({ id }, signal) {
      const prompt = await agent.hr.prompts.get(id);
      const key = ourMeta.safeParse(prompt?.meta).data?.mcpKey;
      if (!prompt || key === undefined || prompt.tool !== undefined || !agent.hasAskedAs(prompt.session))
        return { status: 'notFound', message: 'You have asked nothing with that id.' };
      const { kind, state, by, reason, requestedInput = prompt.input } = prompt;
      // These two give up their key, so asking again would find another prompt.
      if (state === 'cancelled' || state === 'expired')
        return replyOf(kind, { id, status: state, by, reason, replayed: true });
      const asked = { ...prompt, key, input: requestedInput };
      return replyOf(kind, await ask(agent, asked, { signal: onCancel(agent, signal), renew: false }));
    },
  }),
];

async function begin(
  agent: Agent,
  { key, on_conch, ...request }: Omit<Asked, 'session' | 'key'> & { key?: string; on_conch?: boolean },
  signal: AbortSignal,
): Promise<Reply> {
  // In any other session than its turn's, it would queue behind itself.
  const session = (on_conch && agent.seat.speaker) || agent.session;
  const asked = {
    ...request,
    session,
    key: key ?? randomId(),
    conch: on_conch ? agent.conch.name : undefined,
  };
  // A client that leaves now has no id yet, so only its own key could bring it back.
  const outcome = await ask(agent, asked, { signal: key ? onCancel(agent, signal) : signal, renew: true });
  const reply = replyOf(request.kind, outcome);
  if (!outcome.replayed || outcome.status === 'pending') return reply;
  return {
    ...reply,
    note: 'This answers your earlier request with the same key. If you acted on it, do not act again.',
  };
}

/** Asking again is what makes a wait count as the session's wait on a human, which an onlooker's does not. */
function ask(
  agent: Agent,
  asked: Asked,
  options: Pick<RequestOptions, 'signal' | 'renew'>,
): Promise<Outcome> {
  const { kind, title, input, choices, conch, key } = asked;
  const { waitMs: wait, expiresInMs: expiresIn } = agent.options;
  const request = {
    ...options,
    title,
    conch,
    wait,
    expiresIn,
    key: ['mcp', key, title],
    meta: { mcpKey: key },
  };
  const session = agent.hr.session(asked.session);
  return kind === 'question' ? session.question({ ...request, choices }) : session.ask({ ...request, input });
}

/** Aborts when the client cancels its request, and not when it only disconnects. */
function onCancel(agent: Agent, signal: AbortSignal): AbortSignal {
  const cancel = new AbortController();
  const follow = () => {
    if (!agent.isLeaving) cancel.abort();
  };
  if (signal.aborted) follow();
  else signal.addEventListener('abort', follow, { once: true });
  return cancel.signal;
}

function replyOf(kind: Prompt['kind'], outcome: Outcome): Reply {
  const { id, status, by } = outcome;
  if (outcome.status === 'answered') return { id, status, by, answer: outcome.answer };
  if (outcome.status === 'approved') {
    const { input, edited } = outcome;
    return { id, status, by, input, edited, message: edited ? tellModelOfEdit(input) : 'Go ahead.' };
  }
  if (status === 'pending')
    return {
      id,
      status,
      message: 'There is no answer yet, so do not go ahead. Call wait_for_answer with this id.',
    };
  const { reason } = outcome;
  const unanswered = `This question got no answer. Do not ask it again unless the user says so. ${reason ?? ''}`;
  return { id, status, by, reason, message: kind === 'question' ? unanswered.trim() : tellModel(outcome) };
}
