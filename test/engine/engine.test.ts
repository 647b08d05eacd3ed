import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createActor, SimulatedClock } from 'xstate';
import { link } from '../../src/runtime/engine/link.js';
import { firstStep, nextStep, persist, restore } from '../../src/runtime/engine/step.js';
import { diskFull, openFaultyRuntime } from '../support/faulty-runtime.js';
import { eggKind, eggMachine, openEngine } from './egg-timer.js';

const egg = (id) => ({ kind: eggKind, id });

test('stepping a restored snapshot gives what a live actor gives', () => {
  const moves = fc.array(fc.oneof(fc.constantFrom('start', 'stop', 'snooze', 'hush'), fc.nat(120)), {
    maxLength: 30,
    size: 'max',
  });
  const property = fc.property(moves, (script) => {
    const clock = new SimulatedClock();
    const actor = createActor(eggMachine, { clock }).start();
    const live = [];
    actor.on('*', (fact) => live.push(fact));

    const stored = [];
    let step = firstStep(eggMachine, undefined, 0);
    function take(event, timers) {
      const snapshot = restore(eggMachine, JSON.parse(JSON.stringify(persist(step.snapshot))));
      step = nextStep({ snapshot, timers }, event, clock.now());
      stored.push(...step.facts);
    }

    for (const move of script) {
      if (typeof move === 'string' && actor.getSnapshot().status === 'active') actor.send({ type: move });
      if (typeof move === 'string') take({ type: move }, step.timers);
      for (let ms = 0; ms < move; ms++) {
        clock.increment(1);
        while (step.timers[0]?.dueAt <= clock.now()) take(step.timers[0].event, step.timers.slice(1));
      }
    }
    expect([persist(step.snapshot), stored]).toEqual([actor.getPersistedSnapshot(), live]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

describe('commands', () => {
  test('of one turn share a commit', async () => {
    const { session, world } = await openFaultyRuntime();
    await Promise.all(Array.from({ length: 200 }, () => session.raise({ title: 'Go?' })));
    // More than one, since a transaction stops taking commands after some milliseconds.
    expect(world.commits).toBeLessThan(100);
  });

  test('that throw leave no trace, and spoil no other', async () => {
    const { engine, boil, journal } = await openEngine();
    const clumsy = async (tx) => {
      await tx.sendTo(egg('a'), { type: 'stop' });
      await tx.create(eggKind, { id: 'b', payloads: { note: 'x' } }, { type: 'start' });
      throw new Error('Dropped.');
    };
    const results = await Promise.allSettled([boil('a'), engine.execute(clumsy), boil('b')]);
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await journal()).toEqual(['0 a boiling', '0 b boiling']);
    expect(await (await engine.read()).payload(results[2].value.actor, 'note')).toBeUndefined();
  });

  test('see the same in their own transaction as anyone does after it', async () => {
    const change = fc.record({
      id: fc.constantFrom(...'abcdef'.split('')),
      type: fc.constantFrom('start', 'stop', 'move'),
      pan: fc.constantFrom('small', 'big'),
    });
    const { engine } = await openEngine();
    const look = async (reader) => {
      const ids = async (filter, limit) => (await reader.find(eggKind, filter, limit)).map(({ id }) => id);
      return [
        await ids({ states: ['boiling'] }, 2),
        await ids({ keys: ['big'], states: ['raw'] }),
        await ids({ createdAfter: 2 }, 1),
        (await reader.firstInLine(eggKind, { group: 'stove' }))?.id,
        (await reader.firstInLine(eggKind, { group: 'stove', lane: 'big' }))?.id,
        await reader.count(eggKind, { states: ['raw'] }),
        (await reader.newestWithKey(eggKind, 'small'))?.id,
      ];
    };
    const property = fc.asyncProperty(fc.array(change), async (changes) => {
      const before = await engine.execute(async (tx) => {
        for (const { id, ...event } of changes) {
          await ((await tx.get(eggKind, id)) ? tx.sendTo(egg(id), event) : tx.create(eggKind, { id }, event));
        }
        return look(tx);
      });
      expect(before).toEqual(await look(await engine.read()));
    });
    await fc.assert(property, { seed: 1 });
  });

  test('whose commit fails are all refused, and leave nothing behind in memory', async () => {
    const { hr, session, world } = await openFaultyRuntime();
    const { id } = await session.raise({ title: 'Go?' });
    world.beforeCommit = diskFull;
    const results = await Promise.allSettled([hr.prompts.approve(id), session.raise({ title: 'And?' })]);
    expect(results.map(({ reason }) => reason.code)).toEqual(['store_full', 'store_full']);
    world.beforeCommit = () => {};
    expect(await hr.prompts.deny(id)).toEqual({ status: 'recorded' });
    expect(await hr.prompts.list()).toHaveLength(1);
  });

  test('past the limit of the queue are refused at once', async () => {
    const { engine } = await openEngine();
    const accepted = Array.from({ length: 100_000 }, () => engine.execute(async () => 'done'));
    await expect(engine.execute(async () => 'done')).rejects.toMatchObject({ code: 'limit_exceeded' });
    expect(await accepted.at(-1)).toBe('done');
  });
});

describe('timers', () => {
  test('that are overdue fire earliest first, each at its own time, and so do those that they set', async () => {
    const first = await openEngine();
    await Promise.all([first.boil('slow', { boilMs: 120 }), first.boil('quick', { boilMs: 100 })]);
    await first.engine.close();
    first.clock.step(1000);
    const { stateOf, journal } = await openEngine(first);
    expect(await stateOf('slow')).toBe('cold');
    expect((await journal()).slice(2)).toEqual([
      '100 quick cooked',
      '120 slow cooked',
      '150 quick cold',
      '170 slow cold',
    ]);
  });

  test('all fire before any command, however many transactions that takes', async () => {
    const { engine, boil, clock } = await openEngine();
    await Promise.all(Array.from({ length: 2000 }, (_, n) => boil(`egg-${n}`)));
    clock.step(100);
    expect(await engine.execute((tx) => tx.count(eggKind, { states: ['cooked'] }))).toBe(2000);
  });

  test('that another process set wake whoever follows the journal', async () => {
    const watcher = await openEngine();
    const seen = [];
    const follow = (state) =>
      new Promise((resolve) =>
        watcher.engine.follow(0, {
          next: ({ to, at }) => to === state && resolve(seen.push([to, at])),
          error() {},
        }),
      );
    const [boiling, cooked] = [follow('boiling'), follow('cooked')];
    const cook = await openEngine(watcher);
    await cook.boil('a');
    await cook.engine.close();
    await boiling;
    await watcher.clock.advance(100);
    await cooked;
    expect(seen).toEqual([
      ['boiling', 0],
      ['cooked', 100],
    ]);
  });

  test('of a machine that this process lacks are left, with no warning, for one that has it', async () => {
    const cook = await openEngine();
    await cook.boil('a');
    cook.clock.step(100);
    const stranger = await openEngine({ ...cook, kinds: [] });
    await stranger.engine.read();
    expect(stranger.warnings).toEqual([]);
    expect(await cook.stateOf('a')).toBe('cooked');
  });

  test('a delay that is no number is refused, and nothing is stored', async () => {
    const { boil, journal } = await openEngine();
    await expect(boil('a', { boilMs: NaN })).rejects.toThrow('NaN');
    expect(await journal()).toEqual([]);
  });
});

describe('links', () => {
  test('run in the transaction of their fact, at its time', async () => {
    const boilNext = link(
      eggKind,
      'rang',
      async (_, { id }, tx) => id === 'a' && tx.create(eggKind, { id: 'b' }, { type: 'start' }),
    );
    const { boil, clock, stateOf, journal } = await openEngine({ links: [boilNext] });
    await boil('a');
    clock.step(120);
    expect(await stateOf('b')).toBe('boiling');
    expect(await journal()).toEqual(['0 a boiling', '100 a cooked', '100 b boiling']);
  });

  test('that fail hold back their own actor, which takes no event ahead of its timer, and no other', async () => {
    const faulty = link(
      eggKind,
      'rang',
      async (_, { id }) => id === 'a' && Promise.reject(new Error('Bug.')),
    );
    const { engine, boil, clock, stateOf, warnings } = await openEngine({ links: [faulty] });
    await Promise.all([boil('a'), boil('b')]);
    clock.step(120);
    expect([await stateOf('a'), await stateOf('b')]).toEqual(['boiling', 'cooked']);
    expect(warnings).toEqual([expect.stringContaining('egg a: Bug')]);
    await expect(engine.send(egg('a'), { type: 'stop' })).rejects.toThrow('Bug.');
  });
});
