import { HandraiseError } from '../../../base/error.js';
import type { ActorName, Changes } from '../../../runtime/engine/store.js';
import {
  ACTORS_PER_PAGE,
  BYTES_PER_PAGE,
  type StoreUpkeep,
  type WholeActor,
} from '../../../runtime/engine/store-upkeep.js';
import { storeNotEmpty } from '../faults.js';
import type { Address } from './address.js';
import { batchingReader } from './batching-reader.js';
import { postgresChecks } from './checks.js';
import { Connection, ServerClock, type Query } from './connection.js';
import { isConnectionFault, toStoreError } from './faults.js';
import { createReader } from './reader.js';
import { checkFormat } from './format.js';
import { ACTOR_COLUMNS, isActor } from './schema.js';
import { writeIndexing } from './search.js';
import { fromStored } from './text.js';
import { writeChanges } from './upload.js';

const SILENCE_MS = 60_000;
/** Well within the time for which the server lets the holder of the lock say nothing. */
const HEARTBEAT_MS = 250;

/** A slow reader of an export holds no lock, so the server may wait for it. */
const BEGIN_VIEW = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL jit = off; SELECT`;

/** Upkeep has a connection of its own, and does not retry if that is lost. `begin` opens a writer's transaction. */
export function postgresUpkeep(address: Address, begin: string): StoreUpkeep {
  const { schema, label } = address;
  const connection = new Connection(address, { silenceMs: SILENCE_MS });
  const readerOn = (query: Query) => batchingReader(createReader(query, schema, new ServerClock()));

  /** Whatever `work` has not committed is rolled back. */
  async function inTransaction<T>(opening: string, work: (query: Query) => Promise<T>): Promise<T> {
    const session = await connection.withRetry(async (query) => query);
    const query: Query = (text, values) =>
      session<never>(text, values).catch((error: unknown) => {
        throw text === 'COMMIT' && isConnectionFault(error)
          ? commitInDoubt(label)
          : toStoreError(error, label);
      });
    try {
      await query(opening);
      return await work(query);
    } finally {
      await session('ROLLBACK').catch(() => {});
    }
  }

  const underLock = (work: (query: Query, head: number) => Promise<void>) =>
    inTransaction(begin, async (query) => {
      const [row] = await query<{ lock: { format: number; head: number } }>(
        `SELECT "${schema}".take_lock(NULL, 0, 0) AS lock`,
      );
      if (!row) throw new Error('The server gave no lock.');
      checkFormat(row.lock.format, address);
      await work(query, row.lock.head);
      await query('COMMIT');
      // The commit stands, and the poll covers a lost ring.
      await query(`NOTIFY "${schema}"`).catch(() => {});
    });

  return {
    view: (look) =>
      inTransaction(BEGIN_VIEW, (query) =>
        look({ ...readerOn(query), wholeActors: (after) => wholeActors(query, schema, after) }),
      ),

    amend: (plan) =>
      underLock(async (query) => {
        const {
          emptiedActors = [],
          removedActors = [],
          removedEntries = [],
          changes,
          indexing,
        } = await plan(readerOn(query));
        const deleteFrom = async (table: string, column: string, actors: readonly ActorName[]) => {
          // Even a DELETE of nothing would make every writer forget its working set.
          if (actors.length === 0) return;
          await query(
            `DELETE FROM "${schema}".${table} WHERE ${column} = ANY (ARRAY (
               SELECT (SELECT created_seq FROM "${schema}".actors WHERE ${isActor('wanted')})
               FROM unnest($1::text[], $2::text[]) AS wanted (kind, id)))`,
            [actors.map(({ kind }) => kind), actors.map(({ id }) => id)],
          );
        };
        for (const table of ['payloads', 'search_entries'])
          await deleteFrom(table, 'actor', [...emptiedActors, ...removedActors]);
        await deleteFrom('audiences', 'actor', removedActors);
        await deleteFrom('actors', 'created_seq', removedActors);
        if (removedEntries.length > 0)
          await query(`DELETE FROM "${schema}".journal WHERE seq = ANY ($1::bigint[])`, [removedEntries]);
        if (changes) await writeChanges(query, schema, changes);
        if (indexing) await writeIndexing(query, schema, indexing);
      }),

    load: (fill) =>
      underLock(async (query, head) => {
        if (head > 0) throw storeNotEmpty(label);
        // The heartbeat keeps the lock while the source is slow, and a frozen process still loses it.
        const heartbeat = setInterval(() => void query('SELECT').catch(() => {}), HEARTBEAT_MS).unref();
        const draft = {
          ...readerOn(query),
          write: (changes: Changes) => writeChanges(query, schema, changes),
        };
        const newHead = await fill(draft).finally(() => clearInterval(heartbeat));
        // An imported journal has gaps, so raising `removals` makes other writers drop their working sets.
        await query(`UPDATE "${schema}".store SET highest_deleted_seq = $1, removals = removals + 1`, [
          newHead,
        ]);
      }),

    checks: postgresChecks(address, connection),
    close: () => connection.close(),
  };
}

async function wholeActors(query: Query, schema: string, createdAfter: number): Promise<WholeActor[]> {
  const itsPayloads = `FROM "${schema}".payloads WHERE actor = created_seq`;
  // The length of a large value is known without reading it.
  const rows = await query<Omit<WholeActor, 'payloads'> & { texts: [string, string][] | null }>(
    `SELECT ${ACTOR_COLUMNS}, (SELECT json_agg(ARRAY [name, text] ORDER BY name) ${itsPayloads}) AS texts FROM (
       SELECT *, sum(bytes) OVER (ORDER BY created_seq) - bytes AS bytes_before FROM (
         SELECT *, octet_length(snapshot) + (SELECT coalesce(sum(octet_length(text)), 0) ${itsPayloads}) AS bytes
         FROM "${schema}".actors WHERE created_seq > $1 ORDER BY created_seq LIMIT ${ACTORS_PER_PAGE}) page) sized
     WHERE bytes_before <= ${BYTES_PER_PAGE} ORDER BY created_seq`,
    [createdAfter],
  );
  return rows.map(({ texts, ...row }) => ({
    // Text inside JSON bypasses the driver's parser, so it is unescaped here.
    payloads: Object.fromEntries((texts ?? []).map(([name, text]) => [fromStored(name), fromStored(text)])),
    ...row,
  }));
}

function commitInDoubt(label: string): HandraiseError {
  return new HandraiseError(
    'store_in_doubt',
    `The connection to the store at ${label} broke during a commit. All of the change was made, or none: it is safe to try again.`,
  );
}
