import type { ValidateFunction } from 'ajv';
import * as z from 'zod';
import { fromJsonText, toJsonText } from './json-text.js';

const REMEMBERED_SCHEMAS = 200;

const validators = new Map<string, ValidateFunction>();

/** A validator of zod's or Valibot's would pass for a JSON Schema that allows anything. */
export const schemaArgument = z.custom<object>(
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !('_def' in value || '_zod' in value || '~run' in value),
  'must be a JSON Schema, such as z.toJSONSchema gives',
);

/** Says what is wrong with a value, or nothing. */
export type Validator = (value: unknown, name: string) => string | undefined;

/** Compiles a JSON Schema, of any common dialect. Throws `invalid_argument` if it cannot be used. */
export async function loadValidator(schemaText: string): Promise<Validator> {
  const validate =
    validators.get(schemaText) ?? (await import('./schema-compiler.js')).compile(fromJsonText(schemaText));
  if (validators.size >= REMEMBERED_SCHEMAS) validators.clear();
  validators.set(schemaText, validate);
  return (value, name) => {
    if (validate(value)) return undefined;
    const [error] = validate.errors ?? [];
    const extra: unknown = error?.params.additionalProperty;
    return `${name}${error?.instancePath ?? ''} ${error?.message ?? 'is invalid'}${typeof extra === 'string' ? ` (${extra})` : ''}`;
  };
}

/** A schema as it is sent to a model. Its builder may leave more in it, as TypeBox does symbols, which check nothing. */
export function toSchemaText(schema: object, name: string): string {
  return toJsonText(asSent(schema) ?? schema, name, { dropUndefinedFields: true }).text;
}

/** Gives nothing for what cannot be sent, such as a cycle, so that `toJsonText` says where it is. */
function asSent(schema: object): unknown {
  const finite = (_: string, value: unknown) =>
    value === Infinity || value === -Infinity ? undefined : value;
  try {
    return JSON.parse(JSON.stringify(schema, finite));
  } catch {
    return undefined;
  }
}
