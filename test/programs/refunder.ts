// Takes one refund as far as it goes without a human. It may be made to die at any step.
import { appendFileSync } from 'node:fs';
import { fromPromise, setup } from 'xstate';
import { configPathOf, locate } from '../../src/adapters/files/location.js';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { openStore } from '../../src/adapters/store/open-store.js';
import { systemPorts } from '../../src/adapters/system-ports.js';
import { fromGuard } from '../../src/index.js';
import { Handraise } from '../../src/runtime/handraise.js';
import { loadConfig } from '../../src/adapters/files/yaml-files.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { options, reach, say } from '../support/inside-program.js';

const draft = fromPromise(async () => reach('inside draft'));
const pay = fromGuard(({ order }, { id }) => {
  reach('inside pay, unpaid');
  appendFileSync(options.ledger, `${order} ${id}\n`);
  reach('inside pay, paid');
});

const refund = setup({ actors: { draft, pay } }).createMachine({
  id: 'refund',
  context: ({ input }) => input,
  initial: 'drafting',
  states: {
    drafting: { invoke: { src: 'draft', input: ({ context }) => context, onDone: 'paying' } },
    paying: {
      invoke: {
        src: 'pay',
        input: ({ context }) => ({ tool: 'refund', input: { order: context.order }, expiresIn: '7d' }),
        onDone: [{ guard: ({ event }) => event.output.status === 'succeeded', target: 'paid' }, 'refused'],
      },
    },
    paid: { type: 'final' },
    refused: { type: 'final' },
  },
});

/** As `open` does, but with a step on each side of every commit, named for the events in it. */
async function openStepwise() {
  const location = locate({});
  const store = await openStore(location);
  const begin = store.begin.bind(store);
  store.begin = async (wish) => {
    const transaction = await begin(wish);
    const commit = transaction.commit.bind(transaction);
    transaction.commit = async (changes, premises) => {
      const steps = changes.journal.map(({ kind, event }) => `${kind} ${event}`);
      if (steps.length > 0) say({ commit: steps });
      for (const step of steps) reach(`before ${step}`);
      const result = await commit(changes, premises);
      for (const step of steps) reach(`after ${step}`);
      return result;
    };
    return transaction;
  };
  const config = await loadConfig(configPathOf(location));
  return new Handraise({
    ...systemPorts(location),
    store,
    clock: store.server?.clock ?? systemClock,
    config,
    policy: await loadPolicy(config.rules),
    env: process.env,
    warn: (warning) => console.error(warning),
  });
}

const hr = await openStepwise();
const order = await hr.actors(refund).get('order-17', { input: { order: 17 } });
await hr.tick();
reach('at rest');
say({ state: order.getSnapshot().value });
await hr.close();
