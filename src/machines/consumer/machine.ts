import { assertEvent, assign, emit, setup } from 'xstate';
import type { parseConsumerContext } from './context.js';

export interface ConsumerContext extends ReturnType<typeof parseConsumerContext> {}

type ConsumerEvent = { at: number } & (
  | { type: 'start' }
  | { type: 'advance'; after: number; through: number }
);

const types: {
  context?: ConsumerContext;
  events?: ConsumerEvent;
  emitted?: { type: 'receipt'; status: 'recorded' };
  input?: ConsumerContext;
} = {};

/** A named reader's place in the journal. */
export const consumerMachine = setup({
  types,
  guards: {
    beginsAtCursor: ({ context, event }) => event.type === 'advance' && event.after === context.cursor,
  },
  actions: {
    moveCursor: assign(({ event }) => {
      assertEvent(event, 'advance');
      return { cursor: event.through };
    }),
    receipt: emit({ type: 'receipt', status: 'recorded' }),
  },
}).createMachine({
  id: 'handraise-consumer',
  context: ({ input }) => input,
  initial: 'new',
  states: {
    new: {
      description: 'Left in the transaction that creates the consumer, so it is never stored.',
      on: { start: 'reading' },
    },
    reading: {
      description: 'Of the processes that have read the same entries, the first deals them out to backlogs.',
      on: { advance: { guard: 'beginsAtCursor', actions: ['moveCursor', 'receipt'] } },
    },
  },
});
