import assert from 'node:assert/strict';
import { open } from 'handraise';
import { median } from '../report.js';
import { keepGoing } from './rounds.js';

const CLAIMS = 500;

const [home = '', ...sizes] = process.argv.slice(2);

const boards = [];
for (const size of sizes.map(Number)) {
  const board = (await open({ home, store: `${home}/${size}.db` })).board();
  const add = async (n: number) => {
    await board.add({ title: `Task ${n}`, priority: n % 10 });
  };
  await keepGoing(add, 100, (ran) => ran < size);
  boards.push({ size, board, times: new Array<number>() });
}

// The boards take turns, so that neither has the warmer process or the quieter disk.
for (let n = 0; n < CLAIMS; n++) {
  for (const { board, times } of boards) {
    const start = performance.now();
    assert.equal((await board.claim({ worker: 'worker' })).status, 'claimed');
    times.push(performance.now() - start);
  }
}
console.log(JSON.stringify(Object.fromEntries(boards.map(({ size, times }) => [size, median(times)]))));
