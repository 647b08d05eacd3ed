import type * as XState from 'xstate';

interface Count {
  count: number;
}

/** Three invoked promises in a row, each of which adds one. A peer brings its own XState, and its own `fromPromise`. */
export function threeSteps({
  assign,
  fromPromise,
  setup,
}: Pick<typeof XState, 'assign' | 'fromPromise' | 'setup'>) {
  const types: { context?: Count; input?: Count } = {};
  const chart = setup({
    types,
    actors: { addOne: fromPromise(async ({ input }: { input: Count }) => input.count + 1) },
  });
  const step = (target: string) =>
    chart.createStateConfig({
      invoke: {
        src: 'addOne',
        input: ({ context }) => context,
        onDone: { target, actions: assign({ count: ({ event }) => event.output }) },
      },
    });
  return chart.createMachine({
    id: 'steps',
    context: ({ input }) => input,
    initial: 'first',
    states: { first: step('second'), second: step('third'), third: step('done'), done: { type: 'final' } },
  });
}
