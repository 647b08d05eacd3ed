import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesce } from '../../base/coalesce.js';
import { HandraiseError, isTransient } from '../../base/error.js';
import type { ActorRow, JournalRow, StoreReader } from './store.js';

const PAGE_SIZE = 500;
/** How many of this process's own latest entries a read compares with the journal. */
const MOST_UNCONFIRMED = 100;
/** One is too few: a restored store fires the same timers again, and only the ids of what they make differ. */
const READ_AGAIN = 8;

export interface TailObserver {
  next(entry: JournalRow): void;
  /** The store failed or was restored, or the runtime closed. Nothing follows. */
  error(error: unknown): void;
}

/**
 * One reader's place in the journal. It gets each entry after its cursor once, in order. A restored journal uses
 * its numbers again, so each read begins a little before the cursor, and must find there what the reader was given.
 * The reader may also act on a change before the tail has come to it, so the tail must find those too.
 */
export class JournalTail {
  /** Resolves after the first read: every commit from then on will be seen, and so will a restore. */
  readonly started: Promise<void>;
  /** Resolves after the first try to fix the cursor, even if the server was away. */
  readonly tried: Promise<void>;
  /** Reads whatever is new. */
  readonly catchUp = coalesce(
    () => this.#readToEnd(),
    (error) => this.#onFault(error),
  );
  readonly #store: StoreReader;
  readonly #after: number | undefined;
  #observer: TailObserver | undefined;
  #cursor: number | undefined;
  /** The entries at which the last read ended, and this process's own since. `isLatest` needs it to skip none. */
  #given: JournalRow[] = [];
  /** By `seq`, how the signature begins of each change past the cursor that this process has made or read. */
  readonly #expected = new Map<number, string>();
  #lastExpected = 0;
  #isSeeking = true;
  #onStart = () => {};

  /** Without `after`, it begins at the end. */
  constructor(store: StoreReader, after: number | undefined, observer: TailObserver) {
    this.#store = store;
    this.#after = after;
    this.#observer = observer;
    this.started = new Promise((resolve) => (this.#onStart = resolve));
    this.tried = this.#seek().then(
      () => this.catchUp(),
      (error: unknown) => this.#onFault(error),
    );
  }

  /** Takes this process's own commit, which saves reading it back unless another came in between. */
  offer(entries: JournalRow[]): void {
    if (this.#cursor === undefined || entries[0]?.seq !== this.#cursor + 1) {
      for (const entry of entries.slice(-READ_AGAIN)) this.#expect(entry.seq, () => signatureOf(entry));
      return this.catchUp();
    }
    this.#given = [...this.#given, ...entries].slice(-MOST_UNCONFIRMED);
    this.#deliver(entries);
  }

  /** Takes a row that this process has read. If the journal turns out to lack its last change, that was undone. */
  expect(row: ActorRow): void {
    this.#expect(row.changedSeq, () => asStored([row.kind, row.id, '']));
  }

  /** Whether it has given the entry of the row's last change, and none about that actor since. It may not know. */
  isLatest({ kind, id, changedSeq }: ActorRow): boolean {
    return this.#given.findLast((entry) => entry.id === id && entry.kind === kind)?.seq === changedSeq;
  }

  stop(): void {
    this.#observer = undefined;
  }

  fail(error: unknown): void {
    const observer = this.#observer;
    this.stop();
    observer?.error(error);
  }

  #expect(seq: number, beginning: () => string): void {
    if (seq <= (this.#cursor ?? 0) || this.#expected.has(seq)) return;
    this.#expected.set(seq, beginning());
    this.#lastExpected = Math.max(this.#lastExpected, seq);
  }

  /** The poll reads again, so an absent server is waited for however long it takes. */
  #onFault(error: unknown): void {
    if (!isTransient(error)) this.fail(error);
  }

  async #seek(): Promise<void> {
    this.#isSeeking = true;
    const head = await this.#store.journalHead().finally(() => (this.#isSeeking = false));
    this.#cursor = startOf(this.#after, head);
  }

  async #readToEnd(): Promise<void> {
    if (this.#observer && this.#cursor === undefined && !this.#isSeeking) await this.#seek();
    while (this.#observer && this.#cursor !== undefined) {
      const [cursor, given] = [this.#cursor, this.#given];
      const knownHead = Math.max(cursor, this.#lastExpected);
      const entries = await this.#store.readJournal((given[0]?.seq ?? cursor) - 1, PAGE_SIZE);
      const last = entries.at(-1);
      // A prune may have taken the last entries, but it never lowers the head.
      const isCutShort = (last?.seq ?? 0) < knownHead && (await this.#store.journalHead()) < knownHead;
      if (isCutShort || contradicts(entries, given)) throw restored();
      // What the read did not reach stays to be compared: a restored journal may have grown back since.
      const unreached = this.#given.filter(({ seq }) => seq > (last?.seq ?? 0));
      const lastRead = last && last.seq >= cursor ? entries.slice(-READ_AGAIN) : [];
      // If so many were offered during the read that some were dropped, what lies before that gap goes too.
      this.#given = [...lastRead, ...unreached].slice(-MOST_UNCONFIRMED);
      this.#onStart();
      this.#deliver(entries);
      for (const seq of this.#expected.keys()) if (seq <= this.#cursor) this.#expected.delete(seq);
      if (entries.length < PAGE_SIZE) return;
      // A long history must not hold up the event loop.
      await nextTurn();
    }
  }

  #deliver(entries: JournalRow[]): void {
    for (const entry of entries) {
      if (entry.seq <= (this.#cursor ?? Infinity)) continue;
      const beginning = this.#expected.get(entry.seq);
      if (beginning && !signatureOf(entry).startsWith(beginning)) return this.fail(restored());
      this.#cursor = entry.seq;
      this.#observer?.next(entry);
    }
  }
}

/** Where a reader begins: after that `seq`, or by default at the head. */
export function startOf(after: number | undefined, head: number): number {
  if (after === undefined || after <= head) return after ?? head;
  throw new HandraiseError(
    'invalid_argument',
    `The journal ends at ${head}, so the cursor ${after} is from another store, or from before this one was ` +
      'restored. Read the state afresh, and start again without it.',
  );
}

function contradicts(entries: JournalRow[], given: JournalRow[]): boolean {
  const bySeq = new Map(given.map((entry) => [entry.seq, entry]));
  return entries.some((entry) => {
    const earlier = bySeq.get(entry.seq);
    return earlier !== undefined && signatureOf(earlier) !== signatureOf(entry);
  });
}

const signatureOf = ({ kind, id, at, event, to, detail }: JournalRow) =>
  asStored([kind, id, at, event, to, detail]);

/** A store gives back only well-formed text as it was written. */
const asStored = (fields: unknown[]) => fields.join().toWellFormed().replaceAll('\uFFFD', '');

function restored(): HandraiseError {
  return new HandraiseError(
    'store_restored',
    'The store has gone back to an older state, as after a restore from a backup, so what was being waited for ' +
      'may be gone. Look at what it holds now, and ask or subscribe again.',
  );
}
