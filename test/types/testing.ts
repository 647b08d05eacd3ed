// Checked by `npm run typecheck:extras`, against the built package. Nothing here runs.
import { open, type Prompt } from 'handraise';
import { promptMachine } from 'handraise/machines';
import { openTestRuntime, testEdges, virtualClock } from 'handraise/testing';
import { expectTypeOf } from 'vitest';
import { setup } from 'xstate';

await open({ clock: virtualClock() });

await using runtime = await openTestRuntime({
  human(prompt) {
    expectTypeOf(prompt).toEqualTypeOf<Prompt>();
    return prompt.tool
      ? [
          { type: 'approve', input: 1 },
          { type: 'deny', after: '1m' },
        ]
      : undefined;
  },
});
await runtime.clock.advance('5m');

// @ts-expect-error -- a reply needs its text
await openTestRuntime({ human: () => ({ type: 'reply' }) });

const types: {
  context?: { coins: number };
  input?: number;
  events?: { type: 'pay'; coins: number } | { type: 'push' };
  emitted?: { type: 'clicked' };
} = {};
const turnstile = setup({ types }).createMachine({
  context: ({ input }) => ({ coins: input }),
  initial: 'locked',
  states: { locked: { on: { pay: 'open' } }, open: { on: { push: 'locked' } } },
});
const start = () => ({ send() {}, check() {} });

await testEdges(turnstile, {
  inputs: [0],
  events: [{ type: 'pay', coins: 1 }, { type: 'push' }, { wait: '1s' }],
  essence: ({ coins }) => expectTypeOf(coins).toEqualTypeOf<number>(),
  start(input) {
    expectTypeOf(input).toEqualTypeOf<number>();
    return {
      send(event) {
        if (event.type === 'pay') expectTypeOf(event.coins).toEqualTypeOf<number>();
      },
      check({ value }, { emitted }) {
        expectTypeOf(value).toEqualTypeOf<'locked' | 'open'>();
        expectTypeOf(emitted).toEqualTypeOf<{ type: 'clicked' }[]>();
      },
    };
  },
});

// @ts-expect-error -- the chart has no such event
await testEdges(turnstile, { inputs: [0], events: [{ type: 'jump' }], start });
// @ts-expect-error -- a payment needs its coins
await testEdges(turnstile, { inputs: [0], events: [{ type: 'pay' }], start });
// @ts-expect-error -- the input is a number
await testEdges(turnstile, { inputs: ['none'], events: [], start });

// The runner stamps the time.
await testEdges(promptMachine, { events: [{ type: 'deny', by: 'ada' }], start });
