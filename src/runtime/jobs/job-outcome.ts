import { constants } from 'node:os';
import { toError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { toJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { Child } from '../ports/children.js';

const TAIL_BYTES = 4096;
const ERROR_TAIL_BYTES = 2048;
const LONGEST_REASON = 4096;

/** How a job ended, with the texts to keep beside it. */
export interface JobOutcome {
  ending: JobEnding;
  payloads?: { tail?: string; errorTail?: string; value?: string };
}

export const failureOf = (cause: 'cannotStart' | 'interrupted' | 'threw', error: unknown): JobOutcome => ({
  ending: { cause, reason: toError(error).message.slice(0, LONGEST_REASON) },
});

export function tailsOf(child: Child): JobOutcome['payloads'] {
  const [output, errors] = [child.readStdout(TAIL_BYTES), child.readStderr(ERROR_TAIL_BYTES)];
  const hasAllErrors = Buffer.byteLength(errors) < ERROR_TAIL_BYTES;
  return {
    tail: output.isWhole ? output.text : markedAsCut(output.text),
    errorTail: (hasAllErrors ? errors : markedAsCut(errors)).trim() || undefined,
  };
}

/** It starts at a line, or failing that at a word, below a line that says that more came before. */
function markedAsCut(tail: string): string {
  const [torn = ''] = /^[^\n]{0,500}\n(?=\s*\S)/.exec(tail) ?? /^\S{0,100} /.exec(tail) ?? [];
  return `…\n${tail.slice(torn.length)}`;
}

export async function outcomeOfReturn(returned: unknown, schema: string | undefined): Promise<JobOutcome> {
  const ending: JobEnding = { cause: 'returned', reason: 'It returned.' };
  if (schema !== undefined && (returned ?? '') === '') return missing('the function returned nothing');
  if (returned === undefined) return { ending };
  return schema === undefined ? unchecked(ending, returned) : checked(ending, () => returned, schema);
}

/** The work is done and no schema was promised, so a value that cannot be kept as it is fails nothing. */
function unchecked(ending: JobEnding, returned: unknown): JobOutcome {
  try {
    return {
      ending,
      payloads: { value: toJsonText(returned, 'output', { dropUndefinedFields: true }).text },
    };
  } catch (error) {
    const value = nearestJson(returned);
    const fate = value === undefined ? 'was not kept' : 'was kept as JSON.stringify writes it';
    const why = toError(error).message.slice(0, LONGEST_REASON);
    return {
      ending: { ...ending, reason: `It returned, and its value ${fate}: ${why}` },
      payloads: { value },
    };
  }
}

function nearestJson(value: unknown): string | undefined {
  try {
    return toJsonText(JSON.parse(JSON.stringify(value)), 'output').text;
  } catch {
    return undefined;
  }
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

async function checked(ending: JobEnding, read: () => unknown, schema: string): Promise<JobOutcome> {
  try {
    const output = read();
    const value = toJsonText(output, 'output', { dropUndefinedFields: true }).text;
    const problem = (await loadValidator(schema))(output, 'output');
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
