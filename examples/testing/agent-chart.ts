import { assign, setup } from 'xstate';

interface Context {
  orders: readonly number[];
  refunded: readonly number[];
}

const types: {
  context?: Context;
  input?: readonly number[];
  events?: { type: 'approve' } | { type: 'deny' } | { type: 'restart' };
} = {};

/** What the agent should do. It is only a model: the agent is a plain loop, and knows nothing of it. */
export const agentChart = setup({
  types,
  guards: { noOrderIsLeft: ({ context }) => context.orders.length === 0 },
  actions: {
    refund: assign({ refunded: ({ context }) => [...context.refunded, ...context.orders.slice(0, 1)] }),
    nextOrder: assign({ orders: ({ context }) => context.orders.slice(1) }),
  },
  delays: { patience: 10 * 60_000 },
}).createMachine({
  id: 'agent',
  context: ({ input }) => ({ orders: input, refunded: [] }),
  initial: 'choosing',
  on: { restart: { description: 'It changes nothing, not even the time that is left.' } },
  states: {
    choosing: { always: [{ guard: 'noOrderIsLeft', target: 'finished' }, { target: 'asking' }] },
    asking: {
      after: { patience: 'gaveUp' },
      on: {
        approve: { target: 'choosing', actions: ['refund', 'nextOrder'] },
        deny: { target: 'choosing', actions: 'nextOrder' },
      },
    },
    finished: {},
    gaveUp: {},
  },
});
