import { chmodSync, closeSync, existsSync, openSync, realpathSync, statSync } from 'node:fs';
import type { Store, StoreTransaction } from '../../../runtime/engine/store.js';
import { bestEffort } from '../../os/system-calls.js';
import { Bell } from './bell.js';
import { Connection } from './connection.js';
import { damaged, foreign, toStoreError } from './faults.js';
import { createReader } from './reader.js';
import {
  bringUpToDate,
  inspectFormat,
  migrations as currentMigrations,
  prepareFormatCheck,
  type Migration,
} from './schema.js';
import { WriteLock, WriterQueue, type HeldLock } from './write-lock.js';
import { prepareWriter, WriterCache } from './writer.js';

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
  const id = db.prepare<[], { id: string }>('SELECT id FROM store').get()?.id;
  if (id === undefined) throw damaged(db.name, 'it has lost its id');
  const reader = createReader(connection);
  const write = prepareWriter(db);
  const checkFormat = prepareFormatCheck(db, migrations);
  const bell = file ? new Bell(`${file}-bell`, connection.prepareCommitDetector()) : undefined;
  const ring = () => bell?.ring();
  const cache = new WriterCache(reader, connection.prepareCommitDetector());

  async function takeLock(): Promise<HeldLock> {
    const held = await lock.acquire();
    try {
      // A newer release may have migrated the store since it was opened.
      connection.run(checkFormat);
    } catch (error) {
      held.release();
      throw error;
    }
    return held;
  }

  async function begin(): Promise<StoreTransaction> {
    const held = await takeLock();
    const reads = await cache.reader().catch((error: unknown) => {
      held.release();
      throw error;
    });
    return {
      async commit(changes) {
        held.commit(() => write(changes));
        cache.noteCommit(changes);
        ring();
      },
      rollback: async () => held.release(),
      ...reads,
    };
  }

  /** Upkeep shares this connection, so the cache would not notice its commits. */
  async function takeLockForUpkeep(): Promise<HeldLock> {
    const held = await takeLock();
    cache.forget();
    return held;
  }

  return {
    ...reader,
    id,
    begin,
    listen: (onRing) => bell?.listen(onRing) ?? (() => {}),
    async openUpkeep() {
      const { sqliteUpkeep } = await import('./upkeep.js');
      return sqliteUpkeep({ connection, file, reader, takeLock: takeLockForUpkeep, write, ring });
    },
    async close() {
      bell?.close();
      connection.close();
    },
  };
}

/**
 * Makes the file if it is missing, and gives its real path, so that every route to it finds the same side
 * files. SQLite would make it readable by all; its own side files copy the mode that is set here.
 */
function prepareStoreFile(path: string): string {
  // Never open a file that exists: closing any descriptor drops every lock that this process holds on it.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));

  const stats = statSync(path);
  if (stats.isDirectory()) throw foreign(path, 'a folder');
  if (!stats.isFile()) throw foreign(path, 'a device, pipe or socket');
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (stats.size === 1) throw foreign(path, 'some other kind of file');
  if (stats.size === 0) bestEffort(() => chmodSync(path, stats.mode & 0o600));
  return realpathSync(path);
}
