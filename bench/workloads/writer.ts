import { open } from 'handraise';
import { askRound } from './approval-rounds.js';
import { serveParent } from './child.js';
import { roundsPerSecond } from './rounds.js';

/** Keeps the keys of one writer apart from those of the next. */
const ROUNDS_APART = 1e9;

const [home = '', atOnce, store = ''] = process.argv.slice(2);
const ask = askRound(await open({ home, store: store.includes('://') ? store : `${home}/${store}` }));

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
