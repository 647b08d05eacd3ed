import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WaitLimit } from '../../src/base/wait-limit.js';
import { eggKind, openEngine } from './egg-timer.js';

const egg = { kind: eggKind, id: 'egg' };

function watchPans(engine) {
  const pans = [];
  engine.watch(egg, {
    next: ({ snapshot }) => pans.push(snapshot.context.pan),
    error: (error) => pans.push(error),
  });
  return pans;
}

test("a watcher is shown this process's own commit without a read", async () => {
  const { engine, store, boil } = await openEngine();
  await boil('egg');
  const pans = watchPans(engine);
  await expect.poll(() => pans).toEqual(['small']);
  const read = vi.spyOn(store, 'getActor');
  await engine.send(egg, { type: 'move', pan: 'large' });
  await expect.poll(() => pans).toEqual(['small', 'large']);
  expect(read).not.toHaveBeenCalled();
});

describe('a wait that follows another', () => {
  const untilIn = (engine, seen, pan) =>
    engine.until(seen, ({ snapshot }) => snapshot.context.pan === pan, WaitLimit.of(engine.clock, {}));

  /** The engine has just waited, and then stored the egg that it gives. */
  async function afterAWait() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const opened = await openEngine();
    await untilIn(opened.engine, (await opened.boil('earlier')).actor, 'small');
    return { ...opened, seen: (await opened.boil('egg')).actor };
  }

  test('reads nothing, if all that happens is in this process', async () => {
    const { engine, store, seen } = await afterAWait();
    const reads = ['getActor', 'journalHead', 'readJournal'].map((name) => vi.spyOn(store, name));
    await Promise.all([untilIn(engine, seen, 'large'), engine.send(egg, { type: 'move', pan: 'large' })]);
    expect(reads.map(({ mock }) => mock.calls.length)).toEqual([0, 0, 0]);
  });

  test.for(['this', 'another'])('sees what %s process did before it began', async (which) => {
    const here = await afterAWait();
    const mover = which === 'this' ? here : await openEngine(here);
    await mover.engine.send(egg, { type: 'move', pan: 'large' });
    expect((await untilIn(here.engine, here.seen, 'large')).snapshot.context.pan).toBe('large');
  });

  test('leaves no timer once the engine has closed', async () => {
    await (await afterAWait()).engine.close();
    expect(vi.getTimerCount()).toBe(0);
  });

  test('leaves nothing listening a moment later', async () => {
    await afterAWait();
    expect(vi.getTimerCount()).toBeGreaterThan(0);
    await vi.advanceTimersByTimeAsync(200);
    expect(vi.getTimerCount()).toBe(0);
  });
});

test('a watcher is never taken back to a commit that a slow read has passed', async () => {
  const [here, held] = [await openEngine(), []];
  const there = await openEngine(here);
  await here.boil('egg');
  const getActor = here.store.getActor.bind(here.store);
  vi.spyOn(here.store, 'getActor').mockImplementationOnce((...name) =>
    new Promise((resolve) => held.push(resolve)).then(() => getActor(...name)),
  );
  const pans = watchPans(here.engine);
  await here.engine.send(egg, { type: 'move', pan: 'medium' });
  await there.engine.send(egg, { type: 'move', pan: 'large' });
  held[0]();
  await expect.poll(() => pans.length).toBeGreaterThan(1);
  expect(new Set(pans)).toEqual(new Set(['large']));
});

test.each([
  ['some are new', ['old', 'new', 'new'], ['first', undefined, 'egg-1']],
  ['one has more actors than the read has room for', ['crowded', 'old'], ['c', 'first']],
])('commands whose keys are read ahead find what is there when %s', async (_, keys, found) => {
  const { engine, boil } = await openEngine();
  for (const id of ['a', 'b', 'c']) await boil(id, { pan: 'crowded' });
  await boil('first', { pan: 'old' });
  const findOrCreate = (key, n) => async (tx) => {
    const earlier = await tx.newestWithKey(eggKind, key);
    if (!earlier) await tx.create(eggKind, { id: `egg-${n}`, input: { pan: key } }, { type: 'start' });
    return earlier?.id;
  };
  const ids = keys.map((key, n) => engine.execute(findOrCreate(key, n), { kind: eggKind, key }));
  expect(await Promise.all(ids)).toEqual(found);
});
