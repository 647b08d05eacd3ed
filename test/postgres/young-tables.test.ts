import { expect, test, vi } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { actor, commit, entry, payload } from '../store/rows.js';
import { hasNoServer, scratchStore, sql } from './support.js';

const ACTORS = 500;

test.skipIf(hasNoServer)(
  'plans that were made for empty tables find an actor without reading the others',
  async () => {
    const { url, schema } = scratchStore();
    const store = await openPostgresStore(url);
    for (const [first, count] of [
      [1, 1],
      [2, ACTORS - 1],
    ]) {
      const actors = Array.from({ length: count }, (_, n) => actor(first + n));
      const payloads = actors.map(({ id }) => payload('input', '{}', { id }));
      await commit(store, {
        actors,
        payloads,
        journal: actors.map(({ id, createdSeq }) => entry(createdSeq, { id })),
      });
    }
    await store.close();

    // A session hands in its counts as it ends.
    const counted = `SELECT n_tup_ins, seq_tup_read + idx_tup_fetch AS read FROM pg_stat_user_tables
                   WHERE schemaname = '${schema}' AND relname = 'actors'`;
    await vi.waitUntil(async () => Number((await sql(counted))[0].n_tup_ins) === ACTORS, { timeout: 30_000 });
    expect(Number((await sql(counted))[0].read)).toBeLessThan(5 * ACTORS);
  },
);

test.skipIf(hasNoServer)('a page of a crowded audience is read without the rest of it', async () => {
  const { url, schema } = scratchStore();
  const store = await openPostgresStore(url);
  const actors = Array.from({ length: 10 * ACTORS }, (_, n) =>
    actor(n + 1, n % 2 ? { lane: 'many' } : { audience: [n % 1000 ? 'many' : 'few'] }),
  );
  await commit(store, { actors });
  const page = { createdAfter: 995, limit: 10 };
  expect(await store.findByAudience(['few', 'many'], page)).toHaveLength(10);
  await sql(`ANALYZE ${schema}.audiences, ${schema}.actors`);
  expect(await store.findByAudience(['few', 'many'], page)).toHaveLength(10);
  await store.close();

  const counted = `SELECT sum(seq_tup_read + idx_tup_fetch) AS read
                   FROM pg_stat_user_tables WHERE schemaname = '${schema}' AND relname IN ('actors', 'audiences')`;
  const hasReported = async () => Number((await sql(counted))[0].read) > 0;
  await vi.waitUntil(hasReported, { timeout: 30_000 });
  expect(Number((await sql(counted))[0].read)).toBeLessThan(150);
});
