import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesce } from '../../base/coalesce.js';
import { HandraiseError, isTransient } from '../../base/error.js';
import type { ActorRow, JournalRow, StoreReader } from './store.js';
import { asStored, UnheardChanges } from './unheard-changes.js';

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
  readonly #unheard: UnheardChanges;
  #observer: TailObserver | undefined;
  #cursor: number | undefined;
  /** The entries at which the last read ended, and this process's own since. `isLatest` needs it to skip none. */
  #given: JournalRow[] = [];
  #isSeeking = true;
  #onStart = () => {};

  /** Without `after`, it begins at the end. */
  constructor(store: StoreReader, after: number | undefined, observer: TailObserver) {
    this.#store = store;
    this.#after = after;
    this.#unheard = new UnheardChanges(store);
    this.#observer = observer;
    this.started = new Promise((resolve) => (this.#onStart = resolve));
    this.tried = this.#seek().then(
      () => this.catchUp(),
      (error: unknown) => this.#onFault(error),
    );
  }

  /** Takes this process's own commit, which saves reading it back unless another came in between. */
  offer(entries: JournalRow[]): void {
    if (this.#cursor === undefined || entries[0]?.seq !== this.#cursor + 1 || this.#unheard.lastSeq > 0) {
      for (const entry of entries.slice(-READ_AGAIN)) this.#unheard.add(entry);
      return this.catchUp();
    }
    this.#given = [...this.#given, ...entries].slice(-MOST_UNCONFIRMED);
    this.#deliver(entries);
  }

  /** Takes a row that this process has read. If the journal turns out to lack its last change, that was undone. */
  expect({ changedSeq, kind, id, state }: ActorRow): void {
    this.#unheard.add({ seq: changedSeq, kind, id, to: state });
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

  /** The poll reads again, so an absent server is waited for however long it takes. */
  #onFault(error: unknown): void {
    if (!isTransient(error)) this.fail(error);
  }

  async #seek(): Promise<void> {
    this.#isSeeking = true;
    const head = await this.#store.journalHead().finally(() => (this.#isSeeking = false));
    this.#cursor = startOf(this.#after, head);
    // Even for a reader that begins further back: a migration renames a row's state, and leaves its entry as it was.
    this.#unheard.pass(head);
  }

  async #readToEnd(): Promise<void> {
    if (this.#observer && this.#cursor === undefined && !this.#isSeeking) await this.#seek();
    while (this.#observer && this.#cursor !== undefined) {
      const [cursor, given, lastUnheard] = [this.#cursor, this.#given, this.#unheard.lastSeq];
      const entries = await this.#store.readJournal((given[0]?.seq ?? cursor) - 1, PAGE_SIZE);
      const last = entries.at(-1);
      // A prune may have taken the last entries, but it never lowers the head.
      const isCutShort = (last?.seq ?? 0) < cursor && (await this.#store.journalHead()) < cursor;
      if (isCutShort || contradicts(entries, given)) throw restored();
      const endsEarly = entries.length < PAGE_SIZE && (last?.seq ?? 0) < lastUnheard;
      if (this.#unheard.lastSeq > 0 && (await this.#unheard.isAnyLost(entries, { endsEarly })))
        throw restored();
      // What the read did not reach stays to be compared: a restored journal may have grown back since.
      const unreached = this.#given.filter(({ seq }) => seq > (last?.seq ?? 0));
      const lastRead = last && last.seq >= cursor ? entries.slice(-READ_AGAIN) : [];
      // If so many were offered during the read that some were dropped, what lies before that gap goes too.
      this.#given = [...lastRead, ...unreached].slice(-MOST_UNCONFIRMED);
      this.#onStart();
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
    this.#unheard.pass(this.#cursor ?? 0);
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

const signatureOf = ({ at, kind, id, event, to, detail }: JournalRow) =>
  asStored([at, kind, id, event, to, detail]);

function restored(): HandraiseError {
  return new HandraiseError(
    'store_restored',
    'The store has gone back to an older state, as after a restore from a backup, so what was being waited for ' +
      'may be gone. Look at what it holds now, and ask again or get a new handle.',
  );
}
