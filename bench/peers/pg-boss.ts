import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import PgBoss from 'pg-boss';
import { roundsPerSecond } from '../workloads/rounds.js';

const [, atOnce, connectionString] = process.argv.slice(2);
assert.ok(connectionString);
const boss = await new PgBoss({ connectionString }).start();
await boss.createQueue('task');

const completions = new EventEmitter();
let unfetched = 0;
let isWorking = false;

// What its `work` does, a batch at a time, but without the pause of at least half a second between batches.
async function work(): Promise<void> {
  isWorking = true;
  while (unfetched > 0) {
    const jobs = await boss.fetch<{ title: string }>('task', { batchSize: Number(atOnce) });
    unfetched -= jobs.length;
    await boss.complete(
      'task',
      jobs.map(({ id }) => id),
    );
    for (const { data } of jobs) completions.emit(data.title);
  }
  isWorking = false;
}

async function round(n: number): Promise<void> {
  const title = `Task ${n}`;
  const completed = once(completions, title);
  await boss.send('task', { title });
  unfetched++;
  if (!isWorking) void work();
  await completed;
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await boss.stop();
