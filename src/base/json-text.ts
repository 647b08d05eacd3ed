import { hash } from 'node:crypto';
import { HandraiseError } from './error.js';
import { checkSize, limits, tooLarge } from './limits.js';

/** A value fixed as text, so that nothing the caller does to its object afterwards can change it. */
export interface JsonText {
  text: string;
  /** The same for equal values, whatever the order of their keys. */
  digest: string;
}

interface JsonOptions {
  /** Lets `{ a: undefined }` stand as `{}`. */
  dropUndefinedFields?: boolean;
}

/** Refuses whatever would not come back from JSON as it went in, and says where in the value it is. */
export function toJsonText(value: unknown, name: string, options: JsonOptions = {}): JsonText {
  const canonical = new CanonicalWriter(name, options).write(value);
  return { text: JSON.stringify(value), digest: digestOf(canonical) };
}

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url');
}

/** A fresh copy on each call. `T` is the type of the value that the text was made from, or a human's edit of it. */
export function fromJsonText<T>(text: string | undefined): T {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- text has no type; the caller vouches for it, as described above
  return (text === undefined ? undefined : JSON.parse(text)) as T;
}

class CanonicalWriter {
  readonly #name: string;
  readonly #dropUndefinedFields: boolean;
  readonly #path: (string | number)[] = [];
  readonly #ancestors: object[] = [];
  /** Never more than the real size. Counting on the way stops a huge value early. */
  #leastBytes = 0;

  constructor(name: string, { dropUndefinedFields = false }: JsonOptions) {
    this.#name = name;
    this.#dropUndefinedFields = dropUndefinedFields;
  }

  write(value: unknown): string {
    return checkSize(this.#value(value), limits.payloadBytes, this.#name);
  }

  #value(value: unknown): string {
    this.#leastBytes += typeof value === 'string' ? value.length : 1;
    if (this.#leastBytes > limits.payloadBytes) throw tooLarge(this.#name, limits.payloadBytes);
    if (typeof value === 'object' && value !== null) return this.#container(value);
    if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) {
      return JSON.stringify(value);
    }
    throw this.#lost(typeof value === 'number' || value === undefined ? String(value) : `a ${typeof value}`);
  }

  #container(value: object): string {
    if (this.#ancestors.includes(value)) throw this.#lost('a circular reference');
    if (this.#ancestors.length >= limits.nesting) {
      throw new HandraiseError(
        'limit_exceeded',
        `The limit for ${this.#name} is ${limits.nesting} levels of nesting, and this has more. Flatten it.`,
      );
    }
    this.#ancestors.push(value);
    const text = Array.isArray(value) ? this.#array(value) : this.#object(value);
    this.#ancestors.pop();
    return text;
  }

  #array(items: unknown[]): string {
    // `Array.from` visits holes, where `map` would pass over them.
    const parts = Array.from(items, (item, index) => this.#child(index, item));
    if (Object.keys(items).length > items.length || 'toJSON' in items)
      throw this.#lost('an array with named fields');
    return `[${parts.join(',')}]`;
  }

  #object(value: object): string {
    const prototype: unknown = Object.getPrototypeOf(value);
    // Comparing with `Object.prototype` would refuse plain objects from another realm, as under Jest.
    if (prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      throw this.#lost(`an instance of ${value.constructor.name}`);
    }
    if (
      Object.getOwnPropertySymbols(value).some((key) =>
        Object.prototype.propertyIsEnumerable.call(value, key),
      )
    ) {
      throw this.#lost('an object with a symbol as a key');
    }
    const fields = Object.entries(value)
      .filter(([, field]) => field !== undefined || !this.#dropUndefinedFields)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, field]) => `${this.#value(key)}:${this.#child(key, field)}`);
    return `{${fields.join(',')}}`;
  }

  #child(key: string | number, value: unknown): string {
    this.#path.push(key);
    const text = this.#value(value);
    this.#path.pop();
    return text;
  }

  #lost(what: string): HandraiseError {
    const where =
      this.#name + this.#path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('');
    return new HandraiseError(
      'invalid_argument',
      `${where} is ${what}, which JSON would lose. Leave it out, or turn it into plain data first.`,
    );
  }
}
