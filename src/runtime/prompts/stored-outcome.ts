import { fromJsonText } from '../../base/json-text.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { readError, readValue } from './call-result.js';
import type { AskOutcome, GuardOutcome, QuestionOutcome } from './outcomes.js';
import type { StoredPrompt } from './prompt-kind.js';
import { readEditedInput, readRequestedInput } from './prompt-payloads.js';
import { byAndReason, stateOf } from './prompt-view.js';

type Result<Value> =
  | { status: 'succeeded'; value: Value }
  | { status: 'succeeded'; value: undefined; valueKept: false }
  | { status: 'failed'; error: Error };

/** How a guarded call ended, as the store has it. Nothing unless its function ran to an end. */
export async function storedResult<Value>(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<Result<Value> | undefined> {
  const status = stateOf(prompt);
  if (status === 'failed') return { status, error: await readError(reader, prompt) };
  if (status !== 'succeeded') return undefined;
  // The only remark on a success is why it has no value.
  if (prompt.snapshot.context.remark) return { status, value: undefined, valueKept: false };
  return { status, value: await readValue<Value>(reader, prompt) };
}

/** The outcome of a finished prompt, for an asker that no process stands for. */
export async function storedOutcome(
  reader: ActorReader,
  prompt: StoredPrompt,
  { replayed }: { replayed: boolean },
): Promise<AskOutcome | GuardOutcome | QuestionOutcome> {
  const { request, decision } = prompt.snapshot.context;
  const state = stateOf(prompt);
  const known = { id: prompt.id, replayed, ...byAndReason(prompt) };
  const noGo = {
    ...known,
    status: state === 'denied' || state === 'expired' ? state : ('cancelled' as const),
  };
  if (request.kind === 'question')
    return decision?.type === 'reply' ? { ...known, status: 'answered', answer: decision.text } : noGo;
  const edit = await readEditedInput(reader, prompt);
  if (request.kind === 'guard')
    return { ...noGo, ...(await storedResult(reader, prompt)), editedInput: fromJsonText(edit) };
  const input: unknown = fromJsonText(edit ?? (await readRequestedInput(reader, prompt)));
  return {
    ...noGo,
    ...(state === 'approved' && { status: state }),
    input,
    ...(edit !== undefined && { edited: true }),
  };
}
