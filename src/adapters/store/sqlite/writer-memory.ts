import type { Changes, StoreReader } from '../../../runtime/engine/store.js';
import { WorkingSet } from '../working-set.js';

/** Transactions in a row. A writer that takes turns with others would fill its memory only to lose it. */
export const ALONE_AFTER = 50;

/** Spares a writer that has the store to itself most of its reads. It is used only under the write lock. */
export class WriterMemory {
  readonly #store: StoreReader;
  readonly #othersCommitted: () => boolean;
  #streak = 0;
  #known: { set: WorkingSet; reader: StoreReader } | undefined;

  constructor(store: StoreReader, othersCommitted: () => boolean) {
    this.#store = store;
    this.#othersCommitted = othersCommitted;
  }

  /** The reads of the transaction that has just taken the lock. */
  async reader(): Promise<StoreReader> {
    if (this.#othersCommitted()) this.forget();
    if (++this.#streak < ALONE_AFTER) return this.#store;
    if (!this.#known) {
      const set = new WorkingSet(await this.#store.journalHead());
      this.#known = { set, reader: readerThrough(set, this.#store) };
    }
    return this.#known.reader;
  }

  /** These have been committed. */
  note({ actors, journal }: Changes): void {
    const set = this.#known?.set;
    set?.advance(journal.at(-1)?.seq ?? set.head, actors);
  }

  forget(): void {
    this.#streak = 0;
    this.#known = undefined;
  }
}

function readerThrough(set: WorkingSet, store: StoreReader): StoreReader {
  return {
    ...store,
    journalHead: async () => set.head,
    getActor: async (kind, id) => set.recall(kind, id) ?? store.getActor(kind, id),
    findActors: (query) => set.find(query, store),
    countActors: (filter) => set.count(filter, store),
  };
}
