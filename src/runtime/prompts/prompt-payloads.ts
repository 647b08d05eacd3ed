import { digestOf, toJsonText } from '../../base/json-text.js';
import { effectiveInputDigest, wasEdited } from '../../machines/prompt/protocol.js';
import { damagedActor } from '../engine/actor-codec.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { StoredPrompt } from './prompt-kind.js';

/** The JSON texts that lie beside a prompt's snapshot. */
export type PromptPayloads = Partial<
  Record<
    | 'input'
    | 'editedInput'
    | `edit:${string}`
    | 'schema'
    | 'denyRules'
    | 'callForm'
    | 'meta'
    | 'value'
    | 'error',
    string | undefined
  >
>;

/** Each edit has a name of its own, so that a later one replaces no input that somebody voted for. */
export const editPayload = (digest: string) => `edit:${digest}` as const;

export const NO_INPUT_DIGEST = digestOf('');

export async function readRequestedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  const { request, pruned } = prompt.snapshot.context;
  if (pruned || request.inputDigest === NO_INPUT_DIGEST) return undefined;
  return readInput(reader, prompt, 'input', request.inputDigest);
}

export async function readEditedInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  return isEdited(prompt)
    ? readEdit(reader, prompt, effectiveInputDigest(prompt.snapshot.context))
    : undefined;
}

/** The input that would run: the human's edit, if there is one. */
export async function readEffectiveInput(
  reader: ActorReader,
  prompt: StoredPrompt,
): Promise<string | undefined> {
  return (await readEditedInput(reader, prompt)) ?? readRequestedInput(reader, prompt);
}

export const readEdit = (reader: ActorReader, prompt: StoredPrompt, digest: string): Promise<string> =>
  readInput(reader, prompt, nameOfEdit(prompt, digest), digest);

/** Format 1 had at most one edit, and did not count it in the context. */
const nameOfEdit = ({ snapshot }: StoredPrompt, digest: string) =>
  snapshot.context.edit ? editPayload(digest) : 'editedInput';

/** Whether it has an edit to give. */
export const isEdited = (prompt: StoredPrompt): boolean =>
  wasEdited(prompt.snapshot.context) && (!prompt.snapshot.context.pruned || needsItsEdit(prompt));

/** An asker that comes back acts on the approved input, and has only the requested one itself. */
const needsItsEdit = ({ snapshot }: StoredPrompt) => snapshot.matches('approved');

/** What must stay when a prune drops the prompt's payloads. */
export async function lastingPayloads(reader: ActorReader, prompt: StoredPrompt): Promise<PromptPayloads> {
  if (!isEdited(prompt) || !needsItsEdit(prompt)) return {};
  const digest = effectiveInputDigest(prompt.snapshot.context);
  return { [nameOfEdit(prompt, digest)]: await readEdit(reader, prompt, digest) };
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
  if (input?.digest !== digest)
    throw damagedActor(prompt.row, `its ${name === 'input' ? name : 'edit'} is missing or altered`);
  return input.text;
}
