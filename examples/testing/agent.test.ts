import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HandraiseError } from 'handraise';
import { openTestRuntime, testEdges, type HumanScript } from 'handraise/testing';
import { refundAll } from './agent.js';
import { agentChart } from './agent-chart.js';

async function startAgent(orders: readonly number[], human?: HumanScript) {
  const runtime = await openTestRuntime({ human });
  const agent = { runtime, refunded: new Array<number>(), state: 'asking', run };
  const shop = { orders, refund: (order: number) => void agent.refunded.push(order) };

  function run(): void {
    agent.state = 'asking';
    refundAll(runtime.hr.session('refunds'), shop).then(
      (ending) => (agent.state = ending),
      // A restart fails whoever waits.
      (error: unknown) => assert.ok(error instanceof HandraiseError && error.code === 'closed'),
    );
  }

  run();
  await runtime.clock.advance(0);
  return agent;
}

await test('it refunds once, however often the human presses the button', async (t) => {
  const { runtime, refunded } = await startAgent([17], () => [{ type: 'approve' }, { type: 'approve' }]);
  t.after(runtime.close);

  assert.deepEqual(refunded, [17]);
  assert.deepEqual(
    runtime.human.receipts.map(({ status }) => status),
    ['recorded', 'duplicate'],
  );
});

await test('an approval that comes too late refunds nothing', async (t) => {
  const agent = await startAgent([17, 18], () => ({ type: 'approve', after: '11m' }));
  t.after(agent.runtime.close);

  await agent.runtime.clock.advance('1h');
  assert.deepEqual([agent.state, agent.refunded], ['gaveUp', []]);
  assert.equal(agent.runtime.human.receipts[0]?.status, 'expired');
});

await test('it follows its chart along every edge', async (t) => {
  const { covered, total } = await testEdges(agentChart, {
    inputs: [[17, 18]],
    events: (snapshot) =>
      snapshot.matches('asking')
        ? [{ type: 'restart' }, { type: 'approve' }, { type: 'deny' }]
        : [{ type: 'restart' }],

    async start(orders) {
      const agent = await startAgent(orders);
      const { runtime } = agent;
      return {
        async send({ type }) {
          const [prompt] = await runtime.hr.prompts.list({ state: 'pending' });
          if (type === 'restart') await runtime.restart().then(agent.run);
          else if (prompt && type === 'approve') await runtime.hr.prompts.approve(prompt.id);
          else if (prompt) await runtime.hr.prompts.deny(prompt.id);
          // The agent goes on until it waits again.
          await runtime.clock.advance(0);
        },
        advance: (ms) => runtime.clock.advance(ms),
        check: ({ value, context }) =>
          assert.deepEqual([agent.state, agent.refunded], [value, context.refunded]),
        stop: runtime.close,
      };
    },
  });
  t.diagnostic(`${covered.length} of ${total} edges`);
});
