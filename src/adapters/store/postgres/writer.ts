import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../../base/error.js';
import {
  Conflict,
  TransactionLost,
  type Changes,
  type Premises,
  type StoreTransaction,
} from '../../../runtime/engine/store.js';
import { storeClosed, transactionEnded } from '../faults.js';
import type { Address } from './address.js';
import type { Connection, Query, ServerClock } from './connection.js';
import { EarlyTransfers } from './early-transfers.js';
import {
  inDoubt,
  isConnectionFault,
  isInFailedTransaction,
  isReadOnlyFault,
  NO_PRIMARY,
  toStoreError,
} from './faults.js';
import { KnownState, type Verdict } from './known-state.js';
import { transactionReader } from './transaction-reader.js';
import { createReader } from './reader.js';
import { prepareWrite, writeRows, type Uploaded } from './upload.js';

const RETRY_PAUSE_MS = 100;
/** The server refuses an optimistic commit that reaches the lock later than this. So one that is lost stays lost. */
const IN_FLIGHT_MS = 1000;
const TOO_SLOW = 'the link is too slow to hold the lock over';

/** One transaction, on the session that it began with. */
interface Open {
  query: Query;
  head: number;
  removals: number;
  /** By the server's clock. */
  begunAt: number;
  early: EarlyTransfers;
  uploaded: Uploaded | undefined;
  /** The last try was lost, perhaps because its write took too long to arrive. */
  isCautious: boolean;
}

interface WriterContext {
  address: Address;
  connection: Connection;
  clock: ServerClock;
  /** The statements that open a transaction, with a long wait for the lock and with a short one. */
  begin: string;
  beginBriefly: string;
  /** Those that follow a commit. */
  ring: string;
  /** How long a transaction may take over what it read. */
  frozenMs: number;
  /** The id that the store had when it was opened. */
  storeId(): string;
  isClosed(): boolean;
  isWindingDown(): boolean;
}

/*
 * An optimistic transaction has the lock only while the server runs its one message. Any other takes the lock with
 * a first message and commits with a second. The server's limit on an idle transaction runs until a whole message
 * of the simple protocol has come, so it also ends a client that freezes halfway through sending one.
 */
export class Writer {
  readonly #context: WriterContext;
  readonly #known: KnownState;
  /** Present from the loss of a transaction until its commands have been run again. */
  #early: EarlyTransfers | undefined;

  constructor(context: WriterContext) {
    this.#context = context;
    this.#known = new KnownState(context);
  }

  /** After a failover, the server may have a different history. */
  forget(): void {
    this.#known.forget();
  }

