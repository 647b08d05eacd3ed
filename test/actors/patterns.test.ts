import { expect, onTestFinished, test, vi } from 'vitest';
import {
  assertEvent,
  assign,
  cancel,
  createMachine,
  emit,
  enqueueActions,
  forwardTo,
  fromCallback,
  fromPromise,
  fromTransition,
  log,
  raise,
  sendTo,
  setup,
  stopChild,
  toPromise,
  waitFor,
} from 'xstate';
import { openTestRuntime } from '../../src/testing/index.js';

// Machines as XState's users write them. The runtime is killed after each event and each wait.

async function crashing(machine, input) {
  const runtime = await openTestRuntime();
  onTestFinished(() => runtime.close());
  const get = () => runtime.hr.actors(machine).get('a', { input });
  await get();
  async function after(...steps) {
    for (const step of steps) {
      if (typeof step === 'string') await runtime.clock.advance(step);
      else await (await get()).send(step);
      await runtime.hr.tick();
      await runtime.crash();
      await get();
      await runtime.hr.tick();
    }
    expect(runtime.warnings).toEqual([]);
    return (await get()).getSnapshot();
  }
  return { after, get };
}

test('a fetch is retried with a growing delay, by provided logic', async () => {
  const load = vi.fn().mockRejectedValueOnce(new TypeError('Down')).mockRejectedValueOnce(undefined);
  const machine = setup({
    actors: { load: fromPromise(async () => 'unused') },
    delays: { backOff: ({ context }) => 1000 * 2 ** context.errors.length },
  }).createMachine({
    id: 'fetch',
    context: { errors: [], user: undefined },
    initial: 'loading',
    states: {
      loading: {
        invoke: {
          src: 'load',
          input: () => ({ page: undefined }),
          onDone: 'loaded',
          onError: {
            target: 'waiting',
            actions: assign({ errors: ({ context, event }) => [...context.errors, String(event.error)] }),
          },
        },
      },
      waiting: { after: { backOff: 'loading' } },
      loaded: { type: 'final' },
    },
    output: ({ context }) => context.errors,
  });
  const { after } = await crashing(machine.provide({ actors: { load: fromPromise(load) } }));
  expect((await after('0s', '2s', '3s')).value).toBe('waiting');
  expect((await after('1s')).output).toEqual(['TypeError: Down', 'undefined']);
});

test('a list keeps spawned references, and its items report through the one that they were given', async () => {
  const item = createMachine({
    context: ({ input }) => input,
    on: {
      remove: {
        actions: sendTo(
          ({ context }) => context.list,
          ({ self }) => ({ type: 'removed', item: self }),
        ),
      },
      rename: { actions: assign({ title: ({ event }) => event.title }) },
    },
  });
  const machine = setup({ actors: { item } }).createMachine({
    id: 'list',
    context: ({ spawn, self }) => ({ items: [spawn('item', { input: { list: self, title: 'first' } })] }),
    on: {
      add: {
        actions: assign({
          items: ({ context, event, spawn, self }) => {
            assertEvent(event, 'add');
            return [...context.items, spawn(item, { input: { list: self, title: event.title } })];
          },
        }),
      },
      removed: {
        actions: [
          stopChild(({ event }) => event.item),
          assign({ items: ({ context, event }) => context.items.filter((one) => one !== event.item) }),
        ],
      },
      'item.*': {
        actions: enqueueActions(({ context, event, enqueue }) =>
          enqueue.sendTo(context.items[event.index], { ...event, type: event.type.slice(5) }),
        ),
      },
    },
  });
  const { after } = await crashing(machine);
  const { context } = await after(
    { type: 'add', title: 'second' },
    { type: 'add', title: 'third' },
    { type: 'item.remove', index: 1 },
    { type: 'item.rename', index: 1, title: 'last' },
  );
  expect(context.items.map((one) => one.getSnapshot().context.title)).toEqual(['first', 'last']);
});

test('a promise finds a reducer by its systemId, emits, and waits for a sibling', async () => {
  const tally = fromTransition(
    (sum, { by = 0 }) => sum + by,
    ({ input }) => input,
  );
  const work = fromPromise(async ({ system, self, emit: say }) => {
    system.get('tally').send({ type: 'add', by: 2 });
    await waitFor(system.get('tally'), ({ context }) => context === 3);
    say({ type: 'progress' });
    return [self.id, await toPromise(system.get('slow'))];
  });
  const slow = createMachine({
    initial: 'a',
    states: { a: { on: { end: 'b' } }, b: { type: 'final' } },
    output: 'slow',
  });
  const machine = createMachine({
    id: 'system',
    invoke: [
      { src: tally, systemId: 'tally', input: 1 },
      { id: 'slow', src: slow, systemId: 'slow' },
    ],
    initial: 'idle',
    states: {
      idle: { on: { go: 'working' } },
      working: {
        invoke: {
          id: 'work',
          src: work,
          onDone: { target: 'over', actions: assign(({ event }) => ({ got: event.output })) },
        },
        on: { end: { actions: forwardTo('slow') } },
      },
      over: { entry: emit({ type: 'over' }) },
    },
  });
  const { after, get } = await crashing(machine);
  await after({ type: 'ignored' });
  const handle = await get();
  const { children } = await handle.send({ type: 'go' });
  await new Promise((resolve) => children.work.on('progress', resolve));
  const over = new Promise((resolve) => handle.on('over', resolve));
  await handle.send({ type: 'end' });
  await over;
  expect((await after('0s')).context.got).toEqual(['work', 'slow']);
});

test('parallel regions come back by their history, with their callbacks and a debounce', async () => {
  const live = new Set();
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const echo = fromCallback(({ input, receive, sendBack }) => {
    live.add(input);
    receive((event) => sendBack({ type: 'echo', text: [input, event.text].join(' ') }));
    return () => live.delete(input);
  });
  const region = (name) => ({
    initial: 'off',
    states: {
      off: { on: { [name]: 'on' } },
      on: { invoke: { id: name, src: 'echo', input: name }, on: { say: { actions: forwardTo(name) } } },
    },
  });
  const machine = setup({ actors: { echo } }).createMachine({
    id: 'radio',
    context: { heard: [], saves: 0 },
    initial: 'live',
    on: {
      echo: {
        actions: [
          assign({ heard: ({ context, event }) => [...context.heard, event.text] }),
          cancel('save'),
          raise({ type: 'save' }, { id: 'save', delay: 1000 }),
        ],
      },
      save: { actions: [assign({ saves: ({ context }) => context.saves + 1 }), log('Saved')] },
    },
    states: {
      live: {
        type: 'parallel',
        states: {
          left: region('left'),
          right: region('right'),
          before: { type: 'history', history: 'deep' },
        },
        on: { pause: 'paused' },
      },
      paused: { on: { '*': 'live.before' } },
    },
  });
  const { after } = await crashing(machine);
  await after({ type: 'left' }, { type: 'right' }, { type: 'pause' });
  expect(live.size).toBe(0);
  const { context } = await after({ type: 'anything' }, { type: 'say', text: 'hi' }, '1s');
  expect(context).toEqual({ heard: ['left hi', 'right hi'], saves: 1 });
  expect(printed.mock.calls).toEqual([['Saved']]);
});

test('a machine within higher-order logic is refused, with the mend', async () => {
  const src = Object.assign({}, createMachine({}));
  await expect(crashing(createMachine({ id: 'outer', invoke: { src } }))).rejects.toThrow(
    'Give the machine itself',
  );
});
