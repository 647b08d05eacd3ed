import { fromPromise, type AnyActorLogic, type PromiseActorLogic } from 'xstate';
import { functionArgument, parseArgument } from '../../../base/arguments.js';
import { processWide } from '../../../base/copies.js';
import { HandraiseError } from '../../../base/error.js';
import type { TaskRequest } from '../../board/task-request.js';
import type { AskOutcome, GuardOutcome, QuestionOutcome } from '../../prompts/outcomes.js';
import type { AskRequest, GuardRequest, QuestionRequest, RequestKey } from '../../prompts/request.js';
import type { GuardedFunction } from '../../prompts/runner.js';
import type { Session } from '../../prompts/session.js';

/** A request as a stored machine gives it. No process waits for it, so it has no `wait`, `signal` or `onOpen`. */
type Invoked<Request> = Omit<Request, 'key' | 'wait' | 'signal' | 'onOpen'> & {
  /** By default, each entry of the state is a new request. */
  key?: RequestKey;
  /** By default, that of the tree's root. */
  session?: string;
};

// A function's input, and a question's choices, may be left out only if the logic's type allows it.
type WithInput<Input> = undefined extends Input ? unknown : { input: Input };
type WithChoices<Choice> = string extends Choice ? unknown : { choices: readonly Choice[] };

/** The state waits for as long as its prompt is open or its outcome unknown, so `onDone` sees neither. */
type Settled<Outcome extends { status: string }> = Outcome & {
  status: Exclude<Outcome['status'], 'pending' | 'unknown'>;
};

/** How a task that a machine has invoked ended. */
export interface TaskOutcome {
  status: 'done' | 'cancelled';
  id: string;
  /** What the attempt that finished it had to say. */
  summary?: string;
}

/** @internal Which built-in actor some logic stands for. */
export type RequestLogic =
  | { type: 'ask'; session?: Session | undefined }
  | { type: 'question' | 'task' }
  | { type: 'guard'; fn: GuardedFunction<never, unknown> };

const requests = processWide('requestLogic', () => new WeakMap<AnyActorLogic, RequestLogic>());

/** @internal */
export const requestOf = (logic: AnyActorLogic): RequestLogic | undefined => requests.get(logic);

function standingFor<Output, Input>(name: string, request: RequestLogic): PromiseActorLogic<Output, Input> {
  const refusal = `${name} works only in a machine that \`hr.actors\` runs, and with no wrapper around it. Under \`createActor\`, \`provide\` other logic in its place.`;
  const logic = fromPromise<Output, Input>(() =>
    Promise.reject(new HandraiseError('unsupported_machine', refusal)),
  );
  requests.set(logic, request);
  return logic;
}

/**
 * Actor logic that asks a human for approval. Its input is the request, and its output the outcome. Leaving the
 * state withdraws the prompt.
 * @example
 * const actors = { approval: fromPrompt<{ build: number }>() };
 */
export function fromPrompt<Input = unknown>(): PromiseActorLogic<
  Settled<AskOutcome<Input>>,
  Invoked<AskRequest<Input>> & WithInput<Input>
>;
/** With a session, it works under `createActor` too. There a restored machine finds its prompt again by its `key`. */
export function fromPrompt<Input = unknown>(
  session: Session,
): PromiseActorLogic<AskOutcome<Input>, Omit<AskRequest<Input>, 'signal'>>;
export function fromPrompt(session?: Session): AnyActorLogic {
  if (!session) return standingFor('`fromPrompt` without a session', { type: 'ask' });
  const logic = fromPromise<AskOutcome, AskRequest>(({ input, signal }) => session.ask({ ...input, signal }));
  requests.set(logic, { type: 'ask', session });
  return logic;
}

/** Actor logic that asks a human for text, or for one of some choices. */
export function fromQuestion<Choice extends string = string>(): PromiseActorLogic<
  Settled<QuestionOutcome<Choice>>,
  Invoked<QuestionRequest<Choice>> & WithChoices<Choice>
> {
  return standingFor('`fromQuestion`', { type: 'question' });
}

/**
 * Actor logic that asks, and then runs `fn` with the approved input at most once. While its outcome is unknown, the
 * state waits for the human who settles it.
 * @example
 * const actors = { pay: fromGuard(({ order }: { order: number }, { id }) => `Paid ${order} as ${id}.`) };
 */
export function fromGuard<Input = undefined, Value = unknown>(
  fn: GuardedFunction<Input, Value>,
): PromiseActorLogic<Settled<GuardOutcome<Value, Input>>, Invoked<GuardRequest<Input>> & WithInput<Input>> {
  parseArgument(functionArgument, fn, 'the guarded function');
  return standingFor('`fromGuard`', { type: 'guard', fn });
}

/** Actor logic that adds a task to a board, and is done when that is done or cancelled. Leaving the state cancels it. */
export function fromTask(): PromiseActorLogic<
  TaskOutcome,
  Omit<TaskRequest, 'at'> & { at?: string; board?: string }
> {
  return standingFor('`fromTask`', { type: 'task' });
}
