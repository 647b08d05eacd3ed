import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesce } from '../../base/coalesce.js';
import { isTransient } from '../../base/error.js';
import type { JournalRow, StoreReader } from './store.js';

const PAGE_SIZE = 500;

export interface TailObserver {
  next(entry: JournalRow): void;
  /** The store failed, or the runtime closed. Nothing follows. */
  error(error: unknown): void;
}

/** One reader's place in the journal. It gets each entry after its cursor once, in order. */
export class JournalTail {
  /** Resolves once the cursor is fixed: every commit from then on will be seen. */
  readonly started: Promise<void>;
  /** Resolves after the first try to fix the cursor, even if the server was away. */
  readonly tried: Promise<void>;
  /** Reads whatever is new. */
  readonly catchUp = coalesce(
    () => this.#readToEnd(),
    (error) => this.#onFault(error),
  );
  readonly #store: StoreReader;
  #observer: TailObserver | undefined;
  #cursor: number | undefined;
  #isSeeking = true;
  /** There may be entries past the place that is being sought. */
  #isBehind: boolean;
  #onStart = () => {};

  /** Without `after`, it begins at the end. */
  constructor(store: StoreReader, after: number | undefined, observer: TailObserver) {
    this.#store = store;
    this.#observer = observer;
    this.#isBehind = after !== undefined;
    this.started = new Promise((resolve) => (this.#onStart = resolve));
    this.tried = this.#seek(after).then(
      () => (this.#isBehind ? this.catchUp() : undefined),
      (error: unknown) => this.#onFault(error),
    );
  }

  /** Takes this process's own commit, which saves reading it back unless another came in between. */
  offer(entries: JournalRow[]): void {
    if (this.#cursor !== undefined && entries[0]?.seq === this.#cursor + 1) this.#deliver(entries);
    else this.catchUp();
  }

  stop(): void {
    this.#observer = undefined;
  }

  fail(error: unknown): void {
    const observer = this.#observer;
    this.stop();
    observer?.error(error);
  }

  /** The poll reads again, so an absent server is waited for however long it takes. */
  #onFault(error: unknown): void {
    if (!isTransient(error)) this.fail(error);
  }

  async #seek(after?: number): Promise<void> {
    this.#isSeeking = true;
    this.#cursor = await Promise.resolve(after ?? this.#store.journalHead()).finally(
      () => (this.#isSeeking = false),
    );
    this.#onStart();
  }

  async #readToEnd(): Promise<void> {
    this.#isBehind = true;
    if (this.#observer && this.#cursor === undefined && !this.#isSeeking) await this.#seek();
    while (this.#observer && this.#cursor !== undefined) {
      const entries = await this.#store.readJournal(this.#cursor, PAGE_SIZE);
      this.#deliver(entries);
      if (entries.length < PAGE_SIZE) return;
      // A long history must not hold up the event loop.
      await nextTurn();
    }
  }

  #deliver(entries: JournalRow[]): void {
    for (const entry of entries) {
      if (entry.seq <= (this.#cursor ?? Infinity)) continue;
      this.#cursor = entry.seq;
      this.#observer?.next(entry);
    }
  }
}
