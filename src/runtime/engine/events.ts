import { filter as only, map, Observable } from 'rxjs';
import * as z from 'zod';
import { inThisContext } from '../../base/async-context.js';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError, hasCode } from '../../base/error.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import { fromJsonText } from '../../base/json-text.js';
import { isWithin, topStateOf } from './actor-kind.js';
import type { Engine } from './engine.js';
import type { JournalRow } from './store.js';

/** One entry of the journal: an event that changed an actor, or that it refused. */
export interface JournalEvent {
  /** Rises in commit order and is never reused, so it serves as a cursor. */
  seq: number;
  at: IsoTime;
  kind: string;
  id: string;
  session?: string;
  event: string;
  from: string;
  to: string;
  /** A person's name, or `rule`, `grant`, `session` or `clock`. */
  by?: string;
  /** The way by which a person's answer came, such as `cli` or `slack`. */
  via?: string;
  /** What it takes to approve a prompt, where the event has changed that, as in `2 from finance or leads`. */
  approvers?: string;
  /** The person on whose behalf the request was made. */
  requester?: string;
  /** What the sender was told, such as `recorded` or `conflict`. */
  receipt?: string;
  reason?: string;
  title?: string;
  tool?: string;
  /** SHA-256 of the input concerned, as JSON with sorted keys, in base64url. */
  inputDigest?: string;
  /** A conch's turn, and the session that holds it after the event. */
  turn?: number;
  holder?: string;
  /** The ticket whose turn has just come. */
  granted?: string;
  /** Whom an operator gave the next turn to. */
  waiter?: string;
  /** A task's. */
  board?: string;
  /** The id of the task that a job works on. */
  task?: string;
  /** Why a job is ending, such as `exited` or `timedOut`. */
  cause?: string;
  /** What a job said of its progress. */
  progress?: string;
  /** The fields of an event of a user's actor, besides its type. A reference in it is `{ kind, id }`. */
  payload?: Record<string, unknown>;
  /** Its size, if that is more than the 16 KiB that the journal keeps. */
  payloadBytes?: number;
  /** The actor that sent it. */
  sender?: { kind: string; id: string };
  /** On the first entry of a child or an activity, whose `title` is the name of its logic. */
  parent?: { kind: string; id: string };
  /** The type of the message that was left, put off or dropped, where `event` begins with `handraise.`. */
  waiting?: string;
}

export interface EventFilter {
  /** Starts after this `seq`; 0 is the beginning. By default a live stream starts now. */
  after?: number;
  kind?: string;
  session?: string;
  id?: string;
  /** Only the entries with which an actor came into this state from another, or into one of these. */
  entered?: string | readonly string[];
  /** `false` reads the history so far, and completes. */
  live?: boolean;
}

/** @internal */
export const eventFilter = z.strictObject({
  after: z.int().nonnegative().optional(),
  kind: nameArgument.optional(),
  session: nameArgument.optional(),
  id: nameArgument.optional(),
  entered: z
    .union([nameArgument, z.array(nameArgument).min(1)], 'must be a state, or a list of states')
    .optional(),
  live: z.boolean().default(true),
});

/** @internal */
export function journalEvents(engine: Engine, filter: EventFilter): Observable<JournalEvent> {
  const checked = parseArgument(eventFilter, filter, 'filter');
  const { kind, id, live, after = live ? undefined : 0 } = checked;
  const isOfOne = kind !== undefined && id !== undefined;
  const past = () => (isOfOne ? engine.history({ kind, id }, after ?? 0) : engine.journal(after ?? 0));
  return (live ? journalRows(engine, after) : replay(past)).pipe(
    only(matcherOf(checked, engine)),
    map((row) => toEvent(row, engine)),
  );
}

/** @internal */
export function matcherOf({ kind, session, id, entered: named }: EventFilter, engine: Engine) {
  const entered = typeof named === 'string' ? [named] : named;
  const states = Object.keys(engine.builtInKind(kind)?.machine.states ?? {});
  const stranger = states.length > 0 && entered?.find((state) => !states.includes(state));
  if (stranger)
    throw new HandraiseError(
      'invalid_argument',
      `filter.entered names "${stranger}", which no ${kind} can enter. Its states are: ${states.join(', ')}.`,
    );
  const hasEntered = (row: JournalRow, state: string) => {
    const isIn = (path: string) => isWithin(shownState(row, path, engine), state);
    // A user's actor begins in its first state, where a built-in one comes from `new`.
    return isIn(row.to) && (!isIn(row.from) || row.event === 'xstate.init');
  };
  return (row: JournalRow): boolean =>
    row.kind === (kind ?? row.kind) &&
    row.session === (session ?? row.session) &&
    row.id === (id ?? row.id) &&
    (entered?.some((state) => hasEntered(row, state)) ?? true);
}

/** The inner states of the built-in charts are free to change. */
const shownState = ({ kind }: Pick<JournalRow, 'kind'>, path: string, engine: Engine) =>
  engine.isBuiltIn(kind) ? topStateOf(path) : path;

function replay(read: () => AsyncIterable<JournalRow>): Observable<JournalRow> {
  return new Observable((subscriber) => {
    const pass = async () => {
      for await (const row of read()) {
        if (subscriber.closed) return;
        subscriber.next(row);
      }
      subscriber.complete();
    };
    pass().catch((error: unknown) => subscriber.error(error));
  });
}

/** @internal Each entry after that `seq`, or from now on. It completes when the runtime closes. */
export function journalRows(engine: Engine, after?: number): Observable<JournalRow> {
  return new Observable((subscriber) =>
    engine.follow(after, {
      // Otherwise a listener would inherit the deadline of whichever caller happened to cause the event.
      next: inThisContext((row: JournalRow) => subscriber.next(row)),
      error: (error) => (hasCode(error, 'closed') ? subscriber.complete() : subscriber.error(error)),
    }),
  );
}

/** @internal */
export function toEvent({ detail, ...row }: JournalRow, engine: Engine): JournalEvent {
  return {
    ...row,
    at: isoTime(row.at),
    session: row.session ?? undefined,
    from: shownState(row, row.from, engine),
    to: shownState(row, row.to, engine),
    by: row.by ?? undefined,
    ...detailOf(row.seq, detail, engine),
  };
}

function detailOf(seq: number, detail: string, engine: Engine): Partial<JournalEvent> {
  try {
    return fromJsonText(detail);
  } catch (cause) {
    engine.warn(new Error(`Journal entry ${seq} is damaged, and is given without its details.`, { cause }));
    return {};
  }
}
