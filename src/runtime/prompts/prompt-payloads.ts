import { digestOf, toJsonText } from '../../base/json-text.js';
import { effectiveInputDigest } from '../../machines/prompt/protocol.js';
import { damagedActor } from '../engine/actor-codec.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { StoredPrompt } from './prompt-kind.js';

/** The JSON texts that lie beside a prompt's snapshot. */
export type PromptPayloads = Partial<
  Record<
    'input' | 'editedInput' | 'schema' | 'denyRules' | 'callForm' | 'meta' | 'value' | 'error',
    string | undefined
  >
>;

export const NO_INPUT_DIGEST = digestOf('');

export async function readRequestedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  const { inputDigest } = prompt.snapshot.context.request;
  return inputDigest === NO_INPUT_DIGEST ? undefined : readInput(reader, prompt, 'input', inputDigest);
}

export async function readEditedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  return isEdited(prompt)
    ? readInput(reader, prompt, 'editedInput', effectiveInputDigest(prompt.snapshot.context))
    : undefined;
}

export function isEdited({ snapshot }: StoredPrompt): boolean {
  const { decision } = snapshot.context;
  return decision?.type === 'approve' && decision.editedInputDigest !== undefined;
}

/** A human must never be shown one input while another runs, even if the store has been damaged. */
async function readInput(
  reader: ActorReader,
  prompt: StoredPrompt,
  name: keyof PromptPayloads,
  digest: string,
): Promise<string> {
  const value = await reader.json(prompt, name);
  const input = value === undefined ? undefined : toJsonText(value, name);
  if (input?.digest !== digest) throw damagedActor(prompt.row, `its ${name} is missing or altered`);
  return input.text;
}
