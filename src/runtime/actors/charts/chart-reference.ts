import * as z from 'zod';

/** A guard or an action, as far as it can be told without running it. */
export interface Reference {
  type: string;
  params?: unknown;
}

const named = z.lazy(() => z.object({ type: z.string(), params: z.unknown().optional() }));

/** Reads any of the forms that XState takes: a name, a name with params, or a function. */
export function referenceTo(value: unknown): Reference {
  if (typeof value === 'string') return { type: value };
  if (typeof value === 'function') return { type: nameOfFunction(value) };
  const { type, params } = named.parse(value);
  return { type, params: typeof params === 'function' ? literalsIn(params.toString()) : params };
}

/** Such as `isOlderThan(days: 3)`. */
export function spellOut({ type, params }: Reference): string {
  if (params === undefined) return type;
  if (typeof params !== 'object' || params === null) return `${type}(${JSON.stringify(params)})`;
  const fields = Object.entries(params).map(
    ([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return `${type}(${fields.join(', ') || '…'})`;
}

/** Computed params need an event to run, but a field that is a plain word shows in their source. */
export function literalsIn(source: string): Record<string, string> {
  const words = new Map<string, string>();
  for (const [, key = '', word = ''] of source.matchAll(/[{,]\s*(\w+):\s*["'](\w+)["'](?=\s*[,}])/g)) {
    words.set(key, words.has(key) ? `${words.get(key)} or ${word}` : word);
  }
  return Object.fromEntries(words);
}

/** XState's own `and`, `not`, `raise` and the like keep their arguments as properties. */
function nameOfFunction(fn: object & { name: string }): string {
  if ('guards' in fn && Array.isArray(fn.guards)) {
    return `${fn.name}(${fn.guards.map((guard) => spellOut(referenceTo(guard))).join(', ')})`;
  }
  if ('stateValue' in fn) return `stateIn(${JSON.stringify(fn.stateValue)})`;
  return 'type' in fn && typeof fn.type === 'string' ? fn.type.replace('xstate.', '') : 'unnamed';
}
