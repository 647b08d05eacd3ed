import { isDeepStrictEqual } from 'node:util';
import type { Schema } from 'ai';
import { UnfitEdit } from '../tools/tool-gate.js';

/**
 * The SDK hands over input that a schema has parsed, which may hold a `Date` or an `undefined`. This is its
 * JSON form. What has none, such as a `Map`, stays as it is, for the guard to refuse by its path.
 */
export function shownInput(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value)) return value.map(shownInput);
  if (Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(fields.map(([name, field]) => [name, shownInput(field)]));
}

/**
 * Refinements are not in the JSON Schema that checked the edit. And the human edited parsed input: a transform
 * that turns euros into cents must not do so a second time.
 */
export async function parseEdit(edit: unknown, schema: Schema<unknown>): Promise<unknown> {
  const parsed = (await schema.validate?.(edit)) ?? { success: true, value: edit };
  if (!parsed.success) throw new UnfitEdit(parsed.error.message);
  if (!isDeepStrictEqual(shownInput(parsed.value), edit))
    throw new UnfitEdit("the tool's schema would change it into something that nobody approved.");
  return parsed.value;
}
