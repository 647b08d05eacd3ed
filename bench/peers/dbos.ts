import assert from 'node:assert/strict';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { roundsPerSecond } from '../workloads/rounds.js';
import { ask } from './dbos-approval.js';
import { launch } from './dbos-launch.js';

const [, atOnce, , url] = process.argv.slice(2);
assert.ok(url);
await launch(url);

async function round(n: number): Promise<void> {
  const workflow = await ask(n);
  await Promise.all([workflow.getResult(), DBOS.send(workflow.workflowID, 'approved')]);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await DBOS.shutdown();
