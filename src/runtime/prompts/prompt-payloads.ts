import { damagedActor } from '../engine/actor-codec.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { digestOf } from '../json-text.js';
import type { StoredPrompt } from './prompt-kind.js';

/** The JSON texts that lie beside a prompt's snapshot. */
export type PromptPayloads = Partial<
  Record<'input' | 'editedInput' | 'schema' | 'meta' | 'value' | 'error', string | undefined>
>;

export const NO_INPUT_DIGEST = digestOf('');

export function readPayload(
  reader: ActorReader,
  prompt: StoredPrompt,
  name: keyof PromptPayloads,
): Promise<string | undefined> {
  return reader.payload(prompt, name);
}

export async function readRequestedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  if (prompt.snapshot.context.request.inputDigest === NO_INPUT_DIGEST) return undefined;
  return readRequired(reader, prompt, 'input');
}

export async function readEditedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  return isEdited(prompt) ? readRequired(reader, prompt, 'editedInput') : undefined;
}

export function isEdited({ snapshot }: StoredPrompt): boolean {
  const { decision } = snapshot.context;
  return decision?.type === 'approve' && decision.editedInputDigest !== undefined;
}

async function readRequired(
  reader: ActorReader,
  prompt: StoredPrompt,
  name: keyof PromptPayloads,
): Promise<string> {
  const text = await readPayload(reader, prompt, name);
  if (text === undefined) throw damagedActor(prompt.row, `its ${name} is missing`);
  return text;
}
