import { migrateRows } from '../../../runtime/maintenance/migration/migrate.js';
import { systemClock } from '../../os/system-clock.js';
import type { Connection } from './connection.js';
import { createReader } from './reader.js';
import { prepareWriter } from './writer.js';

/** The caller holds the lock, and commits. Nothing else uses the connection yet, so no read sees half the work. */
export async function migrateSqliteRows(connection: Connection, format: number): Promise<void> {
  const reader = createReader(connection);
  const write = prepareWriter(connection.db);
  await migrateRows(
    { ...reader, write: async (changes) => connection.run(() => write(changes)) },
    { format, head: await reader.journalHead(), now: systemClock.now() },
  );
}
