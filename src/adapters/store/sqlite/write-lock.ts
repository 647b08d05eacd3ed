import type { Statement } from 'better-sqlite3';
import { transactionEnded } from '../faults.js';
import type { Connection } from './connection.js';
import { isBusy } from './faults.js';
import type { TicketQueue } from './ticket-queue.js';

/** A winner may retake the lock for this long. Queueing for every commit would leave the lock mostly idle. */
const TURN_MS = 10;
const MS_PER_PLACE = 2;
const LONGEST_PAUSE_MS = 30;

export interface HeldLock {
  /** Runs `write` and commits, or changes nothing. Either way the lock is let go. */
  commit(write: () => void): void;
  /** Never throws, and does nothing the second time. */
  release(): void;
}

/** SQLite's write lock, taken in order of arrival. SQLite gives the exclusion, and the queue only the order. */
export class WriteLock {
  readonly #connection: Connection;
  readonly #queue: TicketQueue | undefined;
  readonly #begin: Statement;
  readonly #commit: Statement;
  readonly #rollback: Statement;
  #holder: HeldLock | undefined;
  #turnEndsAt = 0;

  constructor(connection: Connection, queue: TicketQueue | undefined) {
    this.#connection = connection;
    this.#queue = queue;
    this.#begin = connection.db.prepare('BEGIN IMMEDIATE');
    this.#commit = connection.db.prepare('COMMIT');
    this.#rollback = connection.db.prepare('ROLLBACK');
  }

  async acquire(): Promise<HeldLock> {
    const retaken = performance.now() < this.#turnEndsAt && this.#tryLock();
    if (retaken) return retaken;
    const held = (!this.#queue?.hasWaiters() && this.#tryLock()) || (await this.#waitInLine());
    this.#turnEndsAt = performance.now() + TURN_MS;
    return held;
  }

  async #waitInLine(): Promise<HeldLock> {
    const pause = this.#connection.startWaiting();
    const ticket = this.#queue?.join();
    try {
      for (let ahead = 0; ;) {
        // Those far back look seldom, or their looking would take the CPU that the holder needs.
        await pause(Math.min(ahead * MS_PER_PLACE, LONGEST_PAUSE_MS));
        ahead = ticket?.ahead() ?? 0;
        const held = ahead === 0 && this.#tryLock();
        if (held) return held;
      }
    } finally {
      ticket?.leave();
    }
  }

  #tryLock(): HeldLock | undefined {
    return this.#connection.run(() => {
      if (this.#holder) return undefined;
      try {
        this.#begin.run();
      } catch (error) {
        if (isBusy(error)) return undefined;
        throw error;
      }
      return (this.#holder = this.#hold());
    });
  }

  #hold(): HeldLock {
    const { db } = this.#connection;
    const held: HeldLock = {
      commit: (write) => {
        try {
          this.#connection.run(() => {
            // After some faults SQLite rolls back by itself, and would then commit each row on its own.
            if (this.#holder !== held || !db.inTransaction) throw transactionEnded(db.name);
            write();
            this.#commit.run();
          });
        } finally {
          held.release();
        }
      },
      release: () => {
        if (this.#holder !== held) return;
        this.#holder = undefined;
        try {
          if (db.inTransaction) this.#rollback.run();
        } catch {
          // Closing is the only other way to let the lock go.
          this.#connection.close();
        }
      },
    };
    return held;
  }
}
