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
  const { remark, pruned } = prompt.snapshot.context;
  if (status === 'failed')
    return { status, error: pruned ? new Error(remark?.reason) : await readError(reader, prompt) };
  if (status !== 'succeeded') return undefined;
  // The only remark on a success is why it has no value.
  if (remark ?? pruned) return { status, value: undefined, valueKept: false };
  return { status, value: await readValue<Value>(reader, prompt) };
}

/** The outcome of a finished prompt, for an asker that no process stands for. A pruned prompt needs its `ownInput`. */
export async function storedOutcome(
  reader: ActorReader,
  prompt: StoredPrompt,
  { replayed, ownInput }: { replayed: boolean; ownInput: () => Promise<unknown> },
): Promise<AskOutcome | GuardOutcome | QuestionOutcome> {
  const { request, decision, pruned } = prompt.snapshot.context;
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
  const text = edit ?? (await readRequestedInput(reader, prompt));
  const input: unknown = pruned && text === undefined ? await ownInput() : fromJsonText(text);
  return {
    ...noGo,
    ...(state === 'approved' && { status: state }),
    input,
    ...(edit !== undefined && { edited: true }),
  };
}
