import type { AnyEventObject, StateValue } from 'xstate';
import * as z from 'zod';
import { digestOf, fromJsonText } from '../../../base/json-text.js';
import { limits } from '../../../base/limits.js';
import { damagedActor, parseRow } from '../../engine/actor-codec.js';
import { keyOf } from '../../engine/actor-kind.js';
import type { PersistedSnapshot } from '../../engine/step.js';
import type { ActorName, ActorRow } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { marksSchema, referenceSchema } from './packing.js';
import type { Reference } from './references.js';

// What the row of a user's actor holds. A process needs no machine to read it, or to leave a message on it.

const name = z.object({ kind: z.string(), id: z.string() });
const yes = z.literal(true).optional();

const child = referenceSchema.extend({
  /** The name of its logic in the parent's machine. */
  src: z.string(),
  isInvoked: yes,
  /** The parent has heard that it is done, or has failed. */
  hasEnded: yes,
});

const place = z.object({
  root: name,
  parent: referenceSchema,
  /** The ids by which each ancestor knows the next, from the root down to this actor. */
  path: z.array(z.string()),
  /** The same actors' ids in the store. */
  lineage: z.array(z.string()),
  reportsSnapshots: yes,
});

const registered = referenceSchema.extend({ lineage: z.array(z.string()) });

const bookkeeping = z.lazy(() =>
  z.object({
    children: z.record(z.string(), child),
    /** Children that XState no longer lists, because they had no id or another took it. They still stop with the parent. */
    unlisted: z.array(child).optional(),
    marks: marksSchema,
    /** Absent for a root. */
    place: place.optional(),
    /** A root's: the actors of its tree by `systemId`. */
    system: z.record(z.string(), registered).optional(),
    /** The delays and invocations of its state that are over, as against new in the machine. The first release kept none. */
    spent: z.array(z.string()).optional(),
  }),
);

const envelope = z.lazy(() =>
  z.object({
    marks: marksSchema,
    /** The actor that sent it. */
    from: name.optional(),
    /** A delayed send waits on its sender, who may yet cancel it. */
    to: referenceSchema.optional(),
    /** It is XState's own word from a child, and counts only while that is a child. */
    news: z.enum(['done', 'error', 'snapshot']).optional(),
    /** When it was sent, if it has been put off since. */
    sentAt: z.number().optional(),
    /** It was put off because one commit had taken enough steps. */
    isOverflow: yes,
    /** How many times its step has thrown. */
    failures: z.int().optional(),
    /** The question that asks a human what to do about that. */
    prompt: z.string().optional(),
  }),
);

export type Child = z.output<typeof child>;

export type Place = z.output<typeof place>;
export type Registry = Record<string, z.output<typeof registered>>;

/** XState's persisted snapshot, with addresses in place of actors. */
export interface Saved extends PersistedSnapshot, z.output<typeof bookkeeping> {
  value: StateValue;
  error?: unknown;
}

/** A timer or a message. A message is a timer that is due when it is sent. */
export interface Message extends z.output<typeof envelope> {
  id: string;
  dueAt: number;
  event: AnyEventObject;
}

export interface SavedActor {
  row: ActorRow;
  saved: Saved;
  /** Soonest first. */
  timers: Message[];
}

/**
 * What is known of rows that this process has checked or made. A step reads its row several times, and an actor may
 * have thousands of children, so those are parsed once and shared. Nothing changes them in place.
 */
const known = new WeakMap<ActorRow, { children: Saved['children']; rest: string }>();

/** Each call gives a fresh copy of all but the children. Throws `actor_damaged`. */
export function readSaved(row: ActorRow): SavedActor {
  const parts = known.get(row) ?? check(row);
  const saved = Object.assign(fromJsonText<Saved>(parts.rest), { children: parts.children });
  return { row, saved, timers: fromJsonText(row.timers) };
}

function check(row: ActorRow) {
  try {
    const { persisted, timers } = parseRow(row);
    for (const timer of timers) envelope.parse(timer);
    const parts = partsOf(Object.assign(persisted, bookkeeping.parse(persisted)));
    known.set(row, parts);
    return parts;
  } catch (cause) {
    throw damagedActor(row, cause);
  }
}

const partsOf = ({ children, ...rest }: Saved) => ({ children, rest: JSON.stringify(rest) });

/** Gives the text of the snapshot, and a function that spares its row from being parsed and checked again. */
export function encodeSaved(saved: Saved): { snapshot: string; remember: (row: ActorRow) => ActorRow } {
  const parts = partsOf(saved);
  const snapshot = `${parts.rest.slice(0, -1)},"children":${JSON.stringify(parts.children)}}`;
  return { snapshot, remember: (row) => (known.set(row, parts), row) };
}

export const nameOf = ({ kind, id }: ActorName): ActorName => ({ kind, id });

export const rootOf = ({ row, saved }: Pick<SavedActor, 'saved'> & { row: ActorName }): ActorName =>
  saved.place?.root ?? nameOf(row);

export const referenceTo = ({ row, saved }: Pick<SavedActor, 'saved'> & { row: ActorName }): Reference => ({
  kind: row.kind,
  id: row.id,
  name: saved.place?.path.at(-1) ?? row.id,
});

export const childrenOf = ({ children, unlisted = [] }: Pick<Saved, 'children' | 'unlisted'>): Child[] => [
  ...Object.values(children),
  ...unlisted,
];

/** The session of a whole tree: of its journal entries, and by default of its prompts. */
export function sessionOf(root: ActorName): string {
  const session = `actor:${keyOf(root)}`;
  return Buffer.byteLength(session) <= limits.nameBytes ? session : `actor:${digestOf(session)}`;
}

export interface Change {
  event: string;
  by?: string | undefined;
  detail?: object;
  payloads?: Record<string, string>;
}

/** The columns that hold its timers. If the wall clock has gone back, no message is left looking later than the next. */
export function timerFields(timers: readonly Message[], now: number): Pick<ActorRow, 'timers' | 'dueAt'> {
  const dated = timers.map((one) => (one.from && (one.sentAt ?? 0) > now ? { ...one, sentAt: now } : one));
  return { timers: JSON.stringify(dated), dueAt: timers[0]?.dueAt ?? null };
}

/** Changes the actor's bookkeeping or its timers, which takes no step of its machine. */
export function amend(
  tx: Transaction,
  actor: SavedActor,
  { saved, timers }: { saved?: Saved; timers?: readonly Message[] },
  { event, by, detail = {}, payloads }: Change,
): ActorRow {
  const encoded = saved && encodeSaved(saved);
  const fields = {
    ...actor.row,
    ...(encoded && { snapshot: encoded.snapshot }),
    ...(timers && timerFields(timers, tx.now)),
  };
  const entry = { event, session: sessionOf(rootOf(actor)), by: by ?? null, detail: JSON.stringify(detail) };
  const row = tx.write(actor.row, fields, entry, payloads);
  if (encoded) return encoded.remember(row);
  known.set(row, known.get(actor.row) ?? check(row));
  return row;
}

/** After all that are due no later, so that messages keep their order. */
export function withTimer(timers: readonly Message[], timer: Message): Message[] {
  return timers.toSpliced(timers.findLastIndex(({ dueAt }) => dueAt <= timer.dueAt) + 1, 0, timer);
}

/** Without the actors that have those ids, and all below them. */
export function withoutThoseBelow(registry: Registry, ids: ReadonlySet<string>): Registry {
  return Object.fromEntries(
    Object.entries(registry).filter(([, { lineage }]) => !lineage.some((id) => ids.has(id))),
  );
}
