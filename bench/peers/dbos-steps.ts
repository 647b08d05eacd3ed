import assert from 'node:assert/strict';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { roundsPerSecond } from '../workloads/rounds.js';
import { launch } from './dbos-launch.js';

const [, atOnce, url] = process.argv.slice(2);
assert.ok(url);

const addOne = DBOS.registerStep(async (count: number) => count + 1, { name: 'addOne' });
const steps = DBOS.registerWorkflow(async (count: number) => addOne(await addOne(await addOne(count))), {
  name: 'steps',
});
await launch(url);

async function round(n: number): Promise<void> {
  assert.equal(await DBOS.withNextWorkflowID(`run-${n}`, () => steps(n)), n + 3);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await DBOS.shutdown();
