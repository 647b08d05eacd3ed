import type { Changes } from '../../../runtime/engine/store.js';
import { migrateRows } from '../../../runtime/maintenance/migration/migrate.js';
import {
  WorkUnderWay,
  type OlderRow,
  type OlderStore,
} from '../../../runtime/maintenance/migration/older-store.js';
import { systemProcesses } from '../../os/system-processes.js';
import type { Address } from './address.js';
import { batchingReader } from './batching-reader.js';
import { ServerClock, type Query } from './connection.js';
import { createReader } from './reader.js';
import { writeChanges } from './upload.js';

export function workUnderWay(query: Query, { schema, label }: Address, format: number): WorkUnderWay {
  const store: OlderStore = {
    label,
    format,
    now: () => serverTime(query),
    rows: ({ kind, state, createdAfter, limit }) =>
      query<OlderRow>(
        `SELECT created_seq AS "createdSeq", id, snapshot, timers FROM "${schema}".actors
         WHERE kind = $1 AND state = $2 AND created_seq > $3 ORDER BY created_seq LIMIT $4`,
        [kind, state, createdAfter, limit],
      ),
  };
  return new WorkUnderWay(store, systemProcesses);
}

/** The caller holds the lock, and commits. */
export async function rewriteRows(query: Query, { schema }: Address, format: number): Promise<void> {
  const reader = batchingReader(createReader(query, schema, new ServerClock()));
  const write = (changes: Changes) => writeChanges(query, schema, changes);
  const [head, now] = [await reader.journalHead(), await serverTime(query)];
  await migrateRows({ ...reader, write }, { format, head, now });
}

async function serverTime(query: Query): Promise<number> {
  const [row] = await query<{ now: number }>(
    'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now',
  );
  if (!row) throw new Error('The server gave no time.');
  return row.now;
}
