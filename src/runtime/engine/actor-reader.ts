import type { AnyStateMachine } from 'xstate';
import { hasCode } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { damagedActor, type ActorCodec } from './actor-codec.js';
import type { ActorKind, StoredActor } from './actor-kind.js';
import { actorPages } from './pages.js';
import type { ActorCount, ActorFilter, ActorName, ActorQuery, ActorRow, Line, StoreReader } from './store.js';

const PAGE_SIZE = 500;

export type RowSource = Pick<
  StoreReader,
  'getActor' | 'findActors' | 'countActors' | 'firstInLine' | 'getPayload'
>;

export interface ReaderContext {
  codec: ActorCodec;
  warn(warning: Error): void;
}

type Filter = Omit<ActorFilter, 'kind'>;

/** Reads actors, from the store or from a transaction's view of it. */
export class ActorReader {
  readonly #rows: RowSource;
  readonly #context: ReaderContext;

  constructor(rows: RowSource, context: ReaderContext) {
    this.#rows = rows;
    this.#context = context;
  }

  /** Throws `actor_damaged`. */
  async get<M extends AnyStateMachine>(kind: ActorKind<M>, id: string): Promise<StoredActor<M> | undefined> {
    const row = await this.#rows.getActor(kind.machine.id, id);
    return row && this.decode(kind, row);
  }

  /** Throws `actor_damaged`: passing over a damaged call would let it run a second time. */
  async newestWithKey<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    key: string,
  ): Promise<StoredActor<M> | undefined> {
    const [row] = await this.#rows.findActors({
      kind: kind.machine.id,
      keys: [key],
      newestFirst: true,
      limit: 1,
    });
    return row && this.decode(kind, row);
  }

  /** Oldest first. A damaged actor is reported and left out. */
  find<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    filter: Filter,
    limit = Infinity,
  ): Promise<StoredActor<M>[]> {
    return this.view(kind, filter, async (actor) => actor, limit);
  }

  /** As `find`, with a view of each actor. A view that throws `actor_damaged` leaves its actor out too. */
  async view<M extends AnyStateMachine, V>(
    kind: ActorKind<M>,
    filter: Filter & Pick<ActorQuery, 'newestFirst'>,
    viewOf: (actor: StoredActor<M>) => Promise<V>,
    limit = Infinity,
  ): Promise<V[]> {
    const views: V[] = [];
    const { createdAfter: start, ...conditions } = filter;
    let createdAfter = start;
    // The store pages only forwards, so the newest come in one read.
    const mostRows = filter.newestFirst ? Number.MAX_SAFE_INTEGER : PAGE_SIZE;
    while (views.length < limit) {
      const pageSize = Math.min(mostRows, limit - views.length);
      const rows = await this.#rows.findActors({
        kind: kind.machine.id,
        createdAfter,
        limit: pageSize,
        ...conditions,
      });
      // Side by side, so that a server gets a page's reads in one round trip.
      const page = rows.map(async (row) => viewOf(await this.decode(kind, row)));
      for (const view of await Promise.allSettled(page)) {
        if (view.status === 'fulfilled') views.push(view.value);
        else this.skipIfDamaged(view.reason);
      }
      if (rows.length < pageSize || filter.newestFirst) break;
      createdAfter = rows.at(-1)?.createdSeq;
    }
    return views;
  }

  /** The first in the line that is not damaged. */
  async firstInLine<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    { group, lane }: Omit<Line, 'kind'>,
  ): Promise<StoredActor<M> | undefined> {
    for (let limit = 1; ; limit++) {
      const row = (await this.#rows.firstInLine({ kind: kind.machine.id, group, lane }, limit))[limit - 1];
      try {
        return row && (await this.decode(kind, row));
      } catch (error) {
        this.skipIfDamaged(error);
      }
    }
  }

  /** Throws `actor_damaged`. An actor with a paged list may come as it was a moment after the row. */
  decode<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    row: ActorRow,
  ): StoredActor<M> | Promise<StoredActor<M>> {
    const { codec } = this.#context;
    if (kind.pagedList === undefined) return codec.decode(kind, row);
    return codec.decodeWithPages(kind, kind.pagedList, row, this.#rows).catch(async (error: unknown) => {
      // Outside a transaction, a commit may come between the row and its pages.
      const latest = hasCode(error, 'actor_damaged') && (await this.row(row));
      if (!latest || latest.changedSeq === row.changedSeq) throw error;
      return this.decode(kind, latest);
    });
  }

  /** As it is stored, for a caller that need not have its chart. */
  row({ kind, id }: ActorName): Promise<ActorRow | undefined> {
    return this.#rows.getActor(kind, id);
  }

  rows(query: ActorQuery): Promise<ActorRow[]> {
    return this.#rows.findActors(query);
  }

  /** Every match, as it is stored, a page at a time. */
  pages(filter: ActorFilter): AsyncGenerator<ActorRow[]> {
    return actorPages(this.#rows, filter);
  }

  count(kind: ActorKind, filter: Omit<ActorCount, 'kind'>): Promise<number> {
    return this.#rows.countActors({ kind: kind.machine.id, ...filter });
  }

  payload({ row }: { row: ActorName }, name: string): Promise<string | undefined> {
    return this.#rows.getPayload(row.kind, row.id, name);
  }

  /** The value of a payload that is JSON. `T` is what was stored. Throws `actor_damaged`. */
  async json<T>(actor: StoredActor, name: string): Promise<T | undefined> {
    const text = await this.payload(actor, name);
    try {
      return fromJsonText<T | undefined>(text);
    } catch {
      throw damagedActor(actor.row, `its ${name} is not JSON`);
    }
  }

  /** Reports a damaged actor, so that the caller can go on without it. Any other error is thrown again. */
  skipIfDamaged(error: unknown): undefined {
    if (!hasCode(error, 'actor_damaged')) throw error;
    this.#context.warn(error);
  }
}
