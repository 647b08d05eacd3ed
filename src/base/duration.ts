import { inspect } from 'node:util';
import parse from 'parse-duration';
import { HandraiseError } from './error.js';

/** Text with units (`'90s'`, `'1h30m'`, `'7d'`), or a number of milliseconds. */
export type Duration = string | number;

const DAY_MS = 86_400_000;
/** @internal */
export const STORED_MAX_MS = 365 * DAY_MS;
const TEXT_LENGTH_MAX = 100;
const REMEMBERED_MAX = 64;

// parse-duration skips what it does not know, and reads "1,5h" as 15 hours, so it is given only
// text that is amounts and units throughout. Lower case only, since "1M" could be a month.
const AMOUNTS_WITH_UNITS =
  /^(?: *(?:\d+(?:\.\d+)?|\.\d+) *(?:ms|[smhdw]|(?:millisecond|sec|second|min|minute|hr|hour|day|week)s?))+ *$/;

/** A program passes the same few texts on every request. */
const remembered = new Map<string, number | null>();

/** Reads a duration, which may be zero. `name` is what the error calls it. */
export function durationMs(value: Duration, name: string): number {
  const ms = typeof value === 'string' ? parseText(value) : value;
  if (ms !== null && Number.isFinite(ms) && ms >= 0) return ms;
  throw new HandraiseError('invalid_argument', `${name} is ${show(value)}, ${explainRefusal(value)}`);
}

/** Reads a duration that will become a stored deadline: whole milliseconds, above 0, at most 365 days. */
export function storedDurationMs(value: Duration, name: string): number {
  const ms = durationMs(value, name);
  if (ms === 0) {
    throw new HandraiseError(
      'invalid_argument',
      `${name} is ${show(value)}. It must be above 0, such as 90s.`,
    );
  }
  if (ms > STORED_MAX_MS) {
    throw new HandraiseError('limit_exceeded', `${name} is ${show(value)}. It can be at most 365d.`);
  }
  return Math.max(1, Math.round(ms));
}

function parseText(text: string): number | null {
  if (text.length > TEXT_LENGTH_MAX) return null;
  let ms = remembered.get(text);
  if (ms === undefined) {
    ms = AMOUNTS_WITH_UNITS.test(text) ? parse(text) : null;
    if (remembered.size >= REMEMBERED_MAX) remembered.clear();
    remembered.set(text, ms);
  }
  return ms;
}

function explainRefusal(value: Duration): string {
  if (typeof value === 'number') return 'but milliseconds must be a finite number, 0 or more.';
  if (typeof value === 'string' && /^\d{1,15}(\.\d{1,15})?$/.test(value)) {
    return `which is ambiguous without a unit. Write ${value}s for seconds or ${value}m for minutes.`;
  }
  return 'which is not a duration. Give each number a unit (ms, s, m, h, d or w), as in 90s, 1.5h or 1h30m.';
}

function show(value: Duration): string {
  return inspect(value, { maxStringLength: 40, depth: 0, breakLength: Infinity });
}
