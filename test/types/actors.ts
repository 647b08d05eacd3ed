import { fromPrompt, open } from 'handraise';
import { expectTypeOf } from 'vitest';
import { setup, waitFor, type OutputFrom } from 'xstate';

const types: {
  context?: { litres: number };
  events?: { type: 'fill'; litres: number };
  input?: { litres: number };
} = {};
const machine = setup({ types }).createMachine({
  id: 'kettle',
  context: ({ input }) => input,
  initial: 'cold',
  states: { cold: {}, hot: {} },
});

const hr = await open();
const kettles = hr.actors(machine, {
  version: 2,
  migrate: ({ value }) => ({ value, context: { litres: 1 } }),
});
const kettle = await kettles.get('k', { input: { litres: 1 } });

expectTypeOf(kettle.getSnapshot().value).toEqualTypeOf<'cold' | 'hot'>();
expectTypeOf((await kettle.send({ type: 'fill', litres: 2 })).context.litres).toEqualTypeOf<number>();
expectTypeOf(
  (await waitFor(kettle, (snapshot) => snapshot.matches('hot'))).context.litres,
).toEqualTypeOf<number>();
// @ts-expect-error -- the machine needs its input
await kettles.get('k');
// @ts-expect-error -- it has no such event
await kettle.send({ type: 'descale' });
// @ts-expect-error -- a migration must give the machine's context
hr.actors(machine, { migrate: ({ value }) => ({ value, context: { pints: 1 } }) });

const conch = await hr.conch().actor();
expectTypeOf(
  (await waitFor(conch, ({ context }) => !context.turn)).context.lastToken,
).toEqualTypeOf<number>();
// @ts-expect-error -- a built-in actor's handle is read-only
conch.send({ type: 'bump', by: 'me', at: 0 });

const ask = fromPrompt<{ build: number }>(hr.session('s'));
expectTypeOf<OutputFrom<typeof ask>['input']>().toEqualTypeOf<{ build: number }>();
