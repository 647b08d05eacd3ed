import type { AnyStateMachine, StateValue } from 'xstate';
import * as z from 'zod';
import { describeIssues } from '../../base/arguments.js';
import { HandraiseError, toError } from '../../base/error.js';
import { isOfKind, type ActorKind, type Address, type StoredActor, type Timer } from './actor-kind.js';
import {
  isReference,
  joinPages,
  listIn,
  paginate,
  parsePage,
  payloadNameOf,
  withList,
  type Page,
} from './paged-list.js';
import { RecentRows } from './recent-rows.js';
import { persist, restore, type ActorState, type PersistedSnapshot } from './step.js';
import type { ActorName, ActorRow, StoreReader } from './store.js';

const stateValue: z.ZodType<StateValue> = z.union([
  z.string(),
  z.record(
    z.string(),
    z.lazy(() => stateValue),
  ),
]);

const persistedSnapshot = z.looseObject({
  status: z.enum(['active', 'done', 'error', 'stopped']),
  value: stateValue,
  context: z.unknown(),
  children: z.looseObject({}),
  watchers: z.array(z.object({ kind: z.string(), id: z.string() })).optional(),
});

const storedTimers = z.array(
  z.looseObject({ id: z.string(), dueAt: z.number(), event: z.looseObject({ type: z.string() }) }),
);

/** Turns actors into rows and back. */
export class ActorCodec {
  readonly recent = new RecentRows();
  /** The pages that each row refers to. */
  readonly #pages = new WeakMap<ActorRow, readonly Page[]>();

  /** `row` is the one that the step was taken from. `pageTexts` are payloads, to be written with the new one. */
  encode<M extends AnyStateMachine>(
    { kind, id, row: oldRow, watchers }: Address<M> & Partial<Pick<StoredActor, 'row' | 'watchers'>>,
    step: ActorState,
    { createdSeq, changedSeq }: Pick<ActorRow, 'createdSeq' | 'changedSeq'>,
  ): { actor: StoredActor<M>; pageTexts?: Record<string, string> } {
    const { pagedList: field } = kind;
    const context: unknown = step.snapshot.context;
    const paged =
      field === undefined ? undefined : paginate(field, listIn(context, field), this.#pagesOf(oldRow));
    const persisted = persist(step.snapshot);
    if (field && paged) Object.assign(persisted, { context: withList(context, field, paged.entries) });
    if (watchers) Object.assign(persisted, { watchers });
    const row: ActorRow = {
      kind: kind.machine.id,
      id,
      createdSeq,
      changedSeq,
      version: kind.version,
      snapshot: JSON.stringify(persisted),
      timers: JSON.stringify(step.timers),
      dueAt: step.timers[0]?.dueAt ?? null,
      state: statePath(step.snapshot),
      session: null,
      key: null,
      group: null,
      rank: null,
      lane: null,
    };
    const actor = this.#remember(kind, row, step, watchers);
    const index = kind.index(actor.snapshot);
    const { session = null, key = null, group = null, rank = null, lane = null } = index;
    Object.assign(row, { session, key, group, rank, lane });
    if (index.audience) row.audience = index.audience;
    if (paged) this.#pages.set(row, paged.pages);
    return { actor, pageTexts: paged?.texts };
  }

  /** As `decode`, for a kind with a paged list. It reads the pages that this process has not yet seen. */
  async decodeWithPages<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    field: string,
    row: ActorRow,
    store: Pick<StoreReader, 'getPayload'>,
  ): Promise<StoredActor<M>> {
    if (this.#pages.has(row) || this.recent.decoded(row)) return this.decode(kind, row);
    const seen = new Map(this.#pagesOf(this.recent.lastSeen(row)).map((page) => [page.reference, page]));
    const { context } = orDamaged(row, () => parseRow(row).persisted);
    const readPage = async (reference: string) => {
      const text = await store.getPayload(row.kind, row.id, payloadNameOf(reference));
      return orDamaged(row, () => {
        const page = parsePage(reference, text);
        kind.checkContext(withList(context, field, page.items));
        return page;
      });
    };
    const references = orDamaged(row, () => listIn(context, field)).filter(isReference);
    this.#pages.set(row, await Promise.all(references.map(async (one) => seen.get(one) ?? readPage(one))));
    return this.decode(kind, row);
  }

  /** Throws `actor_damaged`. A row that has pages must be one that this codec has made, or read the pages of. */
  decode<M extends AnyStateMachine>(kind: ActorKind<M>, row: ActorRow): StoredActor<M> {
    const known = this.recent.decoded(row);
    if (known && isOfKind(known, kind)) return known;
    return orDamaged(row, () => {
      if (row.version !== kind.version) {
        throw new Error(
          `it was written by version ${row.version} of its chart, and this is version ${kind.version}`,
        );
      }
      const { persisted, timers } = parseRow(row);
      persisted.context = this.#checkedContext(kind, row, persisted.context);
      const snapshot = restore(kind.machine, persisted);
      if (statePath(snapshot) !== row.state)
        throw new Error(`it is listed as "${row.state}", and its snapshot disagrees`);
      return this.#remember(kind, row, { snapshot, timers }, persisted.watchers);
    });
  }

  /** With its list whole. The pages were checked as they were read. */
  #checkedContext(kind: ActorKind, row: ActorRow, context: unknown): unknown {
    const { pagedList: field } = kind;
    if (field === undefined) {
      kind.checkContext(context);
      return context;
    }
    const entries = listIn(context, field);
    const unpaged = entries.filter((entry) => !isReference(entry));
    kind.checkContext(withList(context, field, unpaged));
    return withList(context, field, joinPages(entries, this.#pagesOf(row)));
  }

  #pagesOf(row: ActorRow | undefined): readonly Page[] {
    return (row && this.#pages.get(row)) ?? [];
  }

  #remember<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    row: ActorRow,
    { snapshot, timers }: ActorState,
    watchers: StoredActor['watchers'],
  ): StoredActor<M> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- both callers got the snapshot from this kind's machine
    const actor = { kind, id: row.id, snapshot, timers, row, watchers } as StoredActor<M>;
    this.recent.keepDecoded(actor);
    return actor;
  }
}

function orDamaged<T>(row: ActorRow, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw damagedActor(row, cause);
  }
}

