import { describe, expect, test } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { createReader } from '../../src/adapters/store/postgres/reader.js';
import { hasNoServer, scratchStore, sql } from './support.js';

const ROWS = 20_000;

const rowsRead = ({ Plans = [], ...node }) =>
  Math.max(
    node['Actual Loops'] * (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)),
    ...Plans.map(rowsRead),
  );

describe.skipIf(hasNoServer)('a search by state', () => {
  test('reads few rows of a long history, whether or not the table has been analysed', async () => {
    const { url, schema } = scratchStore();
    await (await openPostgresStore(url)).close();
    await sql(`
      INSERT INTO ${schema}.actors (created_seq, changed_seq, kind, id, version, state, group_name, timers, snapshot)
      SELECT n, n, (ARRAY ['prompt', 'task'])[n % 2 + 1], n, 1,
        CASE WHEN n % 2 = 0 THEN 'denied' WHEN n > ${ROWS * 0.97} THEN 'ready' ELSE 'done' END, 'board', '', ''
      FROM generate_series(1, ${ROWS}) AS n`);
    const explain = (text, values) => sql({ text: `EXPLAIN (ANALYZE, FORMAT JSON) ${text}`, values });
    const { findActors } = createReader(explain, schema);

    const atWork = [
      { kind: 'task', states: ['ready', 'running'], group: 'board', limit: 1 },
      { kind: 'task', states: ['ready'], limit: 10 },
      { kind: 'prompt', states: ['done', 'pending'], newestFirst: true, limit: 10 },
    ];
    const laterPage = { kind: 'task', states: ['done'], createdAfter: ROWS / 2, limit: 10 };
    async function scansAmong(queries) {
      const explained = await Promise.all(queries.map(findActors));
      return queries.filter((_, n) => rowsRead(explained[n][0]['QUERY PLAN'][0].Plan) > ROWS / 20);
    }

    expect(await scansAmong(atWork)).toEqual([]);
    await sql(`ANALYZE ${schema}.actors`);
    expect(await scansAmong([...atWork, laterPage])).toEqual([]);
  });
});
