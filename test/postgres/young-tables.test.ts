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
