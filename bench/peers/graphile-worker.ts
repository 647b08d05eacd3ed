import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { Logger, run } from 'graphile-worker';
import { roundsPerSecond } from '../workloads/rounds.js';

/** The size of its own performance test. */
const MOST_WORKERS = 24;

const [, atOnce, connectionString] = process.argv.slice(2);
assert.ok(connectionString);

// It has no call that claims: its workers do, woken by `LISTEN`.
const runner = await run({
  connectionString,
  concurrency: Math.min(Number(atOnce), MOST_WORKERS),
  maxPoolSize: MOST_WORKERS + 1,
  logger: new Logger(() => () => {}),
  crontab: '',
  taskList: { task() {} },
});
const completions = new EventEmitter();
runner.events.on('job:complete', ({ job }) => completions.emit((job.payload as { title: string }).title));

async function round(n: number): Promise<void> {
  const title = `Task ${n}`;
  await Promise.all([once(completions, title), runner.addJob('task', { title })]);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await runner.stop();
