import { formatDuration } from '../base/format-time.js';

/** Seconds matter only for the first few minutes, and a page full of them would flicker. */
export function roughly(ms: number): string {
  const unit = ms < 300_000 ? 1000 : 60_000;
  return formatDuration(Math.max(0, Math.round(ms / unit) * unit));
}

/** On the reader's own clock, with as much of the date as differs from today's. */
export function localTime(at: string, now: number): string {
  const [then, today] = [new Date(at), new Date(now)];
  return then.toLocaleString(undefined, {
    hour: 'numeric',
    minute: '2-digit',
    ...(then.toDateString() !== today.toDateString() && { month: 'short', day: 'numeric' }),
    ...(then.getFullYear() !== today.getFullYear() && { year: 'numeric' }),
  });
}

/** A time that is waited for, such as "14:05 (in 2h)". */
export function whenText(at: string, now: number): string {
  const ms = Date.parse(at) - now;
  return `${localTime(at, now)} (${ms < 0 ? `${roughly(-ms)} ago` : `in ${roughly(ms)}`})`;
}
