import assert from 'node:assert/strict';
import { open } from 'handraise';
import { assign, fromPromise, setup, waitFor } from 'xstate';
import { roundsPerSecond } from './rounds.js';
import { threeSteps } from './three-steps.js';

const [home = '', atOnce, store = `${home}/handraise.db`] = process.argv.slice(2);
const hr = await open({ home, store });
const runs = hr.actors(threeSteps({ assign, fromPromise, setup }));

async function round(n: number): Promise<void> {
  const run = await runs.get(`run-${n}`, { input: { count: n } });
  const { context } = await waitFor(run, ({ status }) => status === 'done');
  assert.equal(context.count, n + 3);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await hr.close();
