import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { open } from 'handraise';

const [home = '', count, shape, store = `${home}/handraise.db`] = process.argv.slice(2);
const [tasks, PARENTS] = [Number(count), 10];

/** The first ten tasks, or the ten just before it. */
function parentsOf(n) {
  const first = shape === 'same' ? 0 : n - PARENTS;
  return n < PARENTS ? [] : Array.from({ length: PARENTS }, (_, place) => `t${first + place}`);
}

const lines = Array.from(
  { length: tasks },
  (_, n) => `  - key: t${n}\n    title: Task ${n}\n    after: [${parentsOf(n).join(', ')}]\n`,
);
await writeFile(`${home}/plan.yaml`, `tasks:\n${lines.join('')}`);

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const hr = await open({ home, store });
const board = hr.board();
// So that loading the code is not counted against the small plan.
await writeFile(`${home}/first.yaml`, 'tasks: [{ title: First }]');
await hr.board('first').load(`${home}/first.yaml`);

const loadMs = await timed(() => board.load(`${home}/plan.yaml`));
const peakMb = process.resourceUsage().maxRSS / 1000;
assert.equal((await board.counts()).todo, tasks - PARENTS);

const claim = await board.claim({ worker: 'worker' });
assert.equal(claim.status, 'claimed');
const finishMs = await timed(() => claim.attempt.complete());
const listMs = await timed(() => board.list());
await board.add({ key: 'last', title: 'Last' });
const linkMs = await timed(() => board.link('last', { after: `t${tasks - 1}` }));

console.log(JSON.stringify({ loadMs, peakMb, finishMs, listMs, linkMs }));
await hr.close();
