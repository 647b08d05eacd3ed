import { open } from 'handraise';
import type { Figures } from '../trial.js';
import { askRound, guardRound } from './approval-rounds.js';
import { keepGoing } from './rounds.js';

const [home = '', ...checkpoints] = process.argv.slice(2);
const hr = await open({ home, store: `${home}/handraise.db` });
const [ask, guard] = [askRound(hr), guardRound(hr)];
const figures: Figures = {};

let done = 0;
for (const checkpoint of checkpoints.map(Number)) {
  done += await keepGoing(
    (n) => (n % 2 ? ask(n) : guard(n)),
    100,
    (ran) => done + ran < checkpoint,
  );
  gc?.();
  const { heapUsed, rss } = process.memoryUsage();
  figures[`heap ${checkpoint}`] = heapUsed / 1e6;
  figures[`resident ${checkpoint}`] = rss / 1e6;
}
console.log(JSON.stringify(figures));
await hr.close();
