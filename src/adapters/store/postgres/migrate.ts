import type { Changes } from '../../../runtime/engine/store.js';
import { migrateRows } from '../../../runtime/maintenance/migration/migrate.js';
import { batchingReader } from './batching-reader.js';
import { ServerClock, type Query } from './connection.js';
import { createReader } from './reader.js';
import { writeSql } from './text.js';

/** The caller holds the lock, and commits. */
export async function migratePostgresRows(query: Query, schema: string, format: number): Promise<void> {
  const clock = new ServerClock();
  const reader = batchingReader(createReader(query, schema, clock));
  const write = async (changes: Changes) => void (await query(writeSql(schema, 0, changes)));
  // Reading the timers also sets `clock`.
  await reader.soonestTimers(0);
  await migrateRows({ ...reader, write }, { format, head: await reader.journalHead(), now: clock.now() });
}
