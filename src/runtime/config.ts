import { inspect } from 'node:util';
import * as z from 'zod';
import type { AttemptTerms } from '../machines/task-protocol.js';
import { nameArgument } from './arguments.js';
import { storedDurationMs } from './duration.js';
import { HandraiseError, toError } from './error.js';
import { ruleSchema, type Rule } from './policy/rule.js';

export interface Config {
  rules: Rule[];
  prompts: { expiresInMs: number; lapsesInMs: number; leaseMs: number; extendBy: number };
  conch: {
    waitMs: number;
    grantMs: number;
    leaseMs: number;
    remoteLeaseMs: number;
    holdMs: number;
    longestTurnMs: number;
    awaitingMs: number;
    /** The name of the conch that is tied to voicemode. */
    voicemode?: string;
  };
  jobs: { concurrency: number; queue: number; graceMs: number; leaseMs: number };
  board: { concurrency: number; wedgedAfterMs: number; terms: AttemptTerms };
  workers: ReadonlyMap<string, readonly string[]>;
  notify?: readonly string[];
}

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
  const duration = durationSchema(takesMilliseconds).optional();
  const count = z
    .int('Write a whole number, without quotes.')
    .min(1, 'Write a whole number, 1 or more.')
    .optional();
  const budget = z.int('Write a whole number, without quotes.').min(0, 'Write 0 or more.');
  const command = z
    .array(
      z.string('Put this word in quotes.'),
      'Write the program and its arguments as a list, as in [claude, -p].',
    )
    .min(1, 'Name a program.');
  const voicemode = z.union(
    // YAML reads these words as text, and they would quietly tie a conch of that name.
    [
      z.boolean(),
      nameArgument.refine(
        (name) => !/^(yes|no|on|off|true|false)$/i.test(name),
        'Write true or false, without quotes.',
      ),
    ],
    'Write true, false, or the name of a conch.',
  );
  // A section is null when it has been left empty, or all its lines are comments.
  return z.strictObject({
    rules: z.array(ruleSchema, 'Write a list, with a "-" before each rule.').nullish(),
    prompts: z
      .strictObject({ expiresIn: duration, lapsesIn: duration, lease: duration, extendBy: count })
      .nullish(),
    conch: z
      .strictObject({
        wait: duration,
        grant: duration,
        lease: duration,
        remoteLease: duration,
        hold: duration,
        longestTurn: duration,
        awaiting: duration,
        voicemode: voicemode.optional(),
      })
      .nullish(),
    jobs: z.strictObject({ concurrency: count, queue: count, grace: duration, lease: duration }).nullish(),
    board: z
      .strictObject({
        concurrency: count,
        lease: duration,
        wedgedAfter: duration,
        windDown: duration,
        failures: count,
        violations: count,
        rateLimits: budget.optional(),
        rateLimitWait: duration,
        recoveries: budget.max(12, 'Write 12 or fewer: the cool-down doubles each time.').optional(),
        coolDown: duration,
        reclaim: z.boolean('Write true or false, without quotes.').optional(),
      })
      .nullish(),
    workers: z
      .record(nameArgument, command, 'Write "assignee: [program, argument]" for each worker.')
      .nullish(),
    notify: command.nullish(),
  });
}

export function resolveConfig(file: ConfigLayer, overrides: ConfigLayer): Config {
  const conch = <Key extends keyof NonNullable<ConfigLayer['conch']>>(key: Key) =>
    overrides.conch?.[key] ?? file.conch?.[key];
  const board = <Key extends keyof NonNullable<ConfigLayer['board']>>(key: Key) =>
    overrides.board?.[key] ?? file.board?.[key];
  const voicemode = conch('voicemode');
  return {
    workers: new Map(Object.entries({ ...file.workers, ...overrides.workers })),
    notify: overrides.notify ?? file.notify ?? undefined,
    board: {
      concurrency: board('concurrency') ?? 4,
      wedgedAfterMs: board('wedgedAfter') ?? 60 * 60_000,
      terms: {
        leaseMs: board('lease') ?? 15 * 60_000,
        windDownMs: board('windDown') ?? 30_000,
        failures: board('failures') ?? 2,
        violations: board('violations') ?? 3,
        rateLimits: board('rateLimits') ?? 12,
        rateLimitWaitMs: board('rateLimitWait') ?? 5 * 60_000,
        recoveries: board('recoveries') ?? 2,
        coolDownMs: board('coolDown') ?? 5 * 60_000,
        reclaim: board('reclaim') ?? false,
      },
    },
    rules: [...(file.rules ?? []), ...(overrides.rules ?? [])],
    prompts: {
      expiresInMs: overrides.prompts?.expiresIn ?? file.prompts?.expiresIn ?? 5 * 60_000,
      lapsesInMs: overrides.prompts?.lapsesIn ?? file.prompts?.lapsesIn ?? 24 * 3_600_000,
      leaseMs: overrides.prompts?.lease ?? file.prompts?.lease ?? 90_000,
      extendBy: overrides.prompts?.extendBy ?? file.prompts?.extendBy ?? 10,
    },
    conch: {
      waitMs: conch('wait') ?? 5 * 60_000,
      grantMs: conch('grant') ?? 30_000,
      leaseMs: conch('lease') ?? 5 * 60_000,
      remoteLeaseMs: conch('remoteLease') ?? 90_000,
      holdMs: conch('hold') ?? 10_000,
      longestTurnMs: conch('longestTurn') ?? 5 * 60_000,
      awaitingMs: conch('awaiting') ?? 5 * 60_000,
      voicemode: voicemode === true ? 'default' : voicemode || undefined,
    },
    jobs: {
      concurrency: overrides.jobs?.concurrency ?? file.jobs?.concurrency ?? 4,
      queue: overrides.jobs?.queue ?? file.jobs?.queue ?? 1000,
      graceMs: overrides.jobs?.grace ?? file.jobs?.grace ?? 5000,
      leaseMs: overrides.jobs?.lease ?? file.jobs?.lease ?? 90_000,
    },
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

function durationSchema(takesMilliseconds: boolean) {
  return z.union([z.string(), z.number()], 'Write a duration, such as 90s.').transform((value, context) => {
    try {
      // The name is left out here, and `describeIssue` puts the key's whole path in its place.
      return storedDurationMs(takesMilliseconds ? value : String(value), '');
    } catch (error) {
      context.addIssue({ code: 'custom', message: toError(error).message, params: { showsValue: true } });
      return z.NEVER;
    }
  });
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
