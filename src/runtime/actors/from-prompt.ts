import { fromPromise, type PromiseActorLogic } from 'xstate';
import type { AskOutcome } from '../prompts/outcomes.js';
import type { AskRequest } from '../prompts/request.js';
import type { Session } from '../prompts/session.js';

/**
 * Actor logic that asks a human, for an ordinary machine to `invoke`. Its input is the request, and its output
 * the outcome. Leaving the state withdraws the prompt. With a `key`, a restored machine finds its prompt again.
 */
export function fromPrompt<Input = unknown>(
  session: Session,
): PromiseActorLogic<AskOutcome<Input>, Omit<AskRequest<Input>, 'signal'>> {
  return fromPromise(({ input, signal }) => session.ask({ ...input, signal }));
}
