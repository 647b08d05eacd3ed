import { constants } from 'node:os';
import { toError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { toJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { Child } from '../ports/children.js';

const TAIL_BYTES = 4096;
const LONGEST_REASON = 4096;

/** How a job ended, with the texts to keep beside it. */
export interface JobOutcome {
  ending: JobEnding;
  payloads?: { tail?: string; value?: string };
}

export const failureOf = (cause: 'cannotStart' | 'interrupted' | 'threw', error: unknown): JobOutcome => ({
  ending: { cause, reason: toError(error).message.slice(0, LONGEST_REASON) },
});

export const tailOf = (child: Child): string => child.readStdout(TAIL_BYTES).text;

export async function outcomeOfReturn(returned: unknown, schema: string | undefined): Promise<JobOutcome> {
  const ending: JobEnding = { cause: 'returned', reason: 'It returned.' };
  if (schema !== undefined && (returned ?? '') === '') return missing('the function returned nothing');
  if (returned === undefined) return { ending };
  return checked(ending, () => returned, schema);
}

export async function outcomeOfExit(
  child: Child,
  exitCode: number | undefined,
  schema: string | undefined,
): Promise<JobOutcome> {
  // A start is committed a moment before the gate opens, and a death between the two is no fault of the job's.
  if (exitCode === undefined && child.neverRan())
    return { ending: { cause: 'interrupted', reason: 'Its supervisor died before it started.' } };
  if (exitCode === undefined)
    return { ending: { cause: 'crashed', reason: 'Its process died, and left no exit status.' } };
  const ending: JobEnding = { cause: 'exited', exitCode, reason: describeExit(exitCode) };
  if (exitCode !== 0 || schema === undefined) return { ending };

  const { text, isWhole } = child.readStdout(limits.payloadBytes);
  if (!isWhole) return invalid(`it is over the limit of ${limits.payloadBytes.toLocaleString('en')} bytes`);
  if (text.trim() === '') return missing('the command printed nothing');
  return checked(ending, (): unknown => JSON.parse(text.trim()), schema);
}

async function checked(
  ending: JobEnding,
  read: () => unknown,
  schema: string | undefined,
): Promise<JobOutcome> {
  try {
    const output = read();
    const value = toJsonText(output, 'output', { dropUndefinedFields: true }).text;
    const problem = schema === undefined ? undefined : (await loadValidator(schema))(output, 'output');
    return problem === undefined ? { ending, payloads: { value } } : invalid(problem);
  } catch (error) {
    return invalid(toError(error).message);
  }
}

const badOutput = (output: 'missing' | 'invalid', why: string): JobOutcome => ({
  ending: {
    cause: 'badOutput',
    output,
    reason: `Its output is ${output}: ${why.slice(0, LONGEST_REASON).replace(/\.$/, '')}.`,
  },
});
const missing = (why: string) => badOutput('missing', why);
const invalid = (why: string) => badOutput('invalid', why);

function describeExit(exitCode: number): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number === exitCode - 128)?.[0];
  return `It exited with code ${exitCode}${signal ? `, as after ${signal}` : ''}.`;
}
