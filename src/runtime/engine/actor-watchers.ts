import { isPassingFault } from '../error.js';
import { actorKey, type Address, type StoredActor } from './actor-kind.js';
import { coalesce } from './coalesce.js';
import { POLL_MS, type Following, type Lookout } from './lookout.js';

export interface Watcher<Actor> {
  /** The actor as it now is. States that come and go between two looks are not seen. It must not throw. */
  next(actor: Actor): void;
  /** The store failed, or the runtime closed. Nothing follows. */
  error(error: unknown): void;
}

interface Sight {
  read(address: Address): Promise<StoredActor>;
  probe(actor: StoredActor): Promise<unknown>;
}

interface Watched {
  watchers: Set<Watcher<StoredActor>>;
  look(): void;
}

/** Shows watchers their actors as they change. They share one tail of the journal, and one look at each actor. */
export class ActorWatchers {
  readonly #lookout: Lookout;
  readonly #sight: Sight;
  readonly #watched = new Map<string, Watched>();
  #following: Following | undefined;

  constructor(lookout: Lookout, sight: Sight) {
    this.#lookout = lookout;
    this.#sight = sight;
  }

  /** Returns the way to stop. */
  watch(address: Address, watcher: Watcher<StoredActor>): () => void {
    const key = actorKey(address.kind.machine.id, address.id);
    const watched = this.#watched.get(key) ?? this.#begin(address, key);
    watched.watchers.add(watcher);
    this.#following ??= this.#follow();
    // What happened before the watch began is in the store and will ring no bell, so look once.
    void this.#following.started.then(() => watched.look());
    return () => this.#remove(key, watcher);
  }

  #begin(address: Address, key: string): Watched {
    const watchers = new Set<Watcher<StoredActor>>();
    const look = async () => {
      // One that joins during the read may already know of a later state. It gets the next look.
      const present = [...watchers];
      if (present.length === 0) return;
      const actor = await this.#sight.read(address);
      for (const watcher of present) if (watchers.has(watcher)) watcher.next(actor);
      if (watchers.size > 0) await this.#sight.probe(actor);
    };
    const onError = (error: unknown) => {
      if (isPassingFault(error)) setTimeout(() => watched.look(), POLL_MS).unref();
      else this.#fail(key, watchers, error);
    };
    const watched: Watched = { watchers, look: coalesce(look, onError) };
    this.#watched.set(key, watched);
    return watched;
  }

  #follow(): Following {
    return this.#lookout.follow(undefined, {
      next: ({ kind, id }) => this.#watched.get(actorKey(kind, id))?.look(),
      error: (error) => {
        for (const [key, { watchers }] of this.#watched) this.#fail(key, watchers, error);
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
    if (this.#watched.size > 0) return;
    this.#following?.stop();
    this.#following = undefined;
  }
}
