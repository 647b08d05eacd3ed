import { resolve } from 'node:path';
import * as z from 'zod';
import { durationArgument, functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { storedDurationMs, type Duration } from '../../base/duration.js';
import type { Environment } from '../../base/inherited-chain.js';
import { schemaArgument, toSchemaText } from '../../base/json-schema.js';
import { checkSize, limits } from '../../base/limits.js';
import type { CommandLaunch } from '../ports/children.js';
import type { JobReporter } from './job-reporter.js';

export interface JobHandlerContext extends JobReporter {
  id: string;
  /** Aborts when the job is to stop. It keeps its slot until the function settles. */
  signal: AbortSignal;
  /** What an earlier job with this id last stored. */
  resume: unknown;
}

interface CommonSpec {
  /** Two jobs with one id never overlap. */
  id?: string;
  /** A JSON Schema for what the function returns, or for what the command prints on stdout. */
  output?: object;
  /** Leaves out waits on a human, and time that the machine slept. */
  timeLimit?: Duration;
  /** Ends the job after this long with no heartbeat, progress, output or CPU use. */
  wedgedAfter?: Duration;
  /** `false` drops the resume record of earlier jobs with this id. */
  resume?: boolean;
}

export interface HandlerJobSpec<Value = unknown> extends CommonSpec {
  handler: (context: JobHandlerContext) => Value | PromiseLike<Value>;
  command?: never;
}

export interface CommandJobSpec extends CommonSpec {
  /** A program and its arguments. No shell reads them. */
  command: readonly string[];
  cwd?: string;
  /** Added to this process's environment. */
  env?: Environment;
  stdin?: string;
  handler?: never;
}

export type JobSpec<Value = unknown> = HandlerJobSpec<Value> | CommandJobSpec;

/** @internal A spec that is checked and copied, so that nothing the caller does afterwards can change it. */
export interface CheckedSpec {
  request: { key?: string; timeLimitMs?: number; wedgedAfterMs?: number };
  schema?: string;
  resumes: boolean;
  work: CommandLaunch | HandlerJobSpec['handler'];
}

const word = z.string().refine((text) => !text.includes('\0'), 'must not hold a NUL');

const common = {
  id: nameArgument.optional(),
  output: schemaArgument.optional(),
  timeLimit: durationArgument.optional(),
  wedgedAfter: durationArgument.optional(),
  resume: z.boolean().optional(),
};

const handlerSpec = z.strictObject({
  ...common,
  handler: functionArgument,
  command: z.undefined().optional(),
});

const commandSpec = z.strictObject({
  ...common,
  command: z
    .array(word, 'must be a list of words, such as ["npm", "test"], unless there is a handler')
    .min(1),
  cwd: word.optional(),
  env: z.record(word, word.optional()).optional(),
  stdin: z.string().optional(),
  handler: z.undefined().optional(),
});

/** @internal */
export function checkSpec(spec: JobSpec, env: Environment): CheckedSpec {
  parseArgument(z.looseObject({}), spec, 'the job');
  parseArgument<unknown>(spec.handler === undefined ? commandSpec : handlerSpec, spec, 'the job');
  const ms = (name: 'timeLimit' | 'wedgedAfter') =>
    spec[name] === undefined ? undefined : storedDurationMs(spec[name], name);
  return {
    request: { key: spec.id, timeLimitMs: ms('timeLimit'), wedgedAfterMs: ms('wedgedAfter') },
    schema: spec.output && toSchemaText(spec.output, 'output'),
    resumes: spec.resume ?? true,
    work: spec.handler ?? {
      command: [...spec.command],
      cwd: resolve(spec.cwd ?? ''),
      env: { ...env, ...spec.env },
      stdin: checkSize(spec.stdin ?? '', limits.payloadBytes, 'stdin'),
    },
  };
}
