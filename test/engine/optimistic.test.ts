import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine, fromPromise, spawnChild } from 'xstate';
import { WaitLimit } from '../../src/base/wait-limit.js';
import { fromPrompt } from '../../src/index.js';
import { Conflict } from '../../src/runtime/engine/store.js';
import { memoryStore } from '../simulation/memory-store.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { eggKind, openEngine } from './egg-timer.js';

/** Makes a store grant each wish for an optimistic transaction, with whatever `change` gives in place of its own parts. */
function makeOptimistic(store, change) {
  const begin = store.begin.bind(store);
  store.begin = async (wish) => {
    const tx = await begin();
    return wish?.optimistic ? { ...tx, isOptimistic: true, ...change(tx) } : tx;
  };
  return store;
}

const everInConflict = () =>
  makeOptimistic(memoryStore(), () => ({ commit: () => Promise.reject(new Conflict()) }));

describe('a command that runs without the lock', () => {
  /** Its caller will not wait, and each of its reads takes that long. */
  async function readSlowly(reads, eachMs) {
    const { engine, store, clock, journal } = await openEngine();
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    makeOptimistic(store, (tx) => ({
      getActor: (...name) => (vi.advanceTimersByTime(eachMs), tx.getActor(...name)),
    }));
    const command = vi.fn(async (tx) => {
      for (let n = 0; n < reads; n++) await tx.get(eggKind, `other-${n}`);
      await tx.create(eggKind, { id: 'a' }, { type: 'start' });
    });
    const failure = await engine
      .execute(command, { waitLimit: WaitLimit.of(clock, { wait: 0 }) })
      .catch(({ code }) => code);
    await engine.execute(async () => {});
    return { failure, runs: command.mock.calls.length, stored: await journal() };
  }

  test('gets through a far link at the first try, for as long as the store goes on answering', async () => {
    expect(await readSlowly(8, 300)).toEqual({ failure: undefined, runs: 1, stored: ['0 a boiling'] });
  });

  test('is never stored if its caller has left while a read stalled', async () => {
    expect(await readSlowly(1, 1500)).toEqual({ failure: 'store_busy', runs: 1, stored: [] });
  });

  test('does not lose its turn among a backlog of timers to a conflict', async () => {
    const { hr, session, clock } = await openFaultyRuntime({ store: everInConflict() });
    vi.spyOn(performance, 'now').mockImplementation(() => clock.monotonicNow());
    const slowTick = assign({ ticks: ({ context }) => (clock.stall(101), context.ticks + 1) });
    const again = { guard: ({ context }) => context.ticks < 50, reenter: true, actions: slowTick };
    const states = { on: { after: { 100: { target: 'on', ...again } } } };
    await hr.actors(createMachine({ id: 'ticker', context: { ticks: 0 }, initial: 'on', states })).get('t');
    clock.stall(500);
    const startedAt = clock.now();
    await session.raise({ title: 'Go?' });
    expect(clock.now() - startedAt).toBeLessThan(2000);
  });

  test('warns only once that nothing serves the channel of a prompt that it has raised', async () => {
    const config = { slack: { channels: [{ id: 'C0FINANCE' }] } };
    const { hr, warnings } = await openFaultyRuntime({ store: everInConflict(), config });
    const invoke = { src: fromPrompt(), input: { title: 'Go?' } };
    await hr.actors(createMachine({ id: 'asker', invoke })).get('a');
    await expect.poll(() => warnings).not.toEqual([]);
    await hr.close();
    expect(warnings).toMatchObject([{ message: expect.stringContaining('Nothing is running for') }]);
  });
});

test.for([
  [
    'that is still wanted is reported once for each look, though its claim ran again',
    { entry: spawnChild('work') },
    1,
  ],
  ['that the new machine has stopped is not reported', { invoke: { src: 'work' } }, 0],
])('an activity with no logic %s', async ([, starting, times]) => {
  const stored = memoryStore();
  const work = fromPromise(({ signal }) => new Promise((end) => signal.addEventListener('abort', end)));
  const first = await openFaultyRuntime({ store: { ...stored, close: async () => {} } });
  await first.hr.actors(createMachine({ id: 'errand', ...starting }, { actors: { work } })).get('a');
  await first.hr.close();

  const store = makeOptimistic(stored, () => ({ commit: () => Promise.reject(new Conflict()) }));
  const { hr, warnings } = await openFaultyRuntime({ store });
  hr.actors(createMachine({ id: 'errand' }));
  await hr.tick();
  const reports = () => warnings.filter(({ message }) => message.includes('no longer has the logic')).length;
  const before = reports();
  await hr.tick();
  expect([Math.sign(before), reports() - before]).toEqual([times, times]);
});

test('a request whose key was wrongly guessed to be new warns of no prompt that was never stored', async () => {
  let wrongGuesses = 0;
  let isGuessing = false;
  const store = makeOptimistic(memoryStore(), (tx) => ({
    seemsUnused: () => isGuessing,
    async commit(changes, { unusedKeys }) {
      if (unusedKeys.length === 0) return changes.journal.length > 0 ? tx.commit(changes) : tx.rollback();
      wrongGuesses++;
      throw new Conflict();
    },
  }));
  const { hr, warnings } = await openFaultyRuntime({ store });
  const approvers = { group: 'finance', escalate: [{ after: '1h', group: 'leads' }] };
  const ask = (expiresIn) =>
    hr.session('s').guard({ tool: 'pay', key: 1, approvers, expiresIn, wait: 0 }, () => {});
  const { id } = await ask('2h');
  isGuessing = true;
  expect(await ask('30m')).toMatchObject({ id, status: 'pending' });
  expect([wrongGuesses, warnings]).toEqual([1, []]);
});
