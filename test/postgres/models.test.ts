import { afterAll, describe } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { testModels } from '../models/suites.js';
import { hasNoServer, serverUrl, sql, uniqueName, urlWith } from './support.js';

/*
 * A schema for each path and connections for each step would be most of the cost, so both are used again.
 * Each open store still has connections of its own, and its writer has to catch up with what others did.
 */
describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  const storages = [];
  const emptied = [];
  afterAll(() => Promise.all(storages.map((storage) => storage.remove())));

  function newStorage() {
    const namespace = uniqueName();
    const schema = `handraise_${namespace}`;
    const idle = [];
    const storage = {
      async open() {
        const store = idle.shift() ?? (await openPostgresStore(urlWith(serverUrl, { namespace })));
        // The models bring their own clock, and need holders that let a lease lapse, which one on a server never does.
        return { ...store, server: undefined, close: async () => void idle.push(store) };
      },
      async drop() {
        const deletions = ['actors', 'payloads', 'audiences', 'journal'].map(
          (table) => `DELETE FROM ${schema}.${table};`,
        );
        await sql(`${deletions.join(' ')} UPDATE ${schema}.store SET highest_deleted_seq = 0`);
        emptied.push(storage);
      },
      async remove() {
        await Promise.all(idle.map((store) => store.close()));
        await sql(`DROP SCHEMA IF EXISTS ${schema} CASCADE`);
      },
    };
    storages.push(storage);
    return storage;
  }

  testModels(async () => emptied.pop() ?? newStorage());
});
