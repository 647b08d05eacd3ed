import * as z from 'zod';

const DAY = /(?<year>\d{4})[-/]?(?<month>\d\d|\d(?=[-/]))[-/]?(?<day>\d\d|(?<=[-/])\d)/;
const TIME_OF_DAY = /(?<hour>\d\d|\d(?=:)):?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?/;
const ZONE = /Z|UTC|GMT|(?:UTC|GMT)?(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?/;
/** Go and Temporal name the zone after its offset, which already says all that is needed. */
const ZONE_NAME = /(?<=\d)\s+[A-Z]{3,5}|\[[\w/+-]+\]/;
const TIME = new RegExp(
  `^${DAY.source}(?:T|\\s+)${TIME_OF_DAY.source}\\s*(?:${ZONE.source})(?:${ZONE_NAME.source})?$`,
  'i',
);

/** Respells a time as YAML, SQL, git and `date` write it. `Date.parse` would also guess at one with no zone. */
function strictTime(text: string): string {
  const parts = TIME.exec(text.trim())?.groups;
  if (!parts) return text;
  const two = (name: string) => (parts[name] ?? '').padStart(2, '0');
  const zone = parts.sign ? `${parts.sign}${two('hours')}:${two('minutes')}` : 'Z';
  const time = `${two('hour')}:${two('minute')}:${two('second')}.${parts.fraction ?? 0}`;
  return `${parts.year}-${two('month')}-${two('day')}T${time}${zone}`;
}

/** A `Date`, or a time with its zone. It gives ISO 8601. */
export const timeArgument = z.preprocess(
  (at) => (at instanceof Date ? at.toJSON() : typeof at === 'string' ? strictTime(at) : at),
  z.iso.datetime({ offset: true, error: 'must be a time with its zone, such as 2030-01-31T22:00:00+01:00' }),
);
