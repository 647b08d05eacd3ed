import { fromGuard, fromPrompt, fromQuestion, fromTask, open } from 'handraise';
import { expectTypeOf } from 'vitest';
import { assign, sendTo, setup, type ActorRefFrom, type InputFrom, type OutputFrom } from 'xstate';

const hr = await open();

const ledgerTypes: { events?: { type: 'book'; order: number } | { type: 'close' } } = {};
const ledgerMachine = setup({ types: ledgerTypes }).createMachine({ id: 'ledger' });
const ledgers = hr.actors(ledgerMachine);

const actors = {
  pay: fromGuard(async ({ order }: { order: number }, { id }) => ({ receipt: `${order}-${id}` })),
  restart: fromGuard(() => true),
  review: fromPrompt<{ text: string }>(),
  confirm: fromPrompt(),
  method: fromQuestion<'card' | 'voucher'>(),
  anything: fromQuestion(),
  pack: fromTask(),
};
const types: { context?: { order: number; receipt?: string; ledger?: ActorRefFrom<typeof ledgerMachine> } } =
  {};
const chart = setup({ types, actors });

chart.createStateConfig({
  entry: assign({ ledger: () => ledgers.ref('main') }),
  exit: sendTo(ledgers.ref('main'), ({ context }) => ({ type: 'book', order: context.order })),
  invoke: [
    {
      src: 'pay',
      input: ({ context }) => ({ tool: 'refund', input: { order: context.order }, expiresIn: '7d' }),
      onDone: {
        actions: assign({
          receipt: ({ event: { output } }) =>
            output.status === 'succeeded' ? output.value?.receipt : undefined,
        }),
      },
    },
    { src: 'restart', input: { tool: 'restart', key: ['night', 3], session: 'ops' } },
    { src: 'review', input: { title: 'Send?', input: { text: 'Hello' } } },
    { src: 'confirm', input: { title: 'Go on?' } },
    { src: 'method', input: () => ({ title: 'How?', choices: ['card', 'voucher'] }) },
    { src: 'anything', input: { title: 'Why?' } },
    { src: 'pack', input: ({ context }) => ({ title: `Pack ${context.order}`, board: 'warehouse' }) },
  ],
});

type Actors = typeof actors;
declare function request<Name extends keyof Actors>(name: Name, input: InputFrom<Actors[Name]>): void;
type Outcome<Name extends keyof Actors, Status> = Extract<OutputFrom<Actors[Name]>, { status: Status }>;

request('pay', { tool: 'refund', input: { order: 17 } });
// @ts-expect-error -- the function needs its input
request('pay', { tool: 'refund' });
// @ts-expect-error -- an order is a number
request('pay', { tool: 'refund', input: { order: '17' } });
// @ts-expect-error -- the outcome promises an input
request('review', { title: 'Send?' });
// @ts-expect-error -- without the choices, any text is an answer
request('method', { title: 'How?' });
// @ts-expect-error -- it is none of the choices
request('method', { title: 'How?', choices: ['cash'] });
// @ts-expect-error -- no process waits
request('confirm', { title: 'Go on?', wait: '1m' });

expectTypeOf<Outcome<'method', 'answered'>['answer']>().toEqualTypeOf<'card' | 'voucher'>();
expectTypeOf<Outcome<'review', 'approved'>['input']>().toEqualTypeOf<{ text: string }>();
expectTypeOf<Outcome<'pay', 'failed'>['error']>().toEqualTypeOf<Error>();
// The state waits for as long as a prompt is open or an outcome unknown.
expectTypeOf<OutputFrom<Actors['pay']>['status']>().toEqualTypeOf<
  'succeeded' | 'failed' | 'denied' | 'expired' | 'cancelled'
>();
expectTypeOf<OutputFrom<Actors['confirm']>['status']>().toEqualTypeOf<
  'approved' | 'denied' | 'expired' | 'cancelled'
>();
expectTypeOf<OutputFrom<Actors['method']>['status']>().toEqualTypeOf<
  'answered' | 'denied' | 'expired' | 'cancelled'
>();
expectTypeOf<OutputFrom<Actors['pack']>['status']>().toEqualTypeOf<'done' | 'cancelled'>();

await ledgers.send('main', { type: 'book', order: 17 }, { key: 'hook-1', by: 'bank' });
// @ts-expect-error -- the event needs its order
await ledgers.send('main', { type: 'book' });
// @ts-expect-error -- it has no such event
ledgers.ref('main').send({ type: 'burn' });
// @ts-expect-error -- it has no such event
chart.createStateConfig({ entry: sendTo(ledgers.ref('main'), { type: 'burn' }) });

/** An interface has no index signature, and is still an event. */
interface Booking {
  type: 'book';
  order: number;
}
declare const booking: Booking;
await hr.actors('ledger').send('main', booking);
await hr.actors('ledger').send('main', { type: 'book', order: 17 });
// @ts-expect-error -- an event has a type
await hr.actors('ledger').send('main', { order: 17 });
chart.createStateConfig({ entry: sendTo(hr.actors('ledger').ref('main'), { type: 'book', order: 17 }) });
