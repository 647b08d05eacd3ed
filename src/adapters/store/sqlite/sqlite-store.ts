import type { Store, StoreTransaction } from '../../../runtime/engine/store.js';
import { Bell } from './bell.js';
import { Connection } from './connection.js';
import { damaged, toStoreError } from './faults.js';
import { bringUpToDate, inspectFormat, prepareFormatCheck, type Migration } from './format.js';
import { createReader } from './reader.js';
import { migrations as currentMigrations } from './schema.js';
import { hasWriteAheadLog, prepareStoreFile } from './store-file.js';
import { TicketQueue } from './ticket-queue.js';
import { WriteLock, type HeldLock } from './write-lock.js';
import { prepareWriter } from './writer.js';
import { WriterMemory } from './writer-memory.js';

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
    if (file && hasWriteAheadLog(file)) await inspectReadOnly(file, busyTimeoutMs, migrations);

    const opened = (connection = new Connection(file ?? path, { busyTimeoutMs }));
    const lock = new WriteLock(opened, file ? new TicketQueue(`${file}-queue`) : undefined);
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
  const memory = new WriterMemory(reader, connection.prepareCommitDetector());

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
    const reads = await memory.reader().catch((error: unknown) => {
      held.release();
      throw error;
    });
    return {
      async commit(changes) {
        held.commit(() => write(changes));
        memory.note(changes);
        bell?.ring();
      },
      rollback: async () => held.release(),
      ...reads,
    };
  }

  /** Upkeep shares the connection, so its commits do not show as another's. */
  async function takeLockForUpkeep(): Promise<HeldLock> {
    const held = await takeLock();
    memory.forget();
    return held;
  }

  return {
    ...reader,
    id,
    begin,
    listen: (onRing) => bell?.listen(onRing) ?? (() => {}),
    async openUpkeep() {
      const { sqliteUpkeep } = await import('./upkeep.js');
      return sqliteUpkeep({
        connection,
        file,
        reader,
        takeLock: takeLockForUpkeep,
        write,
        ring: () => bell?.ring(),
      });
    },
    async close() {
      bell?.close();
      connection.close();
    },
  };
}
