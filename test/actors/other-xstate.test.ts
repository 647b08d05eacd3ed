import { expect, onTestFinished, test, vi } from 'vitest';
import * as tooOld from 'xstate-5.18';
import * as oldest from 'xstate-5.19';
import { openTestRuntime } from '../../src/testing/index.js';
import { openRuntime } from '../support/runtime.js';

const lampBy = ({ setup, assign, enqueueActions, not }, click) =>
  setup({ actions: { click }, guards: { isBroken: () => false }, delays: { glow: 1000 } }).createMachine({
    id: 'lamp',
    context: { uses: 0 },
    initial: 'on',
    on: { flicker: '.flickering' },
    states: {
      on: { after: { glow: { guard: not('isBroken'), target: 'off' } } },
      off: { entry: [enqueueActions(({ enqueue }) => enqueue('click')), assign({ uses: 1 })] },
      flickering: {
        // Far past the limit, but with an end, so that a test which fails does not hang.
        always: {
          guard: ({ context }) => context.uses < 5000,
          actions: assign({ uses: ({ context }) => context.uses + 1 }),
        },
      },
    },
  });

test('a machine made by xstate 5.18 is refused', async () => {
  const { hr } = await openRuntime();
  expect(() => hr.actors(lampBy(tooOld, () => {}))).toThrow(
    expect.objectContaining({ code: 'unsupported_machine', message: expect.stringContaining('5.19') }),
  );
});

test('a machine made by xstate 5.19 keeps its timers and actions, and the limit on its steps', async () => {
  const { hr, clock } = await openRuntime();
  const click = vi.fn();
  const lamps = hr.actors(lampBy(oldest, click));
  const lamp = await lamps.get('desk');
  await clock.advance(1000);
  expect((await lamps.get('desk')).getSnapshot()).toMatchObject({ value: 'off', context: { uses: 1 } });
  expect(click).toHaveBeenCalledOnce();
  await expect(lamp.send({ type: 'flicker' })).rejects.toThrow('1000');
});

function orderBy(xstate, work) {
  const { setup, assign, forwardTo, fromCallback, fromPromise, sendParent, sendTo, spawnChild, stopChild } =
    xstate;
  const note = assign({ heard: ({ context, event }) => [...context.heard, event.text ?? event.output] });
  const clerk = setup({}).createMachine({
    on: {
      ask: { actions: sendParent(({ self }) => ({ type: 'say', text: self.id })) },
      remind: {
        actions: sendTo(({ system }) => system.get('echo'), { type: 'say', text: 'late' }, { delay: 1000 }),
      },
    },
  });
  const packer = setup({ actors: { work: fromPromise(work) } }).createMachine({
    initial: 'packing',
    states: { packing: { invoke: { src: 'work', onDone: 'packed' } }, packed: { type: 'final' } },
    output: 'packed',
  });
  const echo = fromCallback(({ receive, sendBack }) => receive(sendBack));
  return setup({ actors: { clerk, packer, echo } }).createMachine({
    id: 'order',
    context: ({ spawn }) => ({ heard: [], first: spawn('clerk', { id: 'first' }) }),
    entry: spawnChild('clerk', { id: 'second' }),
    invoke: [
      { src: 'packer', onDone: { actions: note } },
      { src: 'echo', systemId: 'echo' },
    ],
    on: {
      ask: { actions: [sendTo(({ context }) => context.first, { type: 'ask' }), forwardTo('second')] },
      remind: { actions: forwardTo('second') },
      dismiss: { actions: stopChild('second') },
      say: { actions: note },
    },
  });
}

test('a machine made by xstate 5.19 invokes, spawns and sends, through a crash', async () => {
  const runtime = await openTestRuntime();
  onTestFinished(runtime.close);
  const work = vi.fn(() => new Promise((resolve) => runtime.clock.after(2000, resolve)));
  const machine = orderBy(oldest, work);
  const before = await runtime.hr.actors(machine).get('17');
  await before.send({ type: 'ask' });
  await before.send({ type: 'remind' });

  const order = await (await runtime.crash()).actors(machine).get('17');
  await order.send({ type: 'ask' });
  await runtime.clock.advance(2000);
  expect(order.getSnapshot().context.heard).toEqual(['first', 'second', 'first', 'second', 'late', 'packed']);
  expect(work).toHaveBeenCalledTimes(2);

  await order.send({ type: 'dismiss' });
  const clerks = await runtime.hr.snapshots.list({ kind: 'order/clerk' });
  expect(clerks.map(({ snapshot }) => snapshot.status)).toEqual(['active', 'stopped']);
  expect(runtime.warnings).toEqual([]);
});
