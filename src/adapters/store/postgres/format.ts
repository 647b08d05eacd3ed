import { HandraiseError } from '../../../base/error.js';
import { foreignStore, storeTooNew } from '../faults.js';
import type { Address } from './address.js';
import type { Query } from './connection.js';
import { pg } from './driver.js';
import { FORMAT, LOCK_CLASS, migrations } from './schema.js';

/**
 * Opening waits for a lock in short tries. Every query of the store queues behind an ALTER TABLE that waits, as for
 * a dump to end, and a long wait for another host's migration would pass for a server that has gone silent.
 */
const SHORT_WAIT = 'SET LOCAL lock_timeout = 2000';
const LOCK_NOT_AVAILABLE = '55P03';
const INSUFFICIENT_PRIVILEGE = '42501';

export function checkFormat(format: number, { label }: Address): void {
  if (format > FORMAT) throw storeTooNew(label, format, FORMAT);
}

export const isOlder = (format: number): boolean => format > 0 && format < FORMAT;

/** Makes or migrates the schema if need be, and gives the store's id. Any number of hosts may do so at once. */
export async function bringUpToDate(
  query: Query,
  address: Address,
  begin: string,
  busyTimeoutMs: number,
): Promise<string> {
  for (const deadline = performance.now() + busyTimeoutMs; ;) {
    try {
      const { id, format } = await inspect(query, address);
      if (id !== undefined && format === FORMAT) return id;
      await (format === 0 ? create(query, address, begin) : migrate(query, address, begin, format));
    } catch (error) {
      if (sqlStateOf(error) !== LOCK_NOT_AVAILABLE || performance.now() >= deadline) throw error;
      await query('ROLLBACK');
    }
  }
}

async function create(query: Query, address: Address, begin: string): Promise<void> {
  const { schema } = address;
  await query(`${begin}; ${SHORT_WAIT}; SELECT pg_advisory_xact_lock(${LOCK_CLASS}, 0)`);
  // Another host may have done it while we waited.
  const { hasSchema, format } = await inspect(query, address);
  // An administrator may have made it, for a user who could not.
  if (!hasSchema) await query(`CREATE SCHEMA "${schema}"`);
  if (format === 0) await applySteps(query, schema, 0);
  await query('COMMIT');
}

async function migrate(query: Query, address: Address, begin: string, format: number): Promise<void> {
  const { schema, label } = address;
  const { workUnderWay, rewriteRows } = await import('./migrate.js');
  const work = workUnderWay(query, address, format);
  // Another host may do it at any moment before we have the lock.
  const isStillToDo = async () => (await inspect(query, address)).format === format;
  // Before the lock too, so that a refusal holds up none of the work that it protects.
  await work.refuseAny().catch(async (error: unknown) => {
    if (await isStillToDo()) throw error;
  });

  await query(`${begin}; ${SHORT_WAIT}; SELECT "${schema}".take_lock(NULL, 0, 0)`);
  if (await isStillToDo()) {
    await work.refuseAny();
    await applySteps(query, schema, format).catch((error: unknown) => {
      throw sqlStateOf(error) === INSUFFICIENT_PRIVILEGE ? notTheOwner(label, format) : error;
    });
    await rewriteRows(query, address, format);
  }
  await query('COMMIT');
}

async function applySteps(query: Query, schema: string, format: number): Promise<void> {
  for (const migration of migrations.slice(format)) await query(migration(schema));
  await query(`UPDATE "${schema}".store SET format = ${FORMAT}`);
}

const sqlStateOf = (error: unknown) => (error instanceof pg.DatabaseError ? error.code : undefined);

function notTheOwner(label: string, format: number): HandraiseError {
  return new HandraiseError(
    'store_denied',
    `The store at ${label} has format ${format}, and only the user who owns its tables can migrate it. ` +
      'It is untouched. Open it once as that user, as with "handraise inbox".',
  );
}

/** Format 0 is an empty schema, or none. Refuses what we must not write to, and writes nothing. */
export async function inspect(query: Query, address: Address) {
  const { schema, label } = address;
  const [found] = await query<{ encoding: string; hasSchema: boolean; isOurs: boolean; isEmpty: boolean }>(
    `SELECT current_setting('server_encoding') AS encoding, space.oid IS NOT NULL AS "hasSchema",
       EXISTS (SELECT FROM pg_proc WHERE pronamespace = space.oid AND proname = 'take_lock') AS "isOurs",
       NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = space.oid) AS "isEmpty"
     FROM (SELECT) AS always LEFT JOIN pg_namespace space ON nspname = $1`,
    [schema],
  );
  if (found?.encoding !== 'UTF8') {
    throw new HandraiseError(
      'store_failed',
      `The database at ${label} has the encoding ${found?.encoding}, which cannot hold all text. Use one made with ENCODING 'UTF8'.`,
    );
  }
  if (found.isEmpty) return { hasSchema: found.hasSchema, format: 0, id: undefined };
  const [store] = found.isOurs
    ? await query<{ id: string; format: number }>(`${SHORT_WAIT}; SELECT id, format FROM "${schema}".store`)
    : [];
  if (!store)
    throw foreignStore(
      label,
      `a database whose schema "${schema}" holds something else`,
      'Choose a `?namespace=`.',
    );
  checkFormat(store.format, address);
  return { hasSchema: true, ...store };
}