/** What the row's text says, whichever chart it is for. Each call gives a fresh copy. */
export function parseRow(row: ActorRow): {
  persisted: PersistedSnapshot & Pick<StoredActor, 'watchers'>;
  timers: Timer[];
} {
  const timers = storedTimers.parse(JSON.parse(row.timers));
  if ((timers[0]?.dueAt ?? null) !== row.dueAt) throw new Error('its timers do not match its due time');
  return { persisted: persistedSnapshot.parse(JSON.parse(row.snapshot)), timers };
}

export function damagedActor(
  { kind, id, state }: ActorName & { state?: string },
  cause: unknown,
  advice = 'If another version of handraise wrote it, use that version.',
): HandraiseError {
  const why = cause instanceof z.ZodError ? describeIssues(cause, 'snapshot') : toError(cause).message;
  const data = state === undefined ? 'Its data' : `Its data, saved in state "${state}",`;
  return new HandraiseError(
    'actor_damaged',
    `Cannot use ${kind} ${id}: ${why.replace(/\.$/, '')}. ${data} is untouched, and everything else goes on ` +
      `without it. ${advice}`,
    { cause },
  );
}

/** For an actor that was seen in the store, and is there no longer. */
export function removed(kind: string, id: string): HandraiseError {
  return new HandraiseError(
    'actor_damaged',
    `Cannot use ${kind} ${id}: it has been removed from the store, as by a prune or a restore.`,
  );
}

export function vanished(kind: ActorKind | string, id: string): never {
  throw removed(typeof kind === 'string' ? kind : kind.machine.id, id);
}

/** Such as `running.leased`. The paths of parallel states are joined with commas. */
export function statePath({ value }: { value: StateValue }): string {
  return typeof value === 'string' ? value : leafPaths(value).join(', ');
}

function leafPaths(value: StateValue = {}): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value).flatMap(([name, inner]) => {
    const paths = leafPaths(inner);
    return paths.length === 0 ? name : paths.map((path) => `${name}.${path}`);
  });
}
