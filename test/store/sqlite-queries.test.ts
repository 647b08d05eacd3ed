import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  countActorsSql,
  findActorsSql,
  firstInLineSql,
} from '../../src/adapters/store/sqlite/actor-query.js';
import { migrations } from '../../src/adapters/store/sqlite/schema.js';
import { actor, commit } from './rows.js';
import { openStore } from './sqlite-fixture.js';

function planOf(text) {
  const db = new Sqlite(':memory:');
  onTestFinished(() => db.close());
  for (const migrate of migrations) migrate(db);
  const values = Array.from(text.matchAll(/\?/g), () => 1);
  const steps = db.prepare(`EXPLAIN QUERY PLAN ${text}`).all(...values);
  return steps.map(({ detail }) => detail).join('\n');
}

const states = ['pending', 'approved'];

test.each([
  [{ keys: ['a'] }, 'actors_by_key (kind=? AND key=?)'],
  [{ keys: ['a', 'b', 'c', 'd'], states }, 'actors_by_key (kind=? AND key=?)'],
  [{ states }, 'actors_by_state (kind=? AND state=?)'],
  [{ states, createdAfter: 5 }, 'actors_by_state (kind=? AND state=? AND rowid>?)'],
  [{ session: 's' }, 'actors_by_session (kind=? AND session=?)'],
  [{ session: 's', states }, 'actors_by_session (kind=? AND session=? AND state=?)'],
  [
    { session: 's', states, createdAfter: 5 },
    'actors_by_session (kind=? AND session=? AND state=? AND rowid>?)',
  ],
  [{ createdAfter: 5 }, 'INTEGER PRIMARY KEY (rowid>?)'],
  [{ group: 'g', states }, 'actors_by_group (kind=? AND group_name=? AND state=?)'],
  [{ idPrefix: 'ab' }, 'actors_by_id (kind=? AND id>? AND id<?)'],
])('%j searches %s', (conditions, search) => {
  const filter = { kind: 'prompt', ...conditions };
  expect(planOf(findActorsSql({ ...filter, limit: 1 }).text)).toContain(search);
  expect(planOf(findActorsSql({ ...filter, limit: 1, newestFirst: true }).text)).toContain(search);
  expect(planOf(countActorsSql(filter).text)).toContain(search);
});

test.each([{ keys: ['a'], newestFirst: true }, { states: ['pending'] }, { createdAfter: 5 }])(
  '%j is read in order, with no sort',
  (conditions) => {
    expect(planOf(findActorsSql({ kind: 'prompt', ...conditions, limit: 1 }).text)).not.toContain('B-TREE');
  },
);

test.each([undefined, 'a'])('the front of the line for lane %j is read with no scan or sort', (lane) => {
  expect(planOf(firstInLineSql({ kind: 'task', group: 'g', lane }, 1).text)).toMatch(
    /^SEARCH actors USING INDEX actors_by_(rank|lane) \(kind=\? AND group_name=\?[^\n]*$/,
  );
});

test('no fixed statement scans or sorts a table that grows', async () => {
  const prepare = vi.spyOn(Sqlite.prototype, 'prepare');
  await openStore(':memory:');
  const texts = prepare.mock.calls
    .map(([text]) => text)
    .filter((text) => /actors|audiences|journal/.test(text));
  prepare.mockRestore();
  const plans = texts.map(planOf).join('\n');
  expect(plans).toContain('INDEX actors_by_due_at');
  expect(plans).toContain('audiences USING PRIMARY KEY (name=? AND actor>?)');
  expect(plans).toContain('actors_by_audience (lane=? AND rowid>?)');
  expect(plans).not.toMatch(/SCAN (actors|payloads|audiences|journal)|B-TREE/);
});

test('a query is prepared once, whatever its values', async () => {
  const store = await openStore(':memory:');
  const prepare = vi.spyOn(Sqlite.prototype, 'prepare');
  onTestFinished(() => prepare.mockRestore());
  await store.findActors({ kind: 'prompt', keys: ['a', 'b'], limit: 1 });
  await store.findActors({ kind: 'grant', keys: ['c', 'd', 'e'], limit: 2 });
  expect(prepare).toHaveBeenCalledOnce();
});

test('a read sees the store as it was when it was called', async () => {
  const store = await openStore(':memory:');
  const transaction = await store.begin();
  const count = store.countActors({ kind: 'prompt' });
  await transaction.commit({ actors: [actor(1)], payloads: [], journal: [] });
  expect(await count).toBe(0);
});

test('the few live actors are found among a hundred thousand finished ones', async () => {
  const store = await openStore(':memory:');
  const actors = Array.from({ length: 100_000 }, (_, n) =>
    actor(n + 1, { state: 'succeeded', session: 'coder', key: `key-${n + 1}` }),
  );
  const live = Object.assign(actors[76_542], { state: 'pending', dueAt: 9 });
  await commit(store, { actors });
  for (const filter of [
    { states },
    { states, session: 'coder' },
    { keys: [live.key] },
    { idPrefix: live.id },
  ]) {
    expect(await store.findActors({ kind: 'prompt', ...filter, limit: 10 })).toEqual([live]);
  }
  expect(await store.soonestTimers(64)).toEqual([{ kind: 'prompt', id: live.id, dueAt: 9 }]);
});
