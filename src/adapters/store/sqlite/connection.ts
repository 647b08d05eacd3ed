import { setTimeout as sleep } from 'node:timers/promises';
import type { Database, Statement } from 'better-sqlite3';
import { bestEffort } from '../../os/system-calls.js';
import { storeClosed } from '../faults.js';
import { openDatabase } from './driver.js';
import { busy, isBusy, toStoreError } from './faults.js';

export const CHECKPOINT_AT_PAGES = 2000;
const CACHE_KIB = 4096;
const IDLE_LOG_BYTES = 16 * 1024 * 1024;

/** A SQLite connection that waits without blocking the event loop, and fails with the port's errors. */
export class Connection {
  readonly db: Database;
  readonly #busyTimeoutMs: number;
  #closedBy: Error | undefined;

  constructor(
    pathOrImage: string | Buffer,
    { busyTimeoutMs, readonly = false }: { busyTimeoutMs: number; readonly?: boolean },
  ) {
    // SQLite's own busy handler sleeps on the main thread, so it is off.
    this.db = openDatabase(pathOrImage, { timeout: 0, readonly });
    this.#busyTimeoutMs = busyTimeoutMs;
  }

  /** Sets the pragmas. That writes to the file's header, so the file must be known to be ours. */
  configure(): void {
    // Small pages, since a commit writes a whole one for each index that it touches. An existing file keeps its own.
    this.db.pragma('page_size = 2048');
    this.db.pragma('journal_mode = WAL');
    this.db.pragma(`wal_autocheckpoint = ${CHECKPOINT_AT_PAGES}`);
    this.db.pragma('synchronous = FULL');
    // On macOS, a plain fsync leaves the data in the drive's cache.
    this.db.pragma('fullfsync = ON');
    this.db.pragma('temp_store = MEMORY');
    this.db.pragma(`cache_size = -${CACHE_KIB}`);
    // Otherwise the log stays as large as the largest commit ever made it.
    this.db.pragma(`journal_size_limit = ${IDLE_LOG_BYTES}`);
  }

  run<T>(work: () => T): T {
    this.#requireOpen();
    try {
      return work();
    } catch (error) {
      throw toStoreError(error, this.db.name);
    }
  }

  /**
   * The first try is synchronous. Even a read can find the file busy: while another process recovers the
   * log after a crash, or folds it into the file as it closes.
   */
  async retryWhileBusy<T>(work: () => T): Promise<T> {
    let pause: (() => Promise<void>) | undefined;
    for (;;) {
      this.#requireOpen();
      try {
        return work();
      } catch (error) {
        if (!isBusy(error)) throw toStoreError(error, this.db.name);
      }
      pause ??= this.startWaiting();
      await pause();
    }
  }

  /** Gives the pause to take between tries, which rejects with `store_busy` once the time is up. */
  startWaiting(): (ms?: number) => Promise<void> {
    const deadline = performance.now() + this.#busyTimeoutMs;
    return async (ms = 1) => {
      if (performance.now() >= deadline) throw busy(this.db.name, this.#busyTimeoutMs);
      await sleep(Math.max(1, ms));
      this.#requireOpen();
    };
  }

  /** Gives a function that tells whether another connection may have committed since it was last asked. */
  prepareCommitDetector(): () => boolean {
    let dataVersion: Statement | undefined;
    const read = () =>
      bestEffort(() => (dataVersion ??= this.db.prepare('PRAGMA data_version').pluck()).get());
    let seen = read();
    return () => {
      const before = seen;
      seen = read();
      return seen === undefined || seen !== before;
    };
  }

  /** Rolls back whatever is open. Safe to call twice. Whatever comes later fails with `fault`, or with `closed`. */
  close(fault?: Error): void {
    this.#closedBy = fault;
    this.db.close();
  }

  #requireOpen(): void {
    if (!this.db.open) throw this.#closedBy ?? storeClosed(this.db.name);
  }
}
