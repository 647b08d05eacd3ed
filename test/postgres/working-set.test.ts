import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { actor, changes, entry } from '../store/rows.js';
import { hasNoServer, scratchStore, sql } from './support.js';

describe.skipIf(hasNoServer)('what a writer remembers', () => {
  async function twoWriters() {
    const { url, schema } = scratchStore();
    const stores = [await openPostgresStore(url), await openPostgresStore(url)];
    onTestFinished(() => Promise.all(stores.map((store) => store.close())));
    return { stores, schema };
  }

  const reads = (reader, { first, state }) =>
    Promise.all([
      reader.getActor('prompt', `actor-${first}`),
      reader.findActors({ kind: 'prompt', states: [state], limit: 3, newestFirst: true }),
      reader.findActors({ kind: 'prompt', states: ['a', 'b'], session: 's1', limit: 400 }),
      reader.countActors({ kind: 'prompt', states: [state] }),
      reader.soonestTimers(2),
    ]);

  test('is always what the server has, whoever wrote, and however much', async () => {
    const { stores } = await twoWriters();
    const step = fc.record({
      writer: fc.nat(1),
      first: fc.integer({ min: 1, max: 8 }),
      count: fc.constantFrom(1, 1, 1, 2, 2, 3, 3, 5, 5, 5, 240, 1100),
      state: fc.constantFrom('a', 'b', 'c'),
    });
    // The small steps come first, since a state that has been crowded is no longer remembered.
    const steps = fc.sample(step, { seed: 11, numRuns: 50 });
    for (const one of [...steps.filter(({ count }) => count < 250), ...steps.slice(0, 20)]) {
      const store = stores[one.writer];
      const tx = await store.begin();
      expect(await reads(tx, one)).toEqual(await reads(store, one));
      const head = await tx.journalHead();
      const actors = Array.from({ length: one.count }, (_, n) =>
        actor(one.first + n, {
          changedSeq: head + n + 1,
          state: one.state,
          session: `s${n % 3}`,
          dueAt: head % 7,
        }),
      );
      await tx.commit(
        changes({ actors, journal: actors.map(({ id, changedSeq }) => entry(changedSeq, { id })) }),
      );
    }
  });

  test('of a line is what the server has, as rows join it, move in it and leave it', async () => {
    const { stores } = await twoWriters();
    const step = fc.record({
      writer: fc.nat(1),
      joining: fc.constantFrom(0, 0, 1, 1, 3, 130),
      leaving: fc.constantFrom(0, 1, 1, 4, 60),
      moving: fc.nat(1),
      rank: fc.nat(2),
      lane: fc.constantFrom(undefined, 'even', 'odd'),
    });
    for (const { writer, joining, leaving, moving, rank, lane } of fc.sample(step, {
      seed: 5,
      numRuns: 120,
    })) {
      const [store, line] = [stores[writer], { kind: 'prompt', group: 'board', lane }];
      const tx = await store.begin();
      const front = await tx.firstInLine(line, leaving + 1);
      expect(front).toEqual(await store.firstInLine(line, leaving + 1));
      const head = await tx.journalHead();
      const changed = [
        ...front.slice(0, leaving).map((row) => ({ ...row, rank: null, lane: null })),
        ...front.slice(leaving, leaving + moving).map((row) => ({ ...row, rank })),
      ].map((row, n) => ({ ...row, changedSeq: head + n + 1 }));
      const added = Array.from({ length: joining }, (_, n) =>
        actor(head + changed.length + n + 1, { group: 'board', rank, lane: n % 2 ? 'odd' : 'even' }),
      );
      const actors = [...changed, ...added];
      const journal = actors.map(({ id, changedSeq }) => entry(changedSeq, { id }));
      await (actors.length > 0 ? tx.commit(changes({ actors, journal })) : tx.rollback());
    }
  });

  test('is forgotten when rows are removed', async () => {
    const {
      stores: [store],
      schema,
    } = await twoWriters();
    await (await store.begin()).commit(changes({ actors: [actor(1)], journal: [entry(1)] }));
    await sql(`DELETE FROM ${schema}.actors; DELETE FROM ${schema}.journal`);
    const tx = await store.begin();
    expect([await tx.getActor('prompt', 'actor-1'), await tx.journalHead()]).toEqual([undefined, 1]);
  });
});
