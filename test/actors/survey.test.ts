import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Handraise } from '../../src/internal.js';
import { SCANNED_AT_ONCE } from '../../src/runtime/engine/engine.js';
import { errandMachine } from '../fixtures/errand.js';
import { withSqlite } from '../store/sqlite-fixture.js';
import { openRuntime } from '../support/runtime.js';

test("an actor's history pages backward with no entry lost or repeated, however far apart they lie", async () => {
  const { hr, home } = await openRuntime();
  const errand = await hr.actors(errandMachine({ count: (n) => n + 1 })).get('17', { input: {} });
  for (let stretch = 0; stretch < 3; stretch++) {
    // As after a prune of everybody else's entries. Each stretch ends in the midst of the actor's own.
    const skipTo = (await hr.lastSeq()) + SCANNED_AT_ONCE - 2;
    withSqlite(join(home, 'handraise.db'), (db) =>
      db.exec(`UPDATE store SET highest_deleted_seq = ${skipTo}`),
    );
    for (let times = 0; times < 3; times++) await errand.send({ type: 'count' });
  }
  const name = { kind: 'errand', id: '17' };
  const all = [];
  await hr.events({ ...name, live: false }).forEach(({ seq }) => all.unshift(seq));
  expect(all).toHaveLength(10);
  expect(all[0]).toBeGreaterThan(3 * SCANNED_AT_ONCE);

  const survey = await Handraise.surveyOf(hr);
  const pageBefore = async (before) =>
    (await survey.history(name, { before, limit: 4 })).map(({ seq }) => seq);
  const pages = [await pageBefore(), await pageBefore(all[3]), await pageBefore(all[7])];
  expect(pages).toEqual([all.slice(0, 4), all.slice(4, 8), all.slice(8)]);
});
