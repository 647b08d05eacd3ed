import { existsSync, mkdirSync, readdirSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Statement } from 'better-sqlite3';
import { bestEffort } from '../../os/system-calls.js';
import { transactionEnded } from '../faults.js';
import type { Connection } from './connection.js';
import { isBusy } from './faults.js';

/** A winner may retake the lock for this long. Queueing for every commit would leave the lock mostly idle. */
const TURN_MS = 10;
const MS_PER_PLACE = 2;
const LONGEST_PAUSE_MS = 30;
const RENEW_EVERY_MS = 50;
/** A place that was not renewed for this long belongs to a process that is dead or stopped. */
const ABANDONED_AFTER_MS = 200;
const PLACE_NAME = /^\d{20}-\d+$/;

export interface HeldLock {
  /** Runs `write` and commits, or changes nothing. Either way the lock is let go. */
  commit(write: () => void): void;
  /** Never throws, and does nothing the second time. */
  release(): void;
}

/** SQLite's write lock, taken in order of arrival. SQLite gives the exclusion, and the queue only the order. */
export class WriteLock {
  readonly #connection: Connection;
  readonly #queue: WriterQueue | undefined;
  readonly #begin: Statement;
  readonly #commit: Statement;
  readonly #rollback: Statement;
  #holder: HeldLock | undefined;
  #turnEndsAt = 0;

  constructor(connection: Connection, queue: WriterQueue | undefined) {
    this.#connection = connection;
    this.#queue = queue;
    this.#begin = connection.db.prepare('BEGIN IMMEDIATE');
    this.#commit = connection.db.prepare('COMMIT');
    this.#rollback = connection.db.prepare('ROLLBACK');
  }

  /** `whileInLine` is given the wait, if there is one. */
  async acquire(whileInLine = (wait: Promise<HeldLock>) => wait): Promise<HeldLock> {
    const retaken = performance.now() < this.#turnEndsAt && this.#tryLock();
    if (retaken) return retaken;
    const held = (!this.#queue?.hasWaiters() && this.#tryLock()) || (await whileInLine(this.#waitInLine()));
    this.#turnEndsAt = performance.now() + TURN_MS;
    return held;
  }

  async #waitInLine(): Promise<HeldLock> {
    const pause = this.#connection.startWaiting();
    const place = this.#queue?.join();
    const othersCommitted = this.#connection.prepareCommitDetector();
    let firstSince: number | undefined;
    try {
      for (let ahead = 0; ;) {
        // Writers far back in line poll less often, or they would take the CPU that the holder needs.
        await pause(Math.min(ahead * MS_PER_PLACE, LONGEST_PAUSE_MS));
        ahead = place?.ahead() ?? 0;
        if (ahead > 0) continue;
        firstSince ??= performance.now();
        // The lock is free between two commits of a turn too. Taking it then would halve the turns.
        const isTurnOver = !othersCommitted() || performance.now() - firstSince >= TURN_MS - MS_PER_PLACE;
        const held = isTurnOver && this.#tryLock();
        if (held) return held;
      }
    } finally {
      place?.leave();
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

interface Place {
  /** How many writers stand before this one. Asking also renews the place. */
  ahead(): number;
  leave(): void;
}

/**
 * The line for the write lock: a folder of empty files, named by time of arrival. Without it, a busy writer
 * retakes the lock before any other looks. It is advisory, so a fault here costs fairness and nothing else.
 */
export class WriterQueue {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  hasWaiters(): boolean {
    // A lone writer has no folder, and the error from reading it would cost more than this test.
    return existsSync(this.#folder) && this.#places().some((name) => this.#keepIfLive(name));
  }

  join(): Place {
    // This clock is shared by the processes of a host, and never steps.
    const name = `${String(process.hrtime.bigint()).padStart(20, '0')}-${process.pid}`;
    const path = join(this.#folder, name);
    let renewedAt = 0;
    // Writing also restores a file that was removed during a stall, at its old place in the line.
    const renew = () => {
      renewedAt = performance.now();
      bestEffort(() => writeFileSync(path, '', { mode: 0o600 }));
    };

    bestEffort(() => mkdirSync(this.#folder, { mode: 0o700 }));
    renew();
    return {
      ahead: () => {
        if (performance.now() - renewedAt >= RENEW_EVERY_MS) renew();
        const older = this.#places().filter((other) => other < name);
        return older.some((other) => this.#keepIfLive(other)) ? older.length : 0;
      },
      leave: () => bestEffort(() => unlinkSync(path)),
    };
  }

  #places(): string[] {
    return bestEffort(() => readdirSync(this.#folder))?.filter((name) => PLACE_NAME.test(name)) ?? [];
  }

  #keepIfLive(name: string): boolean {
    const path = join(this.#folder, name);
    const renewedAt = bestEffort(() => statSync(path).mtimeMs);
    if (renewedAt === undefined) return false;
    // Either way round: after the clock steps back, a dead place lies in the future.
    if (Math.abs(Date.now() - renewedAt) < ABANDONED_AFTER_MS) return true;
    bestEffort(() => unlinkSync(path));
    return false;
  }
}
