import assert from 'node:assert/strict';
import { open } from 'handraise';
import { roundsPerSecond } from './rounds.js';

const [home = '', atOnce, store = `${home}/handraise.db`] = process.argv.slice(2);
const hr = await open({ home, store });
const board = hr.board();

/** Three synced commits. */
async function round(n: number): Promise<void> {
  await board.add({ title: `Task ${n}` });
  const claim = await board.claim({ worker: 'worker' });
  assert.equal(claim.status, 'claimed');
  assert.equal((await claim.attempt.complete()).status, 'recorded');
}

console.log(JSON.stringify({ perSecond: await roundsPerSecond(round, Number(atOnce)) }));
await hr.close();
