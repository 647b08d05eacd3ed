import { expect, test } from 'vitest';
import { actor, append, commit, entry } from './rows.js';
import { openStore, scratchPath } from './sqlite-fixture.js';

const pending = { kind: 'prompt', states: ['pending'] };

async function seenUnderLock(store) {
  const tx = await store.begin();
  const seen = {
    head: await tx.journalHead(),
    state: (await tx.getActor('prompt', 'actor-1'))?.state,
    found: (await tx.findActors({ ...pending, limit: 10 })).map(({ id }) => id),
    count: await tx.countActors(pending),
  };
  await tx.rollback();
  return seen;
}

async function storeWithOne(path = scratchPath()) {
  const store = await openStore(path);
  expect(await seenUnderLock(store)).toEqual({ head: 0, state: undefined, found: [], count: 0 });
  await commit(store, { actors: [actor(1)], journal: [entry(1)] });
  expect(await seenUnderLock(store)).toEqual({ head: 1, state: 'pending', found: ['actor-1'], count: 1 });
  return store;
}

test.each([
  ['its own', (store) => store],
  ["another connection's", (_, path) => openStore(path)],
])('the reads under the lock see %s commit', async (_, committer) => {
  const path = scratchPath();
  const store = await storeWithOne(path);
  await commit(await committer(store, path), {
    actors: [actor(1, { state: 'approved', changedSeq: 2 }), actor(3)],
    journal: [entry(2), entry(3)],
  });
  expect(await seenUnderLock(store)).toEqual({ head: 3, state: 'approved', found: ['actor-3'], count: 1 });
});

test('they lack what upkeep has removed', async () => {
  const store = await storeWithOne();
  await (await store.openUpkeep()).amend(async () => ({ removedActors: [actor(1)] }));
  expect(await seenUnderLock(store)).toEqual({ head: 1, state: undefined, found: [], count: 0 });
});

test('they have nothing of a commit that failed', async () => {
  const store = await storeWithOne();
  await expect(commit(store, { actors: [actor(2)], journal: [entry(1)] })).rejects.toThrow(/journal/);
  expect((await seenUnderLock(store)).found).toEqual(['actor-1']);
  expect(await append(store)).toBe(2);
});
