import { describe, expect, test, vi } from 'vitest';
import { assign, createActor, createMachine, fromPromise, raise, setup, SimulatedClock } from 'xstate';
import { testEdges } from '../../src/testing/index.js';

const door = setup({
  guards: { hasKey: ({ event }) => event.key === 'right' },
  delays: { closer: 5000 },
}).createMachine({
  id: 'door',
  initial: 'closed',
  states: {
    closed: { on: { open: 'open', lock: 'locked' } },
    open: { after: { closer: 'closed' }, on: { close: 'closed' } },
    locked: { on: { unlock: { guard: 'hasKey', target: 'closed' } } },
  },
});

const events = [
  ...['open', 'close', 'lock'].map((type) => ({ type })),
  ...['right', 'wrong'].map((key) => ({ type: 'unlock', key })),
];

/** A running machine as the system. `drops(event)` loses an event on its way there. */
const running =
  (machine, drops = () => false) =>
  (input) => {
    const clock = new SimulatedClock();
    const actor = createActor(machine, { clock, input }).start();
    const past = [];
    return {
      send: (event) => drops(event, past) || (past.push(event.type), actor.send(event)),
      advance: (ms) => clock.increment(ms),
      check({ value }) {
        const actual = JSON.stringify(actor.getSnapshot().value);
        if (actual !== JSON.stringify(value)) throw new Error(`It is ${actual}.`);
      },
      stop: () => actor.stop(),
    };
  };

const failureOf = (walk) =>
  walk.then(
    () => 'It passed.',
    ({ message }) => message,
  );
const stepsIn = (message) => [...message.matchAll(/^ +\d+\. (.*?) +->/gm)].map(([, step]) => step);

describe('a system that follows its chart', () => {
  test('is taken along every edge, timers and guarded branches included, on few paths', async () => {
    expect(await testEdges(door, { events, start: running(door) })).toMatchObject({
      covered: [
        'closed: open -> open',
        'closed: lock -> locked',
        'open: close -> closed',
        'open: after closer -> closed',
        'locked: unlock [hasKey] -> closed',
      ],
      total: 5,
      paths: 1,
    });
  });

  test('may have parallel, history and final states, delayed raises, sets and several inputs', async () => {
    const machine = createMachine({
      context: ({ input }) => ({ loud: input, seen: new Set() }),
      initial: 'on',
      states: {
        on: {
          type: 'parallel',
          on: { pause: 'paused' },
          onDone: 'over',
          states: {
            memory: { type: 'history', history: 'deep' },
            bell: {
              initial: 'set',
              states: {
                set: {
                  entry: raise({ type: 'ring' }, { delay: 100, id: 'ring' }),
                  on: {
                    ring: [{ guard: ({ context }) => context.loud, target: 'rung' }, { target: 'rung' }],
                  },
                },
                rung: { type: 'final' },
              },
            },
            eyes: {
              initial: 'looking',
              states: {
                looking: {
                  always: { guard: ({ context }) => context.seen.size === 2, target: 'tired' },
                  on: {
                    see: {
                      actions: assign({
                        seen: ({ context, event }) => new Set([...context.seen, event.what]),
                      }),
                    },
                  },
                },
                tired: { type: 'final' },
              },
            },
          },
        },
        paused: { after: { 0: 'on.memory' } },
        over: { type: 'final' },
      },
    });
    const offered = [{ type: 'pause' }, { type: 'see', what: 1 }, { type: 'see', what: 2 }];
    const { covered } = await testEdges(machine, {
      inputs: [true, false],
      events: offered,
      start: running(machine),
    });
    expect(covered).toHaveLength(7);
  });

  test("has no action run and no actor started by the chart's own walk", async () => {
    const effect = vi.fn(async () => {});
    const machine = createMachine({
      initial: 'idle',
      states: {
        idle: { entry: effect, on: { load: 'loading' } },
        loading: {
          invoke: {
            id: 'fetch',
            systemId: 'fetch',
            src: fromPromise(effect),
            onDone: 'idle',
            onError: 'idle',
          },
        },
      },
    });
    const endings = [{ type: 'xstate.done.actor.fetch' }, { type: 'xstate.error.actor.fetch' }];
    const { covered } = await testEdges(machine, {
      events: (snapshot) => (snapshot.matches('idle') ? [{ type: 'load' }] : endings),
      start: () => ({ send() {}, check() {} }),
    });
    expect(covered).toHaveLength(3);
    expect(effect).not.toHaveBeenCalled();
  });

  test('meets a timer that only a wait can bring first', async () => {
    const machine = createMachine({
      initial: 'shift',
      states: {
        shift: {
          after: { 5000: 'home' },
          initial: 'idle',
          states: {
            idle: { on: { work: 'busy' } },
            busy: { after: { 3000: 'done' }, on: { nap: 'late' } },
            done: {},
            late: { after: { 4000: 'done' } },
          },
        },
        home: {},
      },
    });
    const offered = [{ type: 'work' }, { type: 'nap' }, { wait: '2s' }];
    expect((await testEdges(machine, { events: offered, start: running(machine) })).covered).toHaveLength(5);
  });
});

