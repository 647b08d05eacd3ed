import { existsSync } from 'node:fs';
import type { Store, StoreTransaction } from '../../../runtime/engine/store.js';
import { storeReplaced } from '../faults.js';
import { Bell } from './bell.js';
import { Connection } from './connection.js';
import { damaged, toStoreError } from './faults.js';
import { createReader, prepareLockedReader } from './reader.js';
import {
  bringUpToDate,
  inspectFormat,
  migrations as currentMigrations,
  prepareFormatCheck,
  type Migration,
} from './schema.js';
import { checkLogBelongs, prepareStoreFile, StoreFiles } from './store-files.js';
import { WriteLock, WriterQueue, type HeldLock } from './write-lock.js';
import { prepareWriter } from './writer.js';

export interface SqliteStoreOptions {
  /** How long to wait for another process before `store_busy`. The default is 30 s. */
  busyTimeoutMs?: number;
  /** The steps that build the schema. Only a test of the mechanism has reason to replace them. */
  migrations?: readonly Migration[];
}

/** Opens the store at `path`, or makes it. The folder must exist. `:memory:` is a store with no file. */
export async function openSqliteStore(path: string, options: SqliteStoreOptions = {}): Promise<Store> {
  const { busyTimeoutMs = 30_000, migrations = currentMigrations } = options;
  let connection: Connection | undefined;
  try {
    const file = path === ':memory:' ? undefined : prepareStoreFile(path);
    if (file && existsSync(`${file}-wal`)) await inspectReadOnly(file, busyTimeoutMs, migrations);

    const opened = (connection = new Connection(file ?? path, { busyTimeoutMs }));
    const lock = new WriteLock(opened, file ? new WriterQueue(`${file}-queue`) : undefined);
    await bringUpToDate(opened, lock, migrations);
    return await opened.retryWhileBusy(() => assemble(opened, lock, file, migrations));
  } catch (error) {
    connection?.close();
    throw toStoreError(error, path);
  }
}

/** Closing a writable connection folds the log into the file, which would alter a file that we refuse. */
async function inspectReadOnly(file: string, busyTimeoutMs: number, migrations: readonly Migration[]) {
  const connection = new Connection(file, { busyTimeoutMs, readonly: true });
  try {
    checkLogBelongs(file, connection.db);
    await connection.retryWhileBusy(() => inspectFormat(connection.db, migrations));
  } finally {
    connection.close();
  }
}

function assemble(
  connection: Connection,
  lock: WriteLock,
  file: string | undefined,
  migrations: readonly Migration[],
): Store {
  const { db } = connection;
  const readId = db.prepare<[], { id: string }>('SELECT id FROM store');
  const id = readId.get()?.id;
  if (id === undefined) throw damaged(db.name, 'it has lost its id');
  const readFormat = db.prepare('PRAGMA user_version').pluck();
  const files = file ? new StoreFiles(file, connection) : undefined;
  const reader = createReader(connection);
  const write = prepareWriter(db);
  const checkFormat = prepareFormatCheck(db, migrations);
  const bell = file ? new Bell(`${file}-bell`, connection.prepareCommitDetector()) : undefined;
  const ring = () => bell?.ring();
  const lockedReader = prepareLockedReader(connection, reader);

  /** Since it was opened, a newer release may have migrated the store, or SQLite restored another into it. */
  function checkSameStore(): void {
    if (readId.get()?.id === id && readFormat.get() === migrations.length) return;
    checkFormat();
    throw storeReplaced(
      db.name,
      'another store, or an earlier format of it, has been restored into its file',
    );
  }

  async function takeLock(): Promise<HeldLock> {
    const held = await lock
      .acquire((wait) => bell?.mutedDuring(wait) ?? wait)
      .catch(async (error: unknown) => {
        await files?.verify();
        throw error;
      });
    try {
      if (!files || files.areAsSeen) {
        connection.run(checkSameStore);
        return held;
      }
    } catch (error) {
      held.release();
      throw error;
    }
    held.release();
    await files?.verify();
    return takeLock();
  }

  /** For the reads with which the engine begins to look, and by which waiters poll. */
  function verified<Args extends unknown[], T>(read: (...args: Args) => Promise<T>) {
    return (...args: Args) =>
      !files || files.areAsSeen ? read(...args) : files.verify().then(() => read(...args));
  }

  async function begin(): Promise<StoreTransaction> {
    const held = await takeLock();
    return {
      async commit(changes) {
        held.commit(() => write(changes));
        files?.noteCommit();
        ring();
      },
      rollback: async () => held.release(),
      ...lockedReader(),
    };
  }

  return {
    ...reader,
    soonestTimers: verified(reader.soonestTimers.bind(reader)),
    readJournal: verified(reader.readJournal.bind(reader)),
    journalHead: verified(reader.journalHead.bind(reader)),
    id,
    begin,
    listen: (onRing) => bell?.listen(onRing) ?? (() => {}),
    async openUpkeep() {
      await files?.verify();
      const { sqliteUpkeep } = await import('./upkeep.js');
      return sqliteUpkeep({ connection, file, reader, takeLock, write, ring });
    },
    openSearch: async () => (await import('./search.js')).sqliteSearch(connection),
    async close() {
      bell?.close();
      (files ?? connection).close();
    },
  };
}
