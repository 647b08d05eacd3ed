import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { createMachine, fromCallback, sendTo, toPromise, waitFor } from 'xstate';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { HandraiseError } from '../../src/index.js';
import { ActorReader } from '../../src/runtime/engine/actor-reader.js';
import { Transaction } from '../../src/runtime/engine/transaction.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, openRuntime } from '../support/runtime.js';

const door = createMachine({
  id: 'door',
  initial: 'open',
  states: { open: { on: { shut: 'shut' } }, shut: { type: 'final' } },
});
const house = createMachine({
  id: 'house',
  invoke: { id: 'door', src: door, onDone: '.safe' },
  initial: 'draughty',
  states: { draughty: { on: { leave: { actions: sendTo('door', { type: 'shut' }) } } }, safe: {} },
});

/** A handle of a house, and a way to leave it from another process. `read` alters what a handle then reads. */
async function watchedHouse(machine = house) {
  const { hr, another } = await openRuntime();
  const handle = await hr.actors(machine).get('h');
  const others = (await another()).hr.actors(machine);
  const row = Reflect.get(ActorReader.prototype, 'row');
  function leave(read) {
    vi.spyOn(ActorReader.prototype, 'row').mockImplementation(async function (name) {
      const found = await row.call(this, name);
      return this instanceof Transaction || found.changedSeq <= seq ? found : read(found);
    });
    return others.send('h', { type: 'leave' });
  }
  const seq = await hr.lastSeq();
  return { hr, handle, leave, others };
}

const isSafe = (snapshot) => snapshot.matches('safe');

test("a read that fails ends a wait on the handle, though the actor's last step has been taken", async () => {
  const { hr, handle, leave } = await watchedHouse();
  const ending = waitFor(handle, isSafe).catch((error) => error);
  await leave(() => Promise.reject(new HandraiseError('store_failed', 'The disk has failed.')));
  expect(await ending).toMatchObject({ code: 'store_failed' });

  vi.restoreAllMocks();
  expect((await hr.actors(house).find('h')).getSnapshot().value).toBe('safe');
});

test("a damaged child ends its own handle, and its parent's keeps up", async () => {
  const { handle, leave } = await watchedHouse();
  const child = toPromise(handle.getSnapshot().children.door).catch((error) => error);
  const parent = waitFor(handle, isSafe);
  await leave((row) => (row.kind === 'house' ? row : { ...row, snapshot: '{' }));
  expect((await parent).value).toBe('safe');
  expect(await child).toMatchObject({ code: 'actor_damaged' });
});

test.for(['the same reference', 'find'])(
  'after a failed read, %s follows a child whose activity runs on',
  async (way) => {
    const started = deferred();
    const creaking = createMachine({
      id: 'creaking',
      invoke: { src: fromCallback(() => started.resolve()) },
      initial: 'open',
      states: { open: { on: { shut: 'shut' } }, shut: {} },
    });
    const shed = createMachine({
      id: 'shed',
      invoke: { id: 'door', src: creaking },
      on: { leave: { actions: sendTo('door', { type: 'shut' }) } },
    });
    const { hr, handle, leave } = await watchedHouse(shed);
    await started.promise;
    const ended = handle.getSnapshot().children.door;
    const ending = toPromise(ended).catch((error) => error);
    await leave(() => Promise.reject(new HandraiseError('store_failed', 'The disk has failed.')));
    expect(await ending).toMatchObject({ code: 'store_failed' });

    // The parent's entry has set off a read too, which fails within this turn.
    await nextTurn();
    vi.restoreAllMocks();
    const child = way === 'find' ? (await hr.actors(shed).find('h')).getSnapshot().children.door : ended;
    expect((await waitFor(child, (snapshot) => snapshot.matches('shut'))).status).toBe('active');
  },
);

test('a subscriber that subscribes again as it hears of a failed read hears of that read once', async () => {
  const { handle, leave } = await watchedHouse();
  const child = handle.getSnapshot().children.door;
  const ended = deferred();
  let errors = 0;
  function error() {
    vi.restoreAllMocks();
    if (++errors < 10) child.subscribe({ error, complete: ended.resolve });
    else ended.resolve();
  }
  child.subscribe({ error });
  const fault = new HandraiseError('store_failed', 'The disk has failed.');
  let reads = 0;
  await leave((row) => (reads++ === 0 ? Promise.reject(fault) : row));

  await ended.promise;
  expect([errors, child.getSnapshot().value]).toEqual([1, 'shut']);
});

test('a wait that begins as a failed read of the journal is heard of follows the store', async () => {
  const { hr: other, home } = await openRuntime();
  const real = await openSqliteStore(join(home, 'handraise.db'));
  const readJournal = vi.fn((...args) => real.readJournal(...args));
  const { hr } = await openFaultyRuntime({ home, store: { ...real, readJournal } });
  const child = (await hr.actors(house).get('h')).getSnapshot().children.door;
  const others = other.actors(house);
  const again = deferred();
  child.subscribe({ error: () => again.resolve({ output: toPromise(child) }) });
  readJournal.mockRejectedValueOnce(new HandraiseError('store_failed', 'It has failed.'));
  await others.get('next door');
  const { output } = await again.promise;

  await others.send('h', { type: 'leave' });
  await output;
  expect(child.getSnapshot().value).toBe('shut');
});

test("a damaged child does not end its parent's handle when the tree has grown large", async () => {
  const castle = createMachine({
    id: 'castle',
    invoke: { id: 'door', src: door },
    initial: 'small',
    states: {
      small: { on: { leave: { actions: sendTo('door', { type: 'shut' }) }, grow: 'large' } },
      large: { invoke: Array.from({ length: 110 }, () => ({ src: door })), on: { rest: 'safe' } },
      safe: {},
    },
  });
  const { hr, handle, leave, others } = await watchedHouse(castle);
  const grownAfter = await hr.lastSeq();
  const child = toPromise(handle.getSnapshot().children.door).catch((error) => error);
  await leave((row) =>
    row.kind !== 'castle' && row.createdSeq <= grownAfter ? { ...row, snapshot: '{' } : row,
  );
  expect(await child).toMatchObject({ code: 'actor_damaged' });
  for (const [type, state] of [
    ['grow', 'large'],
    ['rest', 'safe'],
  ]) {
    const reached = waitFor(handle, (snapshot) => snapshot.matches(state));
    await others.send('h', { type });
    expect((await reached).value).toBe(state);
  }
});
