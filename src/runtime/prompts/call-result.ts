import * as z from 'zod';
import { toError } from '../../base/error.js';
import { toJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import type { promptMachine } from '../../machines/prompt/machine.js';
import { damagedActor } from '../engine/actor-codec.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Unstamped } from '../engine/transaction.js';
import type { StoredPrompt } from './prompt-kind.js';
import type { PromptPayloads } from './prompt-payloads.js';

/** How a guarded function ended. */
export type CallResult<Value> = { status: 'succeeded'; value: Value } | { status: 'failed'; error: Error };

export interface Report {
  event: Unstamped<typeof promptMachine>;
  payloads?: PromptPayloads;
}

const storedError = z.lazy(() =>
  z.object({
    name: z.string().catch('Error'),
    message: z.string().catch(''),
    code: z.union([z.string(), z.number()]).optional().catch(undefined),
  }),
);

/** What the store keeps of an error. */
export type KeptError = { name: string; message: string; code?: string | number };

export function keptError(error: unknown): KeptError {
  const { name, message, code } = storedError.parse(error);
  const kept = { name: name.slice(0, limits.nameBytes), message: message.slice(0, limits.textBytes) };
  return code === undefined ? kept : { ...kept, code };
}

/** Never throws: the call has happened, and must be recorded whatever it gave. */
export function reportOf(result: CallResult<unknown>, token: string): Report {
  if (result.status === 'failed') {
    const error = keptError(result.error);
    return {
      event: { type: 'fail', token, reason: error.message.slice(0, limits.titleBytes) },
      payloads: { error: JSON.stringify(error) },
    };
  }
  try {
    const value =
      result.value === undefined
        ? ''
        : toJsonText(result.value, 'the result', { dropUndefinedFields: true }).text;
    // In a list, so that a function that returned nothing differs from a value that has been lost.
    return { event: { type: 'succeed', token }, payloads: { value: `[${value}]` } };
  } catch (error) {
    return {
      event: {
        type: 'succeed',
        token,
        reason: `The value was not kept: ${toError(error).message.slice(0, limits.titleBytes)}`,
      },
    };
  }
}

export async function readValue<Value>(reader: ActorReader, prompt: StoredPrompt): Promise<Value> {
  const list = await reader.json<[Value]>(prompt, 'value');
  if (!Array.isArray(list)) throw damagedActor(prompt.row, 'it succeeded, but its value is missing');
  return list[0];
}

export async function readError(reader: ActorReader, prompt: StoredPrompt): Promise<Error> {
  const { message, ...rest } = storedError.parse((await reader.json(prompt, 'error')) ?? {});
  return Object.assign(new Error(message), rest);
}
