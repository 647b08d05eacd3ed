import type { ValidateFunction } from 'ajv';
import { HandraiseError, toError } from './error.js';
import { fromJsonText } from './json-text.js';

const REMEMBERED_SCHEMAS = 200;

const validators = new Map<string, ValidateFunction>();

/** Says what is wrong with a value, or nothing. */
export type Validator = (value: unknown, name: string) => string | undefined;

/** Compiles a JSON Schema of draft 7, 2019-09 or 2020-12 (the default). Unknown keywords are ignored. */
export async function loadValidator(schemaText: string): Promise<Validator> {
  const validate = validators.get(schemaText) ?? (await compile(schemaText));
  if (validators.size >= REMEMBERED_SCHEMAS) validators.clear();
  validators.set(schemaText, validate);
  return (value, name) => {
    if (validate(value)) return undefined;
    const [error] = validate.errors ?? [];
    const extra: unknown = error?.params.additionalProperty;
    return `${name}${error?.instancePath ?? ''} ${error?.message ?? 'is invalid'}${typeof extra === 'string' ? ` (${extra})` : ''}`;
  };
}

/** Patterns are meant to be in Unicode mode, but zod passes on a user's `/\-/`, which that mode refuses. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}
regExp.code = 'new RegExp';

async function compile(schemaText: string): Promise<ValidateFunction> {
  // `$async` would make the validator return a promise, and a promise is truthy.
  const { $schema, $async: _, ...schema } = fromJsonText<Record<string, unknown>>(schemaText);
  const Ajv = await validatorFor(typeof $schema === 'string' ? $schema : '');
  try {
    return new Ajv({ strict: false, logger: false, code: { regExp } }).compile(schema);
  } catch (cause) {
    throw new HandraiseError(
      'invalid_argument',
      `schema is not a usable JSON Schema: ${toError(cause).message}.`,
      { cause },
    );
  }
}

async function validatorFor(dialect: string) {
  if (dialect.includes('draft-0')) return (await import('ajv')).Ajv;
  if (dialect.includes('2019-09')) return (await import('ajv/dist/2019.js')).Ajv2019;
  return (await import('ajv/dist/2020.js')).Ajv2020;
}
