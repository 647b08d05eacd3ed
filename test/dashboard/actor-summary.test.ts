import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { summaryOfActor } from '../../src/dashboard/view/actor-summary.js';
import { builtInKindNames } from '../../src/runtime/kinds.js';
import { virtualClock } from '../../src/testing/index.js';
import { pathOf, recordOf } from '../fixtures/folders.js';
import { scratchPath } from '../store/sqlite-fixture.js';
import { openRuntime } from '../support/runtime.js';

test('an actor of every built-in kind, in every state, is told by more than its id', async () => {
  const store = scratchPath();
  copyFileSync(pathOf('format-2', 'handraise.db'), store);
  const { hr } = await openRuntime({ store, clock: virtualClock(recordOf('format-2').now) });
  const actors = await hr.snapshots.list();
  const lines = await Promise.all(
    actors.map(async (actor) => ({ kind: actor.kind, ...(await summaryOfActor(hr.snapshots, actor)) })),
  );
  const builtIn = lines.filter(({ kind }) => builtInKindNames.includes(kind));
  expect(new Set(builtIn.map(({ kind }) => kind))).toEqual(new Set(builtInKindNames));
  expect(builtIn.filter(({ title, detail }) => !detail || /undefined|\[object/.test(title + detail))).toEqual(
    [],
  );

  const titlesOf = (...kinds) => lines.filter(({ kind }) => kinds.includes(kind)).map(({ title }) => title);
  expect(titlesOf('prompt', 'task')).toEqual(expect.arrayContaining(titlesOf('notification')));
});

test("a user's actor is told by its context's short fields, and by how it ended", async () => {
  const context = { order: 17, note: 'x'.repeat(500), lines: [1, 2], blank: '' };
  const actor = { kind: 'constructor', id: 'r1', state: 'paying', timers: [{ failures: 2 }] };
  expect(await summaryOfActor(undefined, { ...actor, snapshot: { status: 'stopped', context } })).toEqual({
    id: 'r1',
    state: 'stopped',
    title: 'r1',
    detail: `order: 17 · note: ${'x'.repeat(60)}…`,
    isStuck: true,
  });
});
