// ajv is CommonJS, and webpack's `import()` of such a package has none of its named exports. So this file
// imports it statically, and is itself what is loaded late.
import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { HandraiseError, toError } from './error.js';

type Schema = Record<string, unknown>;

const words = (list: string) => new Set(list.split(' '));
/** They check nothing, and generators fill them in ways that the meta-schemas refuse. `id` is draft 4's `$id`. */
const ANNOTATIONS = words('$comment $schema default deprecated description example examples id title');
const VALUES = words('const enum dependentRequired');
const SCHEMAS_BY_NAME = words(
  '$defs definitions dependencies dependentSchemas patternProperties properties schemas',
);
/** The keywords other than `type` that can refuse a null. */
const OF_ANY_TYPE = words('$ref allOf anyOf const enum not oneOf');

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * Takes drafts 4 to 2020-12 and OpenAPI 3.0. Few schemas name their dialect, and not all that do keep to it,
 * so each is tried in turn. Unknown keywords are ignored.
 */
export function compile(written: Schema): ValidateFunction {
  // `$async` would make the validator return a promise, and a promise is truthy.
  const { $async: _, ...schema } = modernize(written, new Set());
  const dialect = typeof written.$schema === 'string' ? written.$schema : '';
  const named = dialect.includes('draft-0') ? Ajv : dialect.includes('2019-09') ? Ajv2019 : Ajv2020;
  const faults: unknown[] = [];
  for (const Dialect of new Set([named, Ajv2019])) {
    try {
      return new Dialect({ strict: false, logger: false, code: { regExp } }).compile(schema);
    } catch (fault) {
      faults.push(fault);
    }
  }
  const [cause] = faults;
  throw new HandraiseError(
    'invalid_argument',
    `schema is not a usable JSON Schema: ${toError(cause).message}.`,
    { cause },
  );
}

/** The same schema, in words that ajv takes. Each part stays where it is, since a `$ref` may point at it. */
function modernize(written: Schema, named: Set<string>): Schema {
  const visit = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(visit) : isSchema(value) ? modernize(value, named) : value;
  const visitEach = (byName: Schema) =>
    Object.fromEntries(Object.entries(byName).map(([name, value]) => [name, visit(value)]));

  // TypeBox repeats a named schema wherever it is used, and ajv takes each name once.
  const text = written.$id === undefined ? undefined : JSON.stringify(written);
  const isRepeat = text !== undefined && named.has(text);
  if (text !== undefined) named.add(text);

  const schema = Object.fromEntries(
    Object.entries(written)
      .filter(([keyword]) => !ANNOTATIONS.has(keyword) && !(isRepeat && keyword === '$id'))
      .map(([keyword, value]) => {
        if (VALUES.has(keyword)) return [keyword, value];
        return [keyword, SCHEMAS_BY_NAME.has(keyword) && isSchema(value) ? visitEach(value) : visit(value)];
      }),
  );
  return withoutNullable(withNumericBounds(schema));
}

/** In draft 4 and OpenAPI 3.0, `exclusiveMinimum` is a flag on `minimum`. */
function withNumericBounds(schema: Schema): Schema {
  const bound = (exclusive: unknown, limit: unknown) =>
    typeof exclusive === 'boolean' ? (exclusive ? limit : undefined) : exclusive;
  return {
    ...schema,
    exclusiveMinimum: bound(schema.exclusiveMinimum, schema.minimum),
    exclusiveMaximum: bound(schema.exclusiveMaximum, schema.maximum),
  };
}

/** ajv takes OpenAPI's `nullable` only beside a `type`, but it most often stands beside a `$ref` or an `allOf`. */
function withoutNullable({ nullable, ...schema }: Schema): Schema {
  if (nullable !== true) return schema;
  const fields = Object.entries(schema);
  const unlessNull = Object.fromEntries(fields.filter(([keyword]) => OF_ANY_TYPE.has(keyword)));
  return {
    ...Object.fromEntries(fields.filter(([keyword]) => !OF_ANY_TYPE.has(keyword))),
    type: schema.type === undefined ? undefined : [...new Set([schema.type, 'null'].flat())],
    allOf: [{ if: { type: 'null' }, else: unlessNull }],
  };
}

/** How Python, Go and Rust write what JavaScript writes otherwise. Any other escape stands. */
const FOREIGN_SYNTAX = new Map([
  ['\\A', '^'],
  ['\\Z', '$'],
  ['\\z', '$'],
  ['(?P<', '(?<'],
]);

function regExp(pattern: string, unicode: string): RegExp {
  const [, anchor = '', flags = '', rest = pattern] = /^(\^?)\(\?([ims]+)\)(.*)$/s.exec(pattern) ?? [];
  const source = anchor + rest.replaceAll(/\\.|\(\?P</gs, (piece) => FOREIGN_SYNTAX.get(piece) ?? piece);
  try {
    return new RegExp(source, flags + unicode);
  } catch {
    // Patterns are meant to be in Unicode mode, but zod passes on a user's `/\-/`, which that mode refuses.
    return new RegExp(source, flags);
  }
}
regExp.code = 'new RegExp';
