import * as z from 'zod';
import { nameArgument, oneOrMany, parseArgument } from '../../../base/arguments.js';
import { durationMs } from '../../../base/duration.js';
import { HandraiseError } from '../../../base/error.js';
import { timeArgument } from '../../../base/time-argument.js';
import { isAmong } from '../../../machines/prompt/approvers.js';
import { isReservedName } from '../../../machines/prompt/decisions.js';
import { namePattern } from '../../config/policy/compile-rule.js';
import { AUDIT_TYPES, type AuditEntry } from './audit-entry.js';

/** An entry must meet every condition that is given. */
export interface AuditFilter {
  /** A `Date`, a time with its zone, a day in UTC such as `2027-03-04`, or how long ago, such as `7d`. */
  since?: Date | string;
  /** The same. A day is included whole, and a time is not included. */
  until?: Date | string;
  /** A person's name in any case, or `rule`, `grant`, `session` or `clock`. */
  by?: string;
  /** In this and in `session`, `*` stands for anything. */
  tool?: string;
  session?: string;
  /** One prompt's whole id. */
  id?: string;
  type?: AuditEntry['type'] | readonly AuditEntry['type'][];
}

const DAY_MS = 86_400_000;

const moment = z.union([z.date(), z.string().trim()], 'must be a Date, or text such as 2027-03-04 or 7d');

const auditFilter = z.strictObject({
  since: moment.optional(),
  until: moment.optional(),
  by: nameArgument.optional(),
  tool: nameArgument.optional(),
  session: nameArgument.optional(),
  id: nameArgument.optional(),
  type: oneOrMany(z.array(z.enum(AUDIT_TYPES))),
});

/** @internal The filter as tests, in the order of what they cost to apply. */
export function readAuditFilter(filter: AuditFilter, now: number) {
  const { since, until, by, tool, session, id, type } = parseArgument(auditFilter, filter, 'filter');
  const { fromMs, toMs } = periodOf({ since, until }, now);
  const [isSession, isTool] = [namePattern(session ?? '*'), namePattern(tool ?? '*')];
  return {
    id,
    takesRow: (row: { at: number; session: string | null }) =>
      row.at >= fromMs && row.at < toMs && isSession(row.session ?? ''),
    takesTool: (name: string | undefined) => (name === undefined ? tool === undefined : isTool(name)),
    takesEntry: (entry: Pick<AuditEntry, 'type' | 'by'>) =>
      (type?.includes(entry.type) ?? true) && (by === undefined || isSameDecider(by, entry.by)),
  };
}

/** @internal `toMs` is not included. */
export function periodOf({ since, until }: Pick<AuditFilter, 'since' | 'until'>, now: number) {
  const fromMs = since === undefined ? -Infinity : spanOf(since, 'since', now).start;
  const toMs = until === undefined ? Infinity : spanOf(until, 'until', now).end;
  if (fromMs > toMs)
    throw new HandraiseError('invalid_argument', '`since` is later than `until`, so nothing could match.');
  return { fromMs, toMs };
}

/** A person named Grant is no grant. */
function isSameDecider(wanted: string, by: string | undefined): boolean {
  return by !== undefined && isReservedName(wanted) === isReservedName(by) && isAmong([wanted], by);
}

function spanOf(given: Date | string, name: string, now: number): { start: number; end: number } {
  const at = (start: number, lengthMs = 0) => ({ start, end: start + lengthMs });
  if (given instanceof Date) return at(given.getTime());
  if (z.iso.date().safeParse(given).success) return at(Date.parse(given), DAY_MS);
  const time = timeArgument.safeParse(given);
  if (time.success) return at(Date.parse(time.data));
  if (/^[\d.]+ *[a-z]/.test(given)) return at(now - durationMs(given, name));
  throw new HandraiseError(
    'invalid_argument',
    `${name} is ${JSON.stringify(given.slice(0, 40))}. Give a day such as 2027-03-04, a time with its zone such as 2027-03-04T09:30+01:00, or how long ago, such as 7d.`,
  );
}
