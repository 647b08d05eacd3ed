import { fromJsonText } from '../../base/json-text.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { keptError } from './call-result.js';
import type { StoredPrompt } from './prompt-kind.js';
import { readEdit } from './prompt-payloads.js';
import { viewPrompt, type Prompt } from './prompt-view.js';
import { storedResult } from './stored-outcome.js';

/** The view, with the call's result and the input of each edit. */
export async function viewWhole(reader: ActorReader, prompt: StoredPrompt): Promise<Prompt> {
  const [view, result] = await Promise.all([viewPrompt(reader, prompt), storedResult(reader, prompt)]);
  for (const decision of view.decisions) {
    if (!decision.edited) continue;
    const isRequested = decision.inputDigest === prompt.snapshot.context.request.inputDigest;
    decision.input = isRequested
      ? (view.requestedInput ?? view.input)
      : fromJsonText(await readEdit(reader, prompt, decision.inputDigest));
  }
  if (result)
    view.result = result.status === 'failed' ? { ...result, error: keptError(result.error) } : result;
  return view;
}
