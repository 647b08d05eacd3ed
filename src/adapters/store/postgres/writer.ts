import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  TransactionLost,
  type ActorRow,
  type Changes,
  type StoreTransaction,
  type TimerRow,
} from '../../../runtime/engine/store.js';
import { storeClosed, transactionEnded } from '../faults.js';
import { WorkingSet } from '../working-set.js';
import type { Address } from './address.js';
import type { Connection, Query, ServerClock } from './connection.js';
import { inDoubt, isConnectionFault, isReadOnlyFault, NO_PRIMARY, toStoreError } from './faults.js';
import { lockedReader, TIMERS_WITH_LOCK } from './locked-reader.js';
import { createReader } from './reader.js';
import { checkFormat } from './schema.js';
import { fromStored, writeSql } from './text.js';

/** A writer that has fallen further behind than this many entries starts its working set afresh. */
const MOST_NEWS = 1000;
const RETRY_PAUSE_MS = 100;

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

interface WriterContext {
  address: Address;
  connection: Connection;
  clock: ServerClock;
  /** The statements that open a transaction, and those that follow its commit. */
  begin: string;
  ring: string;
  isClosed(): boolean;
  isWindingDown(): boolean;
}

/*
 * Each end of a transaction is one message of the simple protocol. The server's limit on an idle transaction
 * runs until a whole message has come, so it also ends a client that freezes halfway through sending one.
 */
export class Writer {
  readonly #context: WriterContext;
  #known: WorkingSet | undefined;
  #removals = 0;

  constructor(context: WriterContext) {
    this.#context = context;
  }

  /** Drops the working set. After a failover, the server may have a different history. */
  forget(): void {
    this.#known = undefined;
  }

  async begin(): Promise<StoreTransaction> {
    const { address, connection, clock } = this.#context;
    const { session, lock, known } = await connection.withRetry(async (query) => {
      const taken = await this.#takeLock(query);
      return { session: query, lock: taken, known: this.#catchUp(taken) };
    });

    let isOpen = true;
    const requireOpen = () => {
      if (this.#context.isClosed()) throw storeClosed(address.label);
      if (!isOpen) throw transactionEnded(address.label);
    };
    // The server rolls back after any failure, so a command that swallowed one must not get to commit.
    let fault: Error | undefined;
    const query: Query = async (text, values) => {
      requireOpen();
      if (fault) throw fault;
      return session<never>(text, values).catch((error: unknown) => {
        throw (fault = this.#faultFor(error));
      });
    };
    const reader = lockedReader(createReader(query, address.schema, clock), known, lock.timers);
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
        await this.#commit(session, changes);
        known.noteCommit(changes);
      },
      async rollback() {
        if (!isOpen) return;
        isOpen = false;
        await rollBack(session);
      },
    };
  }

  async #takeLock(query: Query): Promise<Lock> {
    const { address, begin, clock } = this.#context;
    const call = `"${address.schema}".take_lock(${this.#known?.head ?? 'NULL'}, ${MOST_NEWS}, ${TIMERS_WITH_LOCK})`;
    try {
      const rows = await query<{ lock?: Lock }>(`${begin}; SELECT ${call} AS lock`);
      const lock = rows.at(-1)?.lock;
      if (!lock) throw new Error('the server gave no lock');
      clock.set(lock.now);
      checkFormat(lock.format, address);
      return { ...lock, news: lock.news && lock.news.map(unescapeRow), timers: lock.timers.map(unescapeRow) };
    } catch (error) {
      await rollBack(query);
      throw error;
    }
  }

  #catchUp({ head, removals, news }: Lock): WorkingSet {
    const canAdvance = this.#removals === removals && (news !== null || head === this.#known?.head);
    this.#removals = removals;
    if (this.#known && canAdvance) this.#known.advance(head, news ?? []);
    else this.#known = new WorkingSet(head);
    return this.#known;
  }

  async #commit(query: Query, changes: Changes): Promise<void> {
    const { address, connection, ring } = this.#context;
    const stamp = randomInt(2 ** 48 - 1);
    const write = writeSql(address.schema, stamp, changes);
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
      const verdict = await connection.withRetry(look).catch(() => undefined);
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
