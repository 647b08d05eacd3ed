import { assign, emit, setup } from 'xstate';

export const kettleMachine = setup({
  actions: { whistle() {}, click() {} },
  delays: { boiling: ({ context }) => context.litres * 60_000 },
}).createMachine({
  id: 'kettle',
  context: ({ input }) => ({ litres: input?.litres ?? 1, boils: 0 }),
  initial: 'cold',
  on: { note: { actions: assign({ note: ({ event }) => event.note }) }, unplug: '.unplugged' },
  states: {
    cold: { on: { switchOn: { target: 'heating', actions: 'click' } } },
    heating: { after: { boiling: 'hot' }, on: { switchOff: 'cold' } },
    hot: {
      entry: [assign({ boils: ({ context }) => context.boils + 1 }), 'whistle', emit({ type: 'boiled' })],
      after: { 600_000: 'cold' },
    },
    unplugged: { type: 'final' },
  },
  output: ({ context }) => ({ boils: context.boils }),
});
