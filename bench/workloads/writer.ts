import { open } from 'handraise';
import { askRound } from './approval-rounds.js';
import { serveParent } from './child.js';
import { keepGoing, roundsPerSecond } from './rounds.js';

/** Keeps the keys of one writer apart from those of the next. */
const ROUNDS_APART = 1e9;
const PRIVATE_ROUNDS = 2000;

const [home = '', atOnce, store = ''] = process.argv.slice(2);
const ask = askRound(await open({ home, store: store.includes('://') ? store : `${home}/${store}` }));

// A writer among eight gets too few rounds in the warm-up for its code to be compiled, as a lone one's is.
const own = await open({ home, store: ':memory:' });
await keepGoing(askRound(own), Number(atOnce), (ran) => ran < PRIVATE_ROUNDS);
await own.close();

serveParent(async (index: number) => {
  let longestMs = 0;
  const round = async (n: number) => {
    const began = performance.now();
    await ask(index * ROUNDS_APART + n);
    longestMs = Math.max(longestMs, performance.now() - began);
  };
  const perSecond = await roundsPerSecond(round, Number(atOnce));
  return { perSecond, longestMs };
});
