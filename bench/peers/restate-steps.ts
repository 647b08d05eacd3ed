import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http2';
import { createEndpointHandler } from '@restatedev/restate-sdk';
import { xstate } from '@restatedev/xstate';
import { fromPromise } from '@restatedev/xstate/promise';
import { assign, setup } from 'xstate';
import { freePort } from '../../scripts/free-port.js';
import { keepGoing, roundsPerSecond } from '../workloads/rounds.js';
import { threeSteps } from '../workloads/three-steps.js';
import { post, startRestate } from './restate-server.js';

const [folder = '', atOnce] = process.argv.slice(2);

// The SDK needs this of Node 22. Without it, every call hangs.
Promise.withResolvers ??= () => {
  const resolvers = {};
  const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return { promise, ...resolvers };
};

const steps = xstate('steps', threeSteps({ assign, fromPromise, setup }));
// The SDK's own `serve` would listen on every interface.
const port = await freePort();
const service = createServer(createEndpointHandler({ services: [steps], logger: () => {} }));
await once(service.listen(port, '127.0.0.1'), 'listening');
const restate = await startRestate(folder, `http://127.0.0.1:${port}`);

async function round(n: number): Promise<void> {
  await post(`${restate.url}/steps/run-${n}/create`, { input: { count: n } });
  const { context } = await post(`${restate.url}/steps/run-${n}/waitFor`, { condition: 'done' });
  assert.equal(context.count, n + 3);
}

// The server takes calls before its partitions are ready, which would use up the warm-up.
await keepGoing(round, 100, (ran) => ran < 100);
console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await restate.stop();
service.close();
