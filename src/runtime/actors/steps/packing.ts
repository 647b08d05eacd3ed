import * as z from 'zod';
import { toError } from '../../../base/error.js';
import { toJsonText } from '../../../base/json-text.js';
import { checkSize, limits } from '../../../base/limits.js';
import { keptError, type KeptError } from '../../prompts/call-result.js';
import { referenceOf, type Reference, type Refs } from './references.js';

/**
 * A place in a JSON value where a reference stood, or without `to` an error. Marks lie beside the value, so
 * that no data can pass for one.
 */
export interface Mark {
  path: (string | number)[];
  to?: Reference | undefined;
}

export const referenceSchema = z.object({ kind: z.string(), id: z.string(), name: z.string() });

export const marksSchema = z
  .array(z.object({ path: z.array(z.union([z.string(), z.number()])), to: referenceSchema.optional() }))
  .optional();

/** Named parts, as JSON that shares nothing with what it was made from. */
export type Packed<Parts> = Parts & { marks?: Mark[] | undefined };

/** Refuses whatever JSON would lose, and says where it is. `owner` begins that message. */
export function pack<Parts extends object>(parts: Parts, owner: string): Packed<Parts> {
  const packer = new Packer();
  const copies = Object.entries(parts).flatMap(([name, part]) =>
    part === undefined ? [] : [[name, packer.copyOf(name, part, owner + name)]],
  );
  if (packer.marks.length > 0) copies.push(['marks', packer.marks]);
  // oxlint-disable-next-line typescript/no-unsafe-return -- the same parts, by the same names
  return Object.fromEntries(copies);
}

/** Whatever was thrown. It never throws itself. */
export function packError(error: unknown): Packed<{ error?: unknown }> {
  try {
    return pack({ error }, '');
  } catch {
    return pack({ error: toError(error) }, '');
  }
}

/** Puts the references and the errors back. It changes `packed`, which must be a fresh copy. */
export function unpack<Parts extends object>(packed: Packed<Parts>, refs: Refs): Parts {
  for (const { path, to } of packed.marks ?? []) {
    const holder = path.slice(0, -1).reduce<unknown>((value, key) => fieldOf(value, key), packed);
    const last = path.at(-1) ?? '';
    const kept = fieldOf(holder, last);
    if (typeof holder === 'object' && holder !== null)
      Reflect.set(holder, last, to ? refs.to(to) : asError(keptError(kept)));
  }
  return packed;
}

/** The marks of those parts alone. */
export function marksWithin(marks: Mark[] | undefined, ...parts: string[]): Mark[] | undefined {
  const found = marks?.filter(({ path }) => parts.includes(String(path[0])));
  return found?.length ? found : undefined;
}

/** Its fields are plain data, and yet `instanceof Error` and `String(error)` work as a machine expects. */
export function asError(fields: KeptError): Error {
  // oxlint-disable-next-line typescript/no-unsafe-return -- `Object.create` is typed as `any`
  return Object.assign(Object.create(Error.prototype), fields);
}

function fieldOf(value: unknown, key: string | number): unknown {
  if (typeof value === 'object' && value !== null && Object.hasOwn(value, key))
    return Reflect.get(value, key);
  throw new Error(`a reference or an error is marked at "${key}", where there is none`);
}

class Packer {
  readonly marks: Mark[] = [];
  readonly #path: (string | number)[] = [];
  readonly #ancestors: object[] = [];
  /** A count of values and characters. The real size is never less, nor 32 times more. */
  #size = 0;
  #isDoubtful = false;

  copyOf(name: string, value: unknown, label: string): unknown {
    this.#size = 0;
    this.#isDoubtful = false;
    const copy = this.#field(name, value);
    // Both checks are slow, and only they can say what is wrong.
    if (this.#isDoubtful) toJsonText(copy, label, { dropUndefinedFields: true });
    if (this.#size > limits.payloadBytes / 32) checkSize(JSON.stringify(copy), limits.payloadBytes, label);
    return copy;
  }

  #field(key: string | number, value: unknown): unknown {
    this.#size +=
      1 + (typeof value === 'string' ? value.length : 0) + (typeof key === 'string' ? key.length : 0);
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value;
    if (typeof value !== 'object') return Number.isFinite(value) ? value : this.#doubt(value);
    const isTooMuch = this.#path.length >= limits.nesting || this.#size > limits.payloadBytes;
    if (isTooMuch || this.#ancestors.includes(value)) return this.#doubt(value);
    this.#path.push(key);
    this.#ancestors.push(value);
    const copy = this.#container(value);
    this.#ancestors.pop();
    this.#path.pop();
    return copy;
  }

  #container(value: object): unknown {
    const to = referenceOf(value);
    if (to || value instanceof Error) {
      this.marks.push({ path: [...this.#path], to });
      return to ? { kind: to.kind, id: to.id } : keptError(value);
    }
    if (Array.isArray(value)) {
      if (Object.keys(value).length !== value.length) return this.#doubt(value);
      return value.map((item, index) => this.#field(index, item));
    }
    const prototype: unknown = Object.getPrototypeOf(value);
    const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
    if (!isPlain || Object.getOwnPropertySymbols(value).length > 0) return this.#doubt(value);
    const fields = Object.entries(value).filter(([, field]) => field !== undefined);
    return Object.fromEntries(fields.map(([key, field]) => [key, this.#field(key, field)]));
  }

  #doubt(value: unknown): unknown {
    this.#isDoubtful = true;
    return value;
  }
}
