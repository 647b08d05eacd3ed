import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { memoryStore } from '../simulation/memory-store.js';
import { deferred } from '../support/runtime.js';
import { eggKind, openEngine } from './egg-timer.js';

/** An engine whose follower has heard of nothing since the replica, which is empty, last caught up. */
async function lagging() {
  const [primary, replica] = await Promise.all([1, 2].map(() => openEngine({ openStore: memoryStore })));
  let current = primary.store;
  let caughtUp = Promise.resolve();
  let ring = () => {};
  const calls = Object.keys(current).map((name) => [name, (...args) => current[name](...args)]);
  const store = {
    ...Object.fromEntries(calls),
    readJournal: vi.fn(async (...args) => (await caughtUp, current.readJournal(...args))),
    listen: (onRing) => ((ring = onRing), () => {}),
    close: async () => {},
  };
  const here = await openEngine({ openStore: () => store });
  const told = [];
  here.engine.follow(undefined, { next: ({ id }) => told.push(id), error: ({ code }) => told.push(code) });
  await vi.waitFor(() => expect(store.readJournal).toHaveResolved());
  const lag = deferred();
  caughtUp = lag.promise;

  /** Gives what the follower is told. The store answers within a turn. */
  async function goOnWith(next) {
    current = next.store;
    lag.resolve();
    ring();
    await nextTurn();
    return told;
  }
  return { here, primary, replica, goOnWith };
}

const inStove = { group: 'stove' };

describe.for([
  ['committed', ({ boil }) => boil('own')],
  ['read by its id', ({ engine }) => engine.stored.get(eggKind, 'other')],
  ['found', ({ engine }) => engine.stored.find(eggKind, inStove)],
  ['found first in line', ({ engine }) => engine.stored.firstInLine(eggKind, inStove)],
  ['read in a transaction', ({ engine }) => engine.execute((tx) => tx.find(eggKind, inStove))],
])('a change that the process has %s before its follower has heard of it', ([, meet]) => {
  async function afterMeeting() {
    const world = await lagging();
    await world.primary.engine.execute((tx) => tx.create(eggKind, { id: 'other' }, { type: 'hush' }));
    await meet(world.here);
    return world;
  }

  test('is heard of, if it is still there', async () => {
    const { primary, goOnWith } = await afterMeeting();
    const ids = (await primary.store.readJournal(0, 10)).map(({ id }) => id);
    expect(await goOnWith(primary)).toEqual(ids);
  });

  test('fails the follower, if a failover has lost it', async () => {
    const { replica, goOnWith } = await afterMeeting();
    expect(await goOnWith(replica)).toContain('store_restored');
  });

  test('fails the follower, if other changes have its number by now', async () => {
    const { replica, goOnWith } = await afterMeeting();
    for (const id of ['x', 'y', 'z']) await replica.boil(id);
    expect(await goOnWith(replica)).toContain('store_restored');
  });

  test('fails the follower, if another change of the same actor has its number', async () => {
    const { replica, goOnWith } = await afterMeeting();
    for (const id of ['other', 'z']) await replica.boil(id);
    expect(await goOnWith(replica)).toContain('store_restored');
  });
});

test.for([
  ["past the journal's end", 999],
  ["of another actor's entry", 1],
])('a damaged row with a number %s fails no follower', async ([, changedSeq]) => {
  const { here, primary, goOnWith } = await lagging();
  await primary.boil('sound');
  const { row } = (await primary.boil('damaged')).actor;
  await (await primary.store.begin()).commit({ actors: [{ ...row, changedSeq }], payloads: [], journal: [] });
  await here.engine.stored.get(eggKind, 'damaged');
  expect(await goOnWith(primary)).toEqual(['sound', 'damaged']);
});
