import type { ActorRow, Changes, TimerRow } from '../../../runtime/engine/store.js';
import { storeReplaced } from '../faults.js';
import type { Address } from './address.js';
import type { ServerClock } from './connection.js';
import { pg } from './driver.js';
import { TIMERS_WITH_LOCK } from './transaction-reader.js';
import { checkFormat } from './format.js';
import { FORMAT } from './schema.js';
import { fromStored } from './text.js';
import { WorkingSet } from './working-set.js';

/** A writer that has fallen further behind than this many entries starts its working set afresh. */
const MOST_NEWS = 1000;
/** A writer that has heard nothing for longer asks first. That also finds a dead link before a commit is at stake. */
const RECENT_MS = 250;

interface News {
  head: number;
  /** The rows that have changed since the head that was known, if there are any and not too many. */
  news: ActorRow[] | null;
  timers: TimerRow[];
  now: number;
}

/** What `take_lock` says. */
interface Lock extends News {
  format: number;
  removals: number;
}

/** What `write_unless_changed` says. Its head and news are from before its own write, and the rest from after. */
export interface Verdict extends News {
  hasConflict: boolean;
  newestStamp: number | null;
}

/** Which store and which history the lock was taken on. A restore changes them, and need not end the session. */
interface Lineage {
  id: string;
  /** Those of the entry at the head that was known, and of the newest. */
  knownStamp: number | null;
  newestStamp: number | null;
}

/** What a writer knows of the store. Each request says how far that goes, and its reply brings it up to date. */
export class KnownState {
  readonly #context: { address: Address; clock: ServerClock; storeId(): string };
  #rows: WorkingSet | undefined;
  #timers: TimerRow[] = [];
  #removals = 0;
  /** Of the entry at the working set's head. */
  #stamp: number | null = null;
  #heardAt = -Infinity;

  constructor(context: { address: Address; clock: ServerClock; storeId(): string }) {
    this.#context = context;
  }

  get hasRows(): boolean {
    return this.#rows !== undefined;
  }

  /** Whether a transaction can begin on it without asking the server. */
  get isRecent(): boolean {
    return this.hasRows && performance.now() - this.#heardAt < RECENT_MS;
  }

  forget(): void {
    this.#rows = undefined;
  }

  /** For one transaction. It may read in rows that are newer than the head, so the next needs a reply first. */
  use(): { rows: WorkingSet; timers: TimerRow[]; removals: number } {
    this.#heardAt = -Infinity;
    return { rows: this.#rows ?? new WorkingSet(0), timers: this.#timers, removals: this.#removals };
  }

  get lockSql(): string {
    const { schema } = this.#context.address;
    const head = this.#rows?.head;
    const stamp = `SELECT stamp FROM "${schema}".journal`;
    return `SELECT "${schema}".take_lock(${head ?? 'NULL'}, ${MOST_NEWS}, ${TIMERS_WITH_LOCK}) AS lock;
      SELECT id, (${stamp} WHERE seq = ${head ?? 0}) AS "knownStamp",
      (${stamp} ORDER BY seq DESC LIMIT 1) AS "newestStamp" FROM "${schema}".store`;
  }

  /** Takes the reply to `lockSql`. */
  takeLock(reply: ({ lock?: Lock } & Partial<Lineage>)[]): void {
    const { address } = this.#context;
    const lock = reply.findLast((row) => row.lock)?.lock;
    if (!lock) throw new Error('the server gave no lock');
    checkFormat(lock.format, address);
    const { id, knownStamp, newestStamp = null } = reply.at(-1) ?? {};
    if (id !== this.#context.storeId() || lock.format < FORMAT)
      throw storeReplaced(
        address.label,
        'another store, or an earlier format of it, has been put in its schema',
      );
    const hasAllNews = lock.news !== null || lock.head === this.#rows?.head;
    if (knownStamp !== this.#stamp || lock.removals !== this.#removals || !hasAllNews) this.forget();
    this.#removals = lock.removals;
    this.#takeNews(lock, newestStamp);
  }

  /** The call of an optimistic commit. `rest` is the changes and the reads. */
  writeUnlessChanged(terms: { deadline: number; dueBy: number | null; stamp: number }, rest: string): string {
    const known = [
      pg.escapeLiteral(this.#context.storeId()),
      FORMAT,
      this.#removals,
      this.#rows?.head,
      this.#stamp,
    ];
    const given = [...known, terms.deadline, terms.dueBy, MOST_NEWS, TIMERS_WITH_LOCK, terms.stamp, rest];
    return `"${this.#context.address.schema}".write_unless_changed(${given.map((value) => value ?? 'NULL').join(', ')})`;
  }

  /** The engine renumbers these same rows before the next transaction reads them. */
  takeVerdict(verdict: Verdict, { actors, journal }: Changes): void {
    this.#takeNews(verdict, verdict.newestStamp);
    if (!verdict.hasConflict) this.#rows?.advance(verdict.head + journal.length, actors);
  }

  /** For a commit under the lock, whose reply says nothing. */
  noteCommit(changes: Changes, stamp: number): void {
    this.#rows?.noteCommit(changes);
    this.#stamp = stamp;
  }

  #takeNews({ head, news, timers, now }: News, newestStamp: number | null): void {
    this.#context.clock.set(now);
    if (this.#rows) this.#rows.advance(head, news?.map(unescapeRow) ?? []);
    else this.#rows = new WorkingSet(head);
    this.#timers = timers.map(unescapeRow);
    this.#stamp = newestStamp;
    this.#heardAt = performance.now();
  }
}

/** Text inside JSON bypasses the driver's parser, so it is unescaped here. */
function unescapeRow<Row extends object>(row: Row): Row {
  const texts = Object.entries(row).flatMap(([name, value]) =>
    typeof value === 'string' ? [[name, fromStored(value)] as const] : [],
  );
  return { ...row, ...Object.fromEntries(texts) };
}