describe('a system that does not', () => {
  test('fails with the shortest path, the edge and the cause', async () => {
    const walk = testEdges(door, { events, start: running(door, ({ type }) => type === 'close') });
    await expect(walk).rejects.toMatchObject({ cause: { message: 'It is "open".' } });
    expect((await failureOf(walk)).split('\n').slice(1)).toEqual([
      '  0. start  -> closed',
      '  1. open   -> open',
      '  2. close  -> closed',
      'The last step takes:',
      '     open: close -> closed',
      'It is "open".',
    ]);
  });

  test('has its path shortened when the fault depends on what came before', async () => {
    const sticksOnceUnlocked = ({ type }, past) => type === 'close' && past.includes('unlock');
    const possible = (snapshot) => events.filter((event) => snapshot.can(event));
    const walk = testEdges(door, { events: possible, start: running(door, sticksOnceUnlocked) });
    expect(stepsIn(await failureOf(walk))).toEqual([
      'start',
      'lock',
      "unlock { key: 'right' }",
      'open',
      'close',
    ]);
  });

  test.for([
    ['early', 4999, /wait 5s.*1 ms before the timer was due/s],
    ['late', 5001, /wait 5s.*It is "open"/s],
  ])('is caught with a timer that is a millisecond %s', async ([, closer, message]) => {
    await expect(
      testEdges(door, { events, start: running(door.provide({ delays: { closer } })) }),
    ).rejects.toThrow(message);
  });

  test('is caught without a guard, though a refusal is no edge', async () => {
    const start = running(door.provide({ guards: { hasKey: () => true } }));
    expect(stepsIn(await failureOf(testEdges(door, { events, start })))).toEqual([
      'start',
      'lock',
      "unlock { key: 'wrong' }",
    ]);
  });

  test('is stopped on every path, failed or not', async () => {
    let live = 0;
    const start = () => (live++, { ...running(door, ({ type }) => type === 'close')(), stop: () => live-- });
    await expect(testEdges(door, { events, start })).rejects.toThrow();
    expect(live).toBe(0);
  });
});

describe('coverage', () => {
  const keyless = { events: events.slice(0, 3), start: running(door) };
  const UNLOCK = 'locked: unlock [hasKey] -> closed';

  test('names the edges that no path takes', async () => {
    await expect(testEdges(door, keyless)).rejects.toThrow(`\`unreachable\`.\n  ${UNLOCK}`);
  });

  test('takes a list of unreachable edges only if it is exact', async () => {
    expect((await testEdges(door, { ...keyless, unreachable: [UNLOCK] })).covered).toHaveLength(4);
    await expect(testEdges(door, { ...keyless, events, unreachable: [UNLOCK, 'gone'] })).rejects.toThrow(
      `the chart lacks them.\n  ${UNLOCK}\n  gone`,
    );
  });

  const counter = createMachine({
    id: 'counter',
    context: { count: 0 },
    on: { add: { actions: assign({ count: ({ context }) => context.count + 1 }) }, never: {} },
  });
  const counting = { events: [{ type: 'add' }], start: running(counter), limit: 50 };

  test('says when the search met its limit, which an essence mends', async () => {
    await expect(testEdges(counter, counting)).rejects.toThrow(/stopped at 50 states.*counter: never/s);
    const { covered } = await testEdges(counter, {
      ...counting,
      essence: () => 0,
      unreachable: ['counter: never'],
    });
    expect(covered).toEqual(['counter: add']);
  });

  test('does not take an edge for unreachable after a search that met its limit', async () => {
    await expect(testEdges(counter, { ...counting, unreachable: ['counter: never'] })).rejects.toThrow(
      /stopped at 50/,
    );
  });
});

describe('mistakes', () => {
  const start = running(door);
  const loop = createMachine({
    initial: 'a',
    states: { a: { on: { go: 'b' } }, b: { after: { 0: { target: 'b', reenter: true } } } },
  });
  const broken = door.provide({ guards: { hasKey: ({ event }) => event.lock.key } });

  test.for([
    ['no machine', {}, { events, start }, /must be an XState machine/],
    ['a misspelt option', door, { events, start, input: 1 }, /input/],
    ['an event as text', door, { events: ['open'], start }, /must be an event/],
    ['a wait with no unit', door, { events: [{ wait: '5' }], start }, /ambiguous/],
    ['timers and no clock', door, { events, start: () => ({ send() {}, check() {} }) }, /needs `advance/],
    ['a system with no check', door, { events, start: () => ({ send() {} }) }, /check.*must be a function/],
    ['a loop of timers', loop, { events: [{ type: 'go' }], start }, /loop of timers/],
    ['a guard that throws', broken, { events, start }, /chart itself throws.*lock.*unlock/s],
  ])('%s gets an error that says so', async ([, machine, options, message]) => {
    await expect(testEdges(machine, options)).rejects.toThrow(message);
  });
});
