import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fromGuard } from 'handraise';
import { openTestRuntime } from 'handraise/testing';
import { fromPromise, setup } from 'xstate';

await test('a stored machine drafts again after a crash, and never pays again', async (t) => {
  const runtime = await openTestRuntime({ human: () => ({ type: 'approve', after: '1m' }) });
  t.after(runtime.close);
  const { clock } = runtime;
  const begun: string[] = [];
  const slowly = (what: string) => {
    begun.push(what);
    return new Promise<void>((resolve) => clock.after(10_000, resolve));
  };
  const refund = setup({
    actors: { draft: fromPromise(() => slowly('draft')), pay: fromGuard(() => slowly('pay')) },
  }).createMachine({
    id: 'refund',
    initial: 'drafting',
    states: {
      drafting: { invoke: { src: 'draft', onDone: 'paying' } },
      paying: { invoke: { src: 'pay', input: { tool: 'refund' }, onDone: 'paid' } },
      paid: { type: 'final' },
    },
  });

  await runtime.hr.actors(refund).get('order-17');
  await clock.advance('5s');
  (await runtime.crash()).actors(refund);
  // Ten seconds to draft, a minute for the human, and half of the payment.
  await clock.advance('75s');
  const hr = await runtime.crash();
  const order = await hr.actors(refund).get('order-17');
  await clock.advance('1h');
  assert.equal(order.getSnapshot().value, 'paying');

  const [call] = await hr.prompts.list({ state: 'unknown' });
  assert.ok(call);
  await hr.prompts.settle(call.id, { as: 'done' });
  await clock.advance(0);
  assert.deepEqual([order.getSnapshot().value, begun], ['paid', ['draft', 'draft', 'pay']]);
});
