import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../../base/error.js';
import {
  TransactionLost,
  type ActorRow,
  type Changes,
  type StoreTransaction,
  type TimerRow,
} from '../../../runtime/engine/store.js';
import { storeClosed, storeReplaced, transactionEnded } from '../faults.js';
import { WorkingSet } from '../working-set.js';
import type { Address } from './address.js';
import type { Connection, Query, ServerClock } from './connection.js';
import { EarlyTransfers } from './early-transfers.js';
import { inDoubt, isConnectionFault, isReadOnlyFault, NO_PRIMARY, toStoreError } from './faults.js';
import { lockedReader, TIMERS_WITH_LOCK } from './locked-reader.js';
import { createReader } from './reader.js';
import { checkFormat, FORMAT } from './schema.js';
import { fromStored } from './text.js';
import { prepareWrite, type Uploaded } from './upload.js';

/** A writer that has fallen further behind than this many entries starts its working set afresh. */
const MOST_NEWS = 1000;
const RETRY_PAUSE_MS = 100;
const TOO_SLOW = 'the link is too slow to hold the lock over';

/** What `take_lock` says. */
interface Lock {
  format: number;
  removals: number;
  head: number;
  /** The rows that have changed since the head that was known, if there are any and not too many. */
  news: ActorRow[] | null;
  timers: TimerRow[];
  now: number;
}

/** How a transaction's changes are to be sent. */
interface Sending {
  early: EarlyTransfers;
  uploaded: Uploaded | undefined;
  /** The last try was lost, perhaps because its write took too long to arrive. */
  isCautious: boolean;
}

/** Which store and which history the lock was taken on. A restore changes them, and need not end the session. */
interface Lineage {
  id: string;
  /** Those of the entry at the head that was known, and of the newest. */
  knownStamp: number | null;
  newestStamp: number | null;
}

interface WriterContext {
  address: Address;
  connection: Connection;
  clock: ServerClock;
  /** The statements that open a transaction, and those that follow its commit. */
  begin: string;
  ring: string;
  /** The id that the store had when it was opened. */
  storeId(): string;
  isClosed(): boolean;
  isWindingDown(): boolean;
}

/*
 * Each end of a usual transaction is one message of the simple protocol. The server's limit on an idle transaction
 * runs until a whole message has come, so it also ends a client that freezes halfway through sending one.
 */
export class Writer {
  readonly #context: WriterContext;
  #known: WorkingSet | undefined;
  #removals = 0;
  /** Present from the loss of a transaction until its commands have been run again. */
  #early: EarlyTransfers | undefined;
  /** Of the entry at the working set's head. */
  #stamp: number | null = null;

  constructor(context: WriterContext) {
    this.#context = context;
  }

  /** Drops the working set. After a failover, the server may have a different history. */
  forget(): void {
    this.#known = undefined;
  }

  async begin(): Promise<StoreTransaction> {
    const { address, connection, clock } = this.#context;
    const isRetry = this.#early !== undefined;
    const early = this.#early ?? new EarlyTransfers();
    this.#early = undefined;
    const { session, lock, known, uploaded } = await connection.withRetry((query) =>
      this.#open(query, early),
    );

    let isOpen = true;
    const requireOpen = () => {
      if (this.#context.isClosed()) throw storeClosed(address.label);
      if (!isOpen) throw transactionEnded(address.label);
    };
    // The server rolls back after any failure, so a command that swallowed one must not get to commit.
    let fault: Error | undefined;
    const query: Query = async (...request) => {
      requireOpen();
      if (fault) throw fault;
      return session<never>(...request).catch((error: unknown) => {
        keepIfLost((fault = this.#faultFor(error)));
        throw fault;
      });
    };
    const keepIfLost = (error: unknown) => {
      if (error instanceof TransactionLost) this.#early = early;
    };
    const read = early.reading(query, () => connection.drop(TOO_SLOW));
    const reader = lockedReader(createReader(read, address.schema, clock), known, lock.timers);
    return {
      ...reader,
      async journalHead() {
        requireOpen();
        return reader.journalHead();
      },
      commit: async (changes) => {
        requireOpen();
        isOpen = false;
        if (fault) {
          await rollBack(session);
          throw fault;
        }
        await this.#commit(session, changes, { early, uploaded, isCautious: isRetry }).catch(
          (error: unknown) => {
            keepIfLost(error);
            throw error;
          },
        );
        known.noteCommit(changes);
      },
      async rollback() {
        if (!isOpen) return;
        isOpen = false;
        await rollBack(session);
      },
    };
  }

  async #open(query: Query, early: EarlyTransfers) {
    await early.download(query);
    const uploaded = early.hasUpload ? await this.#beginAndUpload(query, early) : undefined;
    const lock = await this.#takeLock(query, uploaded ? '' : this.#context.begin);
    return { session: query, lock, known: this.#catchUp(lock), uploaded };
  }

  async #beginAndUpload(query: Query, early: EarlyTransfers): Promise<Uploaded> {
    try {
      await query(this.#context.begin);
      return await early.upload(query);
    } catch (error) {
      await rollBack(query);
      throw error;
    }
  }

  /** `opening` is whatever it still takes to begin the transaction. */
  async #takeLock(query: Query, opening = this.#context.begin): Promise<Lock> {
    const { address, connection, clock } = this.#context;
    const call = `"${address.schema}".take_lock(${this.#known?.head ?? 'NULL'}, ${MOST_NEWS}, ${TIMERS_WITH_LOCK})`;
    // A new session has no working set, and so asks for no news.
    const onSlowNews = () => this.#known && connection.drop(TOO_SLOW);
    try {
      const rows = await query<{ lock?: Lock } & Partial<Lineage>>(
        `${opening}; SELECT ${call} AS lock; ${this.#lineageSql()}`,
        undefined,
        onSlowNews,
      );
      const lock = rows.findLast((row) => row.lock)?.lock;
      if (!lock) throw new Error('the server gave no lock');
      clock.set(lock.now);
      checkFormat(lock.format, address);
      this.#checkLineage(lock, rows.at(-1));
      return { ...lock, news: lock.news && lock.news.map(unescapeRow), timers: lock.timers.map(unescapeRow) };
    } catch (error) {
      await rollBack(query);
      throw error;
    }
  }

  #lineageSql(): string {
    const { schema } = this.#context.address;
    const stamp = `SELECT stamp FROM "${schema}".journal`;
    return `SELECT id, (${stamp} WHERE seq = ${this.#known?.head ?? 0}) AS "knownStamp",
      (${stamp} ORDER BY seq DESC LIMIT 1) AS "newestStamp" FROM "${schema}".store`;
  }

