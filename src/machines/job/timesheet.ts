import type { JobContext } from './protocol.js';

/** Open waits are all in the snapshot, which each event rewrites. Beyond this, those that end soonest are dropped. */
const MOST_OPEN_WAITS = 1000;

/** How a running job has spent its time, leaving out human waits. */
export type Timesheet = JobContext['timesheet'];

/** Time that counts against a limit. */
type Tally = Timesheet['worked'];

const NOTHING: Tally = { confirmedMs: 0, unconfirmedMs: 0 };

export const totalMs = ({ confirmedMs, unconfirmedMs }: Tally): number => confirmedMs + unconfirmedMs;

export const blankTimesheet = (at: number): Timesheet => ({
  countedTo: at,
  worked: NOTHING,
  quiet: NOTHING,
  waits: [],
});

/** Every open wait began by `countedTo`, so together they cover one stretch, and overlaps count once. */
export const pausedUntil = ({ countedTo, waits }: Timesheet): number =>
  Math.max(countedTo, ...waits.map(({ until }) => until));

export function countTo(sheet: Timesheet, at: number): Timesheet {
  const elapsedMs = Math.max(0, at - pausedUntil(sheet));
  const add = (tally: Tally) => ({ ...tally, unconfirmedMs: tally.unconfirmedMs + elapsedMs });
  const waits = sheet.waits.filter(({ until }) => until > at);
  return { countedTo: at, worked: add(sheet.worked), quiet: add(sheet.quiet), waits };
}

/** No more time counts than the machine was awake for. */
export function confirm(sheet: Timesheet, awakeMs: number): Timesheet {
  const cap = ({ confirmedMs, unconfirmedMs }: Tally) => ({
    confirmedMs: confirmedMs + Math.min(unconfirmedMs, awakeMs),
    unconfirmedMs: 0,
  });
  return { ...sheet, worked: cap(sheet.worked), quiet: cap(sheet.quiet) };
}

export const withSignOfLife = (sheet: Timesheet): Timesheet => ({ ...sheet, quiet: NOTHING });

export const withoutWait = (sheet: Timesheet, id: string): Timesheet => ({
  ...sheet,
  waits: sheet.waits.filter((wait) => wait.id !== id),
});

export function withWait(sheet: Timesheet, id: string, longestMs: number): Timesheet {
  const waits = [...withoutWait(sheet, id).waits, { id, until: sheet.countedTo + longestMs }];
  return { ...sheet, waits: waits.sort((a, b) => a.until - b.until).slice(-MOST_OPEN_WAITS) };
}
