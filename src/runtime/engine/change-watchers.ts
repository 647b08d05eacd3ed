import { actorKey } from './actor-kind.js';
import type { Following, Lookout } from './lookout.js';

export interface ChangeWatcher {
  /** The actor may differ from what the watcher last read. */
  check(): void;
  error(error: unknown): void;
}

/** Tells watchers of changes to single actors. They share one tail, so ten thousand cost no more to wake. */
export class ChangeWatchers {
  readonly #lookout: Lookout;
  readonly #watchers = new Map<string, Set<ChangeWatcher>>();
  #following: Following | undefined;

  constructor(lookout: Lookout) {
    this.#lookout = lookout;
  }

  /** Returns the way to stop. */
  watch(kind: string, id: string, watcher: ChangeWatcher): () => void {
    const key = actorKey(kind, id);
    const peers = this.#watchers.get(key) ?? new Set();
    this.#watchers.set(key, peers.add(watcher));
    this.#following ??= this.#follow();
    // What happened before the watch began is in the store and will ring no bell, so look once.
    void this.#following.started.then(() => peers.has(watcher) && watcher.check());

    return () => {
      if (!peers.delete(watcher) || peers.size > 0) return;
      this.#watchers.delete(key);
      if (this.#watchers.size > 0) return;
      this.#following?.stop();
      this.#following = undefined;
    };
  }

  #follow(): Following {
    return this.#lookout.follow(undefined, {
      next: ({ kind, id }) => {
        for (const watcher of this.#watchers.get(actorKey(kind, id)) ?? []) watcher.check();
      },
      error: (error) => {
        const watchers = [...this.#watchers.values()].flatMap((peers) => [...peers]);
        for (const peers of this.#watchers.values()) peers.clear();
        this.#watchers.clear();
        this.#following = undefined;
        for (const watcher of watchers) watcher.error(error);
      },
    });
  }
}
