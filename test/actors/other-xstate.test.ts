import { expect, test, vi } from 'vitest';
import * as tooOld from 'xstate-5.18';
import * as oldest from 'xstate-5.19';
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
