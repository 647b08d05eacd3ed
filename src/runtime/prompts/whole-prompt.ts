import { fromJsonText } from '../../base/json-text.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { keptError } from './call-result.js';
import type { StoredPrompt } from './prompt-kind.js';
import { readEdit, readRequestedInput } from './prompt-payloads.js';
import { viewPrompt, type Prompt } from './prompt-view.js';
import { storedResult } from './stored-outcome.js';

/** The view, with the call's result and the input of each edit. */
export async function viewWhole(reader: ActorReader, prompt: StoredPrompt): Promise<Prompt> {
  const [view, result] = await Promise.all([viewPrompt(reader, prompt), viewResult(reader, prompt)]);
  for (const decision of view.decisions)
    if (decision.edited) decision.input = await inputWith(reader, prompt, decision.inputDigest);
  if (result) view.result = result;
  return view;
}

/** The requested input, or the edit, that has this digest. Nothing, once the prompt is pruned. */
export async function inputWith(reader: ActorReader, prompt: StoredPrompt, digest: string): Promise<unknown> {
  const { request, pruned } = prompt.snapshot.context;
  if (pruned) return undefined;
  const isRequested = digest === request.inputDigest;
  return fromJsonText(
    await (isRequested ? readRequestedInput(reader, prompt) : readEdit(reader, prompt, digest)),
  );
}

export async function viewResult(reader: ActorReader, prompt: StoredPrompt): Promise<Prompt['result']> {
  const result = await storedResult(reader, prompt);
  return result?.status === 'failed' ? { ...result, error: keptError(result.error) } : result;
}
