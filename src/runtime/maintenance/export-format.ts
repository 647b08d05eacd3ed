import * as z from 'zod';
import { isoTime } from '../../base/format-time.js';
import type { JournalRow } from '../engine/store.js';
import type { WholeActor } from '../engine/store-upkeep.js';

const FORMAT = 'handraise-export';
/** It is the format of the store whose rows the export holds. */
export const VERSION = 2;
/** How every export begins. */
export const EXPORT_PREFIX = `{"type":"header","format":"${FORMAT}"`;

const seq = z.int().positive();
const count = z.int().nonnegative();
const maybeText = z.string().nullable().default(null);
/** Stored JSON: its value, or the text itself if that is damaged. */
const storedJson = z
  .unknown()
  .refine((value) => value !== undefined, 'is missing')
  .transform((value) => (typeof value === 'string' ? value : JSON.stringify(value)));

export const anyHeader = z.looseObject({ format: z.literal(FORMAT), version: z.int().positive() });

export const header = z.strictObject({
  type: z.literal('header'),
  format: z.literal(FORMAT),
  version: z.int().min(1).max(VERSION),
  store: z.string(),
  exportedAt: z.string(),
  lastSeq: count,
});

export const afterHeader = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('actor'),
    kind: z.string(),
    id: z.string(),
    version: z.int32(),
    state: z.string(),
    snapshot: storedJson,
    timers: storedJson,
    payloads: z.record(z.string(), z.string()),
    createdSeq: seq,
    changedSeq: seq,
    dueAt: z.number().nullable().default(null),
    session: maybeText,
    key: maybeText,
    group: maybeText,
    rank: z.int().nullable().default(null),
    lane: maybeText,
  }),
  z.strictObject({
    type: z.literal('event'),
    seq,
    at: z.number(),
    kind: z.string(),
    id: z.string(),
    session: maybeText,
    event: z.string(),
    from: z.string(),
    to: z.string(),
    by: maybeText,
    detail: storedJson,
  }),
  z.strictObject({ type: z.literal('trailer'), actors: count, events: count, sha256: z.string() }),
]);

export type Header = z.output<typeof header>;
export type ExportLine = z.input<typeof header | typeof afterHeader>;

export function headerLine(store: string, now: number, lastSeq: number): ExportLine {
  return { type: 'header', format: FORMAT, version: VERSION, store, exportedAt: isoTime(now), lastSeq };
}

export function actorLine(actor: WholeActor): ExportLine {
  const { kind, id, version, state, snapshot, timers, payloads, createdSeq, changedSeq } = actor;
  return {
    type: 'actor',
    kind,
    id,
    version,
    state,
    snapshot: valueOf(snapshot),
    timers: valueOf(timers),
    payloads,
    createdSeq,
    changedSeq,
    dueAt: actor.dueAt ?? undefined,
    session: actor.session ?? undefined,
    key: actor.key ?? undefined,
    group: actor.group ?? undefined,
    rank: actor.rank ?? undefined,
    lane: actor.lane ?? undefined,
  };
}

export function eventLine(entry: JournalRow): ExportLine {
  const { seq, at, kind, id, session, event, from, to, by, detail } = entry;
  return {
    type: 'event',
    seq,
    at,
    kind,
    id,
    session: session ?? undefined,
    event,
    from,
    to,
    by: by ?? undefined,
    detail: valueOf(detail),
  };
}

/** Damaged JSON is exported as its text. Left out, a damaged call could run again under its key. */
function valueOf(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : text;
  } catch {
    return text;
  }
}
