import { inspect } from 'node:util';
import * as z from 'zod';
import { nameArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { ruleSchema } from './policy/rule.js';
import { settings } from './settings.js';
import { AGENT_NAMES } from './worker.js';

type Section = Record<
  string,
  { fallback: unknown; unit: string; schema(takesMilliseconds: boolean): z.ZodType }
>;

/** A section as the runtime reads it: every key has a value, and `lease` is `leaseMs`. */
type Resolved<S extends Section> = {
  [Key in keyof S & string as `${Key}${S[Key]['unit']}`]: S[Key]['fallback'];
};

export type Config = ReturnType<typeof resolveConfig>;

/** Settings from one source, checked, with durations in milliseconds and no defaults yet. */
export type ConfigLayer = z.output<ReturnType<typeof layerSchema>>;

export interface ConfigSource {
  /** Only the library takes a number for milliseconds; in a file it could as well mean seconds. */
  takesMilliseconds: boolean;
  /** Where the key at this path was written, to begin a message with. */
  locate(path: PropertyKey[]): string;
}

const PROBLEMS_SHOWN_MAX = 10;

function layerSchema({ takesMilliseconds }: ConfigSource) {
  // A section is null when it has been left empty, or all its lines are comments.
  const section = (keys: Section) =>
    z
      .strictObject(
        Object.fromEntries(
          Object.entries(keys).map(([key, one]) => [key, one.schema(takesMilliseconds).optional()]),
        ),
      )
      .nullish();
  const command = z
    .array(
      z.string('Put this word in quotes.'),
      'Write the program and its arguments as a list, as in [./my-program, --verbose].',
    )
    .min(1, 'Name a program.');
  const worker = z.union(
    [
      command,
      z.strictObject({ agent: z.enum(AGENT_NAMES), args: z.array(z.string()).optional() }),
      z.strictObject({ acp: command }),
    ],
    `Write { agent: NAME } or { agent: NAME, args: [WORD] } for one of ${AGENT_NAMES.join(', ')}; { acp: [PROGRAM, WORD] }; or a plain command as a list. Put a number in quotes.`,
  );
  return z.strictObject({
    rules: z.array(ruleSchema, 'Write a list, with a "-" before each rule.').nullish(),
    prompts: section(settings.prompts),
    conch: section(settings.conch),
    jobs: section(settings.jobs),
    board: section(settings.board),
    actors: section(settings.actors),
    slack: section(settings.slack),
    telegram: section(settings.telegram),
    workers: z
      .record(
        nameArgument,
        worker,
        'Write "assignee: { agent: claude }" or "assignee: [program, argument]" for each worker.',
      )
      .nullish(),
    notify: command.nullish(),
  });
}

/** Lays the program's settings over the file's, and both over the defaults. */
export function resolveConfig(file: ConfigLayer, overrides: ConfigLayer) {
  function section<Name extends keyof typeof settings>(name: Name): Resolved<(typeof settings)[Name]>;
  function section(name: keyof typeof settings): Record<string, unknown> {
    const keys: Section = settings[name];
    return Object.fromEntries(
      Object.entries(keys).map(([key, { unit, fallback }]) => [
        key + unit,
        overrides[name]?.[key] ?? file[name]?.[key] ?? fallback,
      ]),
    );
  }
  const { voicemode, ...conch } = section('conch');
  const { concurrency, wedgedAfterMs, stepTimeLimitMs, copy, setup, ...terms } = section('board');
  return {
    rules: [...(file.rules ?? []), ...(overrides.rules ?? [])],
    /** Those that no other process can read from the file. */
    programRules: overrides.rules ?? [],
    prompts: section('prompts'),
    conch: {
      ...conch,
      /** The name of the conch that is tied to voicemode. */
      voicemode: voicemode === true ? 'default' : voicemode || undefined,
    },
    jobs: section('jobs'),
    actors: section('actors'),
    slack: section('slack'),
    telegram: section('telegram'),
    board: { concurrency, wedgedAfterMs, stepTimeLimitMs, copy, setup, terms },
    workers: new Map(Object.entries({ ...file.workers, ...overrides.workers })),
    notify: overrides.notify ?? file.notify ?? undefined,
  };
}

/** Throws `invalid_config`, with a line for each problem. */
export function checkConfig(value: unknown, source: ConfigSource): ConfigLayer {
  if (value === undefined || value === null) return {};
  const result = layerSchema(source).safeParse(value, { reportInput: true, error: suggestKeys });
  if (result.success) return result.data;

  const problems = result.error.issues.flatMap((issue) => describeIssue(issue, source));
  const hidden = problems.splice(PROBLEMS_SHOWN_MAX).length;
  if (hidden > 0) problems.push(`And ${hidden} more.`);
  throw new HandraiseError('invalid_config', problems.join('\n'));
}

function suggestKeys({ code, inst: schema }: z.core.$ZodRawIssue): string | undefined {
  if (!(schema instanceof z.ZodObject)) return undefined;
  const keys = Object.keys(schema.shape).join(', ');
  return code === 'unrecognized_keys'
    ? `The keys allowed here are: ${keys}.`
    : `Write "key: value" for any of: ${keys}.`;
}

function describeIssue(issue: z.core.$ZodIssue, source: ConfigSource): string[] {
  const name = z.core.toDotPath(issue.path) || 'the config';
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map(
      (key) =>
        `${source.locate([...issue.path, key])}: unknown key ${show(key)} in ${name}. ${issue.message}`,
    );
  }
  const subject = `${source.locate(issue.path)}: ${name}`;
  if (issue.code === 'custom' && issue.params?.['showsValue']) return [`${subject}${issue.message}`];
  return [`${subject} is ${show(issue.input)}. ${issue.message}`];
}

function show(value: unknown): string {
  if (value === null || value === '') return 'empty';
  return inspect(value, { maxStringLength: 80, maxArrayLength: 4, depth: 1, breakLength: Infinity });
}
