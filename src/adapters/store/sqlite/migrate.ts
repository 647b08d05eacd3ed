import { migrateRows } from '../../../runtime/maintenance/migration/migrate.js';
import {
  WorkUnderWay,
  type OlderRow,
  type OlderStore,
} from '../../../runtime/maintenance/migration/older-store.js';
import { systemClock } from '../../os/system-clock.js';
import { systemProcesses } from '../../os/system-processes.js';
import type { Connection } from './connection.js';
import { createReader } from './reader.js';
import { prepareWriter } from './writer.js';

const OLDER_ROWS = `SELECT created_seq AS createdSeq, id, snapshot, timers FROM actors
  WHERE kind = :kind AND state = :state AND created_seq > :createdAfter ORDER BY created_seq LIMIT :limit`;

export function workUnderWay(connection: Connection, format: number): WorkUnderWay {
  const { db } = connection;
  const store: OlderStore = {
    label: db.name,
    format,
    now: async () => systemClock.now(),
    rows: (query) =>
      connection.retryWhileBusy(() => db.prepare<typeof query, OlderRow>(OLDER_ROWS).all(query)),
  };
  return new WorkUnderWay(store, systemProcesses);
}

/** The caller holds the lock, and commits. Nothing else uses the connection yet, so no read sees half the work. */
export async function rewriteRows(connection: Connection, format: number): Promise<void> {
  const reader = createReader(connection);
  const write = prepareWriter(connection.db);
  await migrateRows(
    { ...reader, write: async (changes) => connection.run(() => write(changes)) },
    { format, head: await reader.journalHead(), now: systemClock.now() },
  );
}
