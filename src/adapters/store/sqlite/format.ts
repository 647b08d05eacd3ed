import type { Database } from 'better-sqlite3';
import { storeTooNew } from '../faults.js';
import type { Connection } from './connection.js';
import { foreign } from './faults.js';
import type { WriteLock } from './write-lock.js';

/** "hand" in ASCII. It marks the file's header as ours. */
const APPLICATION_ID = 0x68616e64;

/** One step of the schema. All the steps that a store lacks run in one transaction. */
export type Migration = (db: Database) => void;

/** The store's format, or 0 if it is still empty. Refuses a file that we must not write, and writes nothing. */
export function inspectFormat(db: Database, migrations: readonly Migration[]): number {
  // One transaction, because another process may be creating the store right now.
  return db.transaction(() => {
    const applicationId = db.pragma('application_id', { simple: true });
    const format = Number(db.pragma('user_version', { simple: true }));
    if (applicationId === APPLICATION_ID && format > 0) {
      if (format > migrations.length) throw storeTooNew(db.name, format, migrations.length);
      return format;
    }
    if (applicationId === 0 && format === 0 && !db.prepare('SELECT 1 FROM sqlite_schema').get()) return 0;
    throw foreign(db.name, "another program's SQLite database");
  })();
}

/** A check that is cheap enough for every transaction. */
export function prepareFormatCheck(db: Database, migrations: readonly Migration[]): () => void {
  const userVersion = db.prepare('PRAGMA user_version').pluck();
  return () => {
    const format = Number(userVersion.get());
    if (format > migrations.length) throw storeTooNew(db.name, format, migrations.length);
  };
}

/** Takes the write lock only if there is something to create or migrate. */
export async function bringUpToDate(
  connection: Connection,
  lock: WriteLock,
  migrations: readonly Migration[],
): Promise<void> {
  const { db } = connection;
  const format = await connection.retryWhileBusy(() => inspectFormat(db, migrations));
  await connection.retryWhileBusy(() => connection.configure());
  if (format === migrations.length) return;

  const held = await lock.acquire();
  held.commit(() => {
    // Another process may have done it while we waited.
    for (const migrate of migrations.slice(inspectFormat(db, migrations))) migrate(db);
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${migrations.length}`);
  });
}
