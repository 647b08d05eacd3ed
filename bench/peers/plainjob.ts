import assert from 'node:assert/strict';
import Database from 'better-sqlite3';
import { better, defineQueue } from 'plainjob';
import { roundsPerSecond } from '../workloads/rounds.js';

const [folder, atOnce] = process.argv.slice(2);
const db = new Database(`${folder}/jobs.db`);
const queue = defineQueue({ connection: better(db) });
// It ships with no sync for each commit. This makes it as durable as handraise.
db.pragma('synchronous = FULL');

async function round(n: number): Promise<void> {
  queue.add('task', { title: `Task ${n}` });
  const job = queue.getAndMarkJobAsProcessing('task');
  assert.ok(job);
  queue.markJobAsDone(job.id);
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
queue.close();