  #checkLineage({ format }: Lock, { id, knownStamp, newestStamp = null }: Partial<Lineage> = {}): void {
    if (id !== this.#context.storeId() || format < FORMAT) {
      const how = 'another store, or an earlier format of it, has been put in its schema';
      throw storeReplaced(this.#context.address.label, how);
    }
    if (knownStamp !== this.#stamp) this.forget();
    this.#stamp = newestStamp;
  }

  #catchUp({ head, removals, news }: Lock): WorkingSet {
    const canAdvance = this.#removals === removals && (news !== null || head === this.#known?.head);
    this.#removals = removals;
    if (this.#known && canAdvance) this.#known.advance(head, news ?? []);
    else this.#known = new WorkingSet(head);
    return this.#known;
  }

  async #commit(query: Query, changes: Changes, sending: Sending): Promise<void> {
    const { connection, ring } = this.#context;
    const stamp = (this.#stamp = randomInt(2 ** 48 - 1));
    const write = await this.#prepareWrite(query, stamp, changes, sending);
    try {
      await query(`${write}; COMMIT; ${ring}`);
    } catch (error) {
      if (isReadOnlyFault(error)) {
        connection.drop(NO_PRIMARY);
        throw this.#faultFor(new Error(NO_PRIMARY));
      }
      await rollBack(query);
      // Any failure may have come after the commit: the reply was lost, or the bell broke.
      const [first] = changes.journal;
      if (!first || !(await this.#wasCommitted(first.seq, stamp))) throw this.#faultFor(error);
    }
  }

  async #prepareWrite(query: Query, stamp: number, changes: Changes, { early, ...options }: Sending) {
    const startedAt = performance.now();
    const onProgress = (part: number) => {
      if (early.defersWrite(changes, part, performance.now() - startedAt)) throw new Error(TOO_SLOW);
    };
    try {
      const { schema } = this.#context.address;
      return await prepareWrite(query, { schema, stamp }, changes, { ...options, onProgress });
    } catch (error) {
      await rollBack(query);
      throw this.#faultFor(error);
    }
  }

  /** Retries until the server answers. It takes the lock first, which it gets only once the old session has ended. */
  async #wasCommitted(seq: number, stamp: number): Promise<boolean> {
    const { address, connection } = this.#context;
    this.forget();
    const look = async (query: Query) => {
      const { head } = await this.#takeLock(query);
      const sql = `SELECT stamp FROM "${address.schema}".journal WHERE seq = $1`;
      const [entry] = await query<{ stamp: number }>(sql, [seq]).finally(() => rollBack(query));
      return entry ? entry.stamp === stamp : head >= seq && 'pruned';
    };
    for (;;) {
      const verdict = await connection.withRetry(look).catch((error: unknown) => {
        if (hasCode(error, 'store_replaced')) throw error;
      });
      if (typeof verdict === 'boolean') return verdict;
      if (verdict === 'pruned')
        throw inDoubt(address.label, 'the entry that would tell has been pruned since');
      if (this.#context.isWindingDown())
        throw inDoubt(address.label, 'the runtime closed before it came back');
      await sleep(RETRY_PAUSE_MS);
    }
  }

  #faultFor(thrown: unknown): Error {
    const { label } = this.#context.address;
    if (this.#context.isClosed()) return storeClosed(label);
    const error = toStoreError(thrown, label);
    return isConnectionFault(thrown) ? new TransactionLost(error.message) : error;
  }
}

/** A failed ROLLBACK means that the session is lost, and then the server rolls back. */
const rollBack = (query: Query) => query('ROLLBACK').catch(() => {});

/** Text inside JSON bypasses the driver's parser, so it is unescaped here. */
function unescapeRow<Row extends object>(row: Row): Row {
  const texts = Object.entries(row).flatMap(([name, value]) =>
    typeof value === 'string' ? [[name, fromStored(value)] as const] : [],
  );
  return { ...row, ...Object.fromEntries(texts) };
}
