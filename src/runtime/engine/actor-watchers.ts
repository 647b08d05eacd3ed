import { coalesce } from '../../base/coalesce.js';
import { isTransient } from '../../base/error.js';
import { actorKey, type Address, type StoredActor } from './actor-kind.js';
import { POLL_MS, type Following, type Poller } from './poller.js';
import type { ActorRow } from './store.js';

/** The tail outlasts its last watcher by this long, since finding its place again takes a server four reads. */
const LINGER_MS = 100;

export interface Watcher<Actor> {
  /** The actor as it now is. States that come and go between two looks are not seen. It must not throw. */
  next(actor: Actor): void;
  /** The store failed, or the runtime closed. Nothing follows. */
  error(error: unknown): void;
}

interface WatchSource {
  /** Decodes `row`, or without one reads the store. */
  read(address: Address, row?: ActorRow): Promise<StoredActor>;
  probe(actor: StoredActor): Promise<unknown>;
}

interface Watched {
  watchers: Set<Watcher<StoredActor>>;
  /** The newest that this process has read or committed. */
  row?: ActorRow;
  /** The `seq` that the next read must include. `Infinity` makes it read the store. */
  neededSeq: number;
  look(): void;
}

/** Shows watchers their actors as they change. They share one tail of the journal, and one look at each actor. */
export class ActorWatchers {
  readonly #poller: Poller;
  readonly #source: WatchSource;
  readonly #watched = new Map<string, Watched>();
  #following: Following | undefined;
  #lingering: NodeJS.Timeout | undefined;

  constructor(poller: Poller, source: WatchSource) {
    this.#poller = poller;
    this.#source = source;
  }

  /** Returns a function that stops it. With `seen`, the first look may lack what another process has just done. */
  watch(address: Address, watcher: Watcher<StoredActor>, seen?: ActorRow): () => void {
    const key = actorKey(address.kind.machine.id, address.id);
    const watched = this.#watched.get(key) ?? this.#begin(address, key);
    watched.watchers.add(watcher);
    this.#following ??= this.#follow();
    clearTimeout(this.#lingering);
    if (seen && this.#following.isLatest(seen)) keepIfNewer(watched, seen);
    // What happened before the watch began is in the store and will ring no bell, so look once.
    else watched.neededSeq = Infinity;
    void this.#following.started.then(() => watched.look());
    return () => this.#remove(key, watcher);
  }

  /** Takes this process's own commit, ahead of its journal entries, which saves reading the rows back. */
  offer(rows: readonly ActorRow[]): void {
    if (this.#watched.size === 0) return;
    for (const row of rows) {
      const watched = this.#watched.get(actorKey(row.kind, row.id));
      if (watched) keepIfNewer(watched, row);
    }
  }

  #begin(address: Address, key: string): Watched {
    const watchers = new Set<Watcher<StoredActor>>();
    const look = async () => {
      // A watcher that joins during the read may already know a later state, so it waits for the next read.
      const present = [...watchers];
      if (present.length === 0) return;
      const { row, neededSeq } = watched;
      watched.neededSeq = 0;
      const actor = await this.#source.read(address, row && row.changedSeq >= neededSeq ? row : undefined);
      keepIfNewer(watched, actor.row);
      for (const watcher of present) if (watchers.has(watcher)) watcher.next(actor);
      if (watchers.size > 0) await this.#source.probe(actor);
    };
    const onError = (error: unknown) => {
      watched.neededSeq = Infinity;
      if (isTransient(error)) setTimeout(() => watched.look(), POLL_MS).unref();
      else this.#fail(key, watchers, error);
    };
    const watched: Watched = { watchers, neededSeq: 0, look: coalesce(look, onError) };
    this.#watched.set(key, watched);
    return watched;
  }

  #follow(): Following {
    return this.#poller.follow(undefined, {
      next: ({ kind, id, seq }) => {
        const watched = this.#watched.get(actorKey(kind, id));
        if (!watched) return;
        watched.neededSeq = Math.max(watched.neededSeq, seq);
        watched.look();
      },
      error: (error) => {
        clearTimeout(this.#lingering);
        this.#following = undefined;
        for (const [key, { watchers }] of Array.from(this.#watched)) this.#fail(key, watchers, error);
      },
    });
  }

  #fail(key: string, watchers: Watched['watchers'], error: unknown): void {
    for (const watcher of watchers) {
      this.#remove(key, watcher);
      watcher.error(error);
    }
  }

  #remove(key: string, watcher: Watcher<StoredActor>): void {
    const watchers = this.#watched.get(key)?.watchers;
    if (!watchers?.delete(watcher) || watchers.size > 0) return;
    this.#watched.delete(key);
    if (this.#watched.size > 0 || !this.#following) return;
    this.#lingering = setTimeout(() => this.#stopFollowing(), LINGER_MS).unref();
  }

  #stopFollowing(): void {
    this.#following?.stop();
    this.#following = undefined;
  }
}

/** A server's answer to a read can overtake its answer to an earlier commit, or fall behind a later one. */
function keepIfNewer(watched: Watched, row: ActorRow): void {
  if (row.changedSeq >= (watched.row?.changedSeq ?? 0)) watched.row = row;
}
