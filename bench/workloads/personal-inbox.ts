// Given a number of prompts it fills the store, and otherwise it times one person's inbox there.
import assert from 'node:assert/strict';
import { open } from 'handraise';
import { requestNumber, sessionFor } from './approval-rounds.js';
import { keepGoing, roundsPerSecond } from './rounds.js';

const HERS = 20;
const OTHER_GROUPS = 100;

const [home = '', store, prompts] = process.argv.slice(2);
const hr = await open({ home, store });

/** Hers lie evenly among the others', so that no scan could end early. */
async function raise(n: number): Promise<void> {
  const isHers = (n + 1) % (Number(prompts) / HERS) === 0;
  const approvers = { group: isHers ? 'finance' : `team-${n % OTHER_GROUPS}`, count: 2 };
  await sessionFor(hr, n).raise({ ...requestNumber(n), approvers, expiresIn: '1d' });
}

async function read(): Promise<void> {
  assert.equal((await hr.inbox({ for: { by: 'fay', groups: ['finance', 'leads'] } })).length, HERS);
}

if (prompts) await keepGoing(raise, 100, (ran) => ran < Number(prompts));
console.log(JSON.stringify(prompts ? {} : { readMs: 1000 / (await roundsPerSecond(read, 1)) }));
await hr.close();
