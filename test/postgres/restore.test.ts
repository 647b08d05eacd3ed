import { describe } from 'vitest';
import { restoreContract } from '../engine/restore-contract.js';
import { openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore, sql } from './support.js';

const TABLES = ['store', 'actors', 'payloads', 'audiences', 'counts', 'journal'];

/** In one transaction, and with no session ended, so that only the rows tell of it. */
function copyRows(from, to) {
  const copy = (table) =>
    `TRUNCATE ${to}.${table}; INSERT INTO ${to}.${table} SELECT * FROM ${from}.${table}`;
  const lock = `LOCK ${TABLES.map((table) => `${to}.${table}`).join(', ')}`;
  return sql([`SELECT ${to}.take_lock(NULL, 0, 0)`, lock, ...TABLES.map(copy)].join('; '));
}

describe.skipIf(hasNoServer)('a PostgreSQL store that is restored', () => {
  restoreContract(async () => {
    const { url, schema } = scratchStore();
    const runtime = await openRuntime({ store: url, config: { jobs: { grace: 100 } } });
    async function backUp() {
      const { schema: backup } = scratchStore();
      const tables = TABLES.map((table) => `CREATE TABLE ${backup}.${table} AS TABLE ${schema}.${table}`);
      await sql([`CREATE SCHEMA ${backup}`, ...tables].join('; '));
      return (into = { schema }) => copyRows(backup, into.schema);
    }
    return { ...runtime, schema, backUp };
  });
});
