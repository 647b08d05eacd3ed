import { readFileSync } from 'node:fs';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findPostgres, startPostgres } from '../../scripts/postgres-server.js';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { testFixture } from '../fixtures/fixture-contract.js';
import { fixturesWith, pathOf } from '../fixtures/folders.js';
import { testMigration } from '../fixtures/migration-contract.js';
import { openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore, serverUrl, sql, uniqueName, urlWith } from './support.js';

const FORMAT_1 = 'format-1-postgres';

const dumpOf = (fixture) => readFileSync(pathOf(fixture, 'dump.sql'), 'utf8');

async function copyOf(fixture) {
  const { url, schema } = scratchStore();
  await sql(dumpOf(fixture).replaceAll('handraise_fixture', schema));
  const inSchema = urlWith(serverUrl, { search: `options=--search_path%3D${schema}` });
  const format = async () => (await sql(`SELECT format FROM ${schema}.store`))[0].format;
  return { store: url, schema, sql: (text) => sql(text, inSchema), format };
}

const stores = { copyOf, emptyStore: () => scratchStore().url };

describe.skipIf(hasNoServer).for(fixturesWith('dump.sql'))('a store of %s', (fixture) => {
  testFixture(fixture, stores);
});

describe.skipIf(hasNoServer)('the migration of format 1', () => {
  testMigration(FORMAT_1, stores);

  test('tells a user who does not own the tables who can make it', async () => {
    const [{ store, schema, format }, username] = [await copyOf(FORMAT_1), uniqueName()];
    await sql(`CREATE USER ${username} PASSWORD 'secret'; GRANT USAGE ON SCHEMA ${schema} TO ${username};
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO ${username}`);
    onTestFinished(() => sql(`DROP OWNED BY ${username}; DROP USER ${username}`));
    const asUser = urlWith(store, { username, password: 'secret' });
    await expect(openPostgresStore(asUser)).rejects.toMatchObject({
      code: 'store_denied',
      message: expect.stringContaining('only the user who owns its tables'),
    });
    expect(await format()).toBe(1);
    await openRuntime({ store });
    const { hr, session } = await openRuntime({ store: asUser });
    expect(await hr.prompts.deny((await session.raise({ title: 'Go?' })).id)).toEqual({ status: 'recorded' });
  });

  test('gives way to a dump that is reading the store, and is made once that has ended', async () => {
    const { store, schema, format } = await copyOf(FORMAT_1);
    const dump = new pg.Client(serverUrl);
    await dump.connect();
    onTestFinished(() => dump.end());
    await dump.query(`BEGIN; LOCK TABLE ${schema}.store IN ACCESS SHARE MODE`);
    await expect(openPostgresStore(store, { busyTimeoutMs: 1 })).rejects.toMatchObject({
      code: 'store_busy',
    });
    expect(await format()).toBe(1);
    await dump.query('COMMIT');
    await openRuntime({ store });
    expect(await format()).toBe(2);
  });
});

test.skipIf(hasNoServer || !findPostgres())(
  'under a publication of all tables, a store can be made or migrated, and its changes are published',
  async () => {
    const server = await startPostgres(findPostgres(), ['fsync=off', 'wal_level=logical']);
    onTestFinished(() => server.remove());
    const run = (text) => sql(text, server.url);
    await run(dumpOf(FORMAT_1));
    await run('CREATE PUBLICATION everything FOR ALL TABLES');
    await run(`SELECT pg_create_logical_replication_slot('follower', 'pgoutput')`);

    for (const namespace of ['fixture', 'new']) {
      const { hr, session } = await openRuntime({ store: urlWith(server.url, { namespace }) });
      await hr.prompts.deny((await session.raise({ title: `Asked in ${namespace}`, input: {} })).id);
      // A prune deletes from three tables, and updates the fourth.
      expect((await hr.prune({ olderThan: 0 })).actors.prompt).toBeGreaterThan(0);
      await hr.close();
    }
    const changes = await run(`SELECT data FROM pg_logical_slot_get_binary_changes(
      'follower', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')`);
    const published = Buffer.concat(changes.map(({ data }) => data)).toString();
    expect(published).toContain('Asked in fixture');
    expect(published).toContain('Asked in new');
    const keyless = await run(`SELECT tablename FROM pg_publication_tables WHERE NOT EXISTS (
      SELECT FROM pg_index WHERE indisprimary AND indrelid = format('%I.%I', schemaname, tablename)::regclass)`);
    expect(keyless).toEqual([]);
  },
);