  async begin({ optimistic = false, upToDate = false } = {}): Promise<StoreTransaction> {
    const { address, connection, clock } = this.#context;
    const isCautious = this.#early !== undefined;
    const isOptimistic = optimistic && !isCautious;
    const early = this.#early ?? new EarlyTransfers();
    this.#early = undefined;
    const { session, uploaded } = await connection.withRetry(async (query) => ({
      session: query,
      uploaded: isOptimistic ? await this.#catchUp(query, upToDate) : await this.#lock(query, early),
    }));
    const { rows, timers, removals } = this.#known.use();
    const open = {
      query: session,
      head: rows.head,
      removals,
      begunAt: clock.now(),
      early,
      uploaded,
      isCautious,
    };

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
      const found = await session<never>(...request).catch((error: unknown) => {
        keepIfLost((fault = this.#faultFor(error)));
        throw fault;
      });
      // A row that comes after the end must not reach the working set, which may have newer news by then.
      requireOpen();
      return found;
    };
    const keepIfLost = (error: unknown) => {
      if (error instanceof TransactionLost && !(error instanceof Conflict)) this.#early = early;
    };
    const end = async () => {
      isOpen = false;
      if (!isOptimistic) await rollBack(session);
    };
    const read = early.reading(query, () => connection.drop(TOO_SLOW));
    return {
      ...transactionReader(createReader(read, address.schema, clock), rows, timers),
      isOptimistic,
      seemsUnused: (key) => !rows.hasSeen(key),
      async journalHead() {
        requireOpen();
        return open.head;
      },
      commit: async (changes, premises = { reads: 'all', at: 0 }) => {
        requireOpen();
        if (fault) {
          await end();
          throw fault;
        }
        isOpen = false;
        const committing = isOptimistic
          ? this.#commitUnlessChanged(open, changes, premises)
          : this.#commit(open, changes);
        return committing.catch((error: unknown) => {
          keepIfLost(error);
          throw error;
        });
      },
      rollback: async () => (isOpen ? end() : undefined),
    };
  }

  async #catchUp(query: Query, isWanted: boolean): Promise<undefined> {
    if (isWanted || !this.#known.isRecent) await this.#takeLock(query, this.#context.begin, '; COMMIT');
  }

  async #lock(query: Query, early: EarlyTransfers): Promise<Uploaded | undefined> {
    await early.download(query);
    const uploaded = early.hasUpload ? await this.#beginAndUpload(query, early) : undefined;
    await this.#takeLock(query, uploaded ? '' : this.#context.begin);
    return uploaded;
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
  async #takeLock(query: Query, opening: string, closing = ''): Promise<void> {
    // A new session has no working set, and so asks for no news.
    const onSlowNews = () => this.#known.hasRows && this.#context.connection.drop(TOO_SLOW);
    try {
      this.#known.takeLock(
        await query(`${opening}; ${this.#known.lockSql}${closing}`, undefined, onSlowNews),
      );
    } catch (error) {
      await rollBack(query);
      throw error;
    }
  }

  async #commit(open: Open, changes: Changes): Promise<void> {
    const { address, ring } = this.#context;
    const stamp = newStamp();
    const write = await this.#prepareWrite(open, writeRows(address.schema, stamp), changes);
    try {
      await open.query(`${write}; COMMIT; ${ring}`);
      this.#known.noteCommit(changes, stamp);
    } catch (error) {
      await this.#recover(open, error, changes, { stamp });
    }
  }

  async #commitUnlessChanged(
    open: Open,
    changes: Changes,
    { reads, at, unusedKeys = [] }: Premises,
  ): Promise<number> {
    const { connection, clock, beginBriefly, ring, frozenMs } = this.#context;
    if (!connection.isConnected) throw this.#faultFor(new Error('the connection has ended'));
    // The first message begins the server's transaction, whether it has the whole write or a slice.
    let opening = `${beginBriefly}; `;
    const query: Query = (text, ...rest) => {
      const message = opening + text;
      opening = '';
      return open.query(message, ...rest);
    };
    const stamp = newStamp();
    let deadline = 0;
    const call = (rest: string) => {
      deadline = Math.min(open.begunAt + frozenMs, clock.now() + IN_FLIGHT_MS);
      return this.#known.writeUnlessChanged({ deadline, dueBy: reads === 'all' ? null : at, stamp }, rest);
    };
    const guesses = unusedKeys.map(({ kind, key }) => ({ kind, by: 'unusedKey', value: key }));
    const checks = reads === 'all' ? guesses : [...reads, ...guesses];
    const write = await this.#prepareWrite({ ...open, query }, call, changes, checks);

    let verdict: Verdict | null | undefined;
    try {
      const rows = await query<{ written?: Verdict | null }>(
        `${write}; COMMIT; ${changes.journal.length > 0 ? ring : ''}`,
        undefined,
        // The server hands its news to the network before it commits, so a slow reply may be holding the lock.
        () => connection.drop(TOO_SLOW),
      );
      verdict = rows.at(-1)?.written;
    } catch (error) {
      // The error itself cannot tell: the bell, which follows the commit, may time out on a lock too.
      const hasStoppedShort = await query('SELECT').then(() => false, isInFailedTransaction);
      if (!hasStoppedShort) return this.#recover(open, error, changes, { stamp, deadline });
      await rollBack(query);
    }
    // The lock was held, the link is slow, or the store is not what it was. A try under the lock waits, or says why not.
    if (!verdict) throw new Conflict({ needsLock: true });
    this.#known.takeVerdict(verdict, changes);
    if (verdict.hasConflict) throw new Conflict();
    return verdict.head - open.head;
  }

  async #prepareWrite(
    { query, early, uploaded, isCautious }: Open,
    call: (lastArguments: string) => string,
    changes: Changes,
    reads?: object[],
  ): Promise<string> {
    const startedAt = performance.now();
    const onProgress = (part: number) => {
      if (early.defersWrite(changes, part, performance.now() - startedAt)) throw new Error(TOO_SLOW);
    };
    try {
      return await prepareWrite(query, call, changes, { reads, uploaded, isCautious, onProgress });
    } catch (error) {
      await rollBack(query);
      throw this.#faultFor(error);
    }
  }

  /**
   * Any failure may have come after the commit: the reply was lost, or the bell broke. If it did, this gives how
   * far others had moved the head.
   */
  async #recover(open: Open, error: unknown, changes: Changes, sent: Sent): Promise<number> {
    if (isReadOnlyFault(error)) {
      this.#context.connection.drop(NO_PRIMARY);
      throw this.#faultFor(new Error(NO_PRIMARY));
    }
    await rollBack(open.query);
    // A server that has answered has nothing more on its way.
    const stillOpen = isConnectionFault(error) ? sent : { stamp: sent.stamp };
    const firstSeq = changes.journal.length > 0 ? await this.#findCommit(open, stillOpen) : undefined;
    if (firstSeq === undefined) throw this.#faultFor(error);
    return firstSeq - open.head - 1;
  }

  /**
   * Gives the commit's first `seq`, if it was made. Retries until the server answers. It takes the lock first, which
   * it gets only once an old session that had it has ended. One that had yet to ask for it has until its deadline.
   */
  async #findCommit(open: Open, { stamp, deadline = -Infinity }: Sent): Promise<number | undefined> {
    const { address, connection, clock, begin } = this.#context;
    const look = async (query: Query) => {
      this.forget();
      await this.#takeLock(query, begin);
      const isTooLate = clock.now() > deadline;
      const [found] = await query<{ first: number | null; entries: number }>(
        `SELECT min(seq) FILTER (WHERE stamp = $2) AS first, count(*) AS entries FROM "${address.schema}".journal WHERE seq > $1`,
        [open.head, stamp],
      ).finally(() => rollBack(query));
      const { rows, removals } = this.#known.use();
      const hasGap = removals !== open.removals && (found?.entries ?? 0) < rows.head - open.head;
      return { firstSeq: found?.first ?? undefined, hasGap, isTooLate };
    };
    for (;;) {
      const seen = await connection.withRetry(look).catch((error: unknown) => {
        if (hasCode(error, 'store_replaced')) throw error;
      });
      // Without the entries before it, even one that has the stamp may not be the commit's first.
      const isExact = seen?.firstSeq === open.head + 1;
      if (seen?.hasGap && !isExact)
        throw inDoubt(address.label, 'the entry that would tell has been pruned since');
      if (seen && (seen.firstSeq !== undefined || seen.isTooLate)) return seen.firstSeq;
      if (!seen && this.#context.isWindingDown())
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

/** A commit that has been sent. */
interface Sent {
  stamp: number;
  /** For an optimistic one: until when the server may still take it. */
  deadline?: number;
}

const newStamp = () => randomInt(2 ** 48 - 1);

/** A failed ROLLBACK means that the session is lost, and then the server rolls back. */
const rollBack = (query: Query) => query('ROLLBACK').catch(() => {});
