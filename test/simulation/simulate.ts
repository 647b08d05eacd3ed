import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { histories, play } from './history.js';

const MOST_SHRINKS = 300;

/**
 * Plays one history for each seed from `seed` on, until one breaks a promise. That one is shrunk, unless
 * `shrinks` is false. A fault in the simulation itself is thrown, and never counts as a broken promise.
 */
export async function simulate({ seed, runs, shrinks = true, ...focus }) {
  const arbitrary = histories(focus);
  const reached = {};
  const count = (what) => (reached[what] = (reached[what] ?? 0) + 1);
  for (let run = 0; run < runs; run++) {
    const history = historyOf(arbitrary, seed + run);
    const broken = await playToTheEnd(history, { count });
    if (!broken) continue;
    if (!(await playToTheEnd(history, { count() {} })))
      throw new Error(
        `Seed ${seed + run} does not replay. The first time, it broke: ${JSON.stringify(broken)}`,
      );
    const smallest = shrinks ? await shrink(arbitrary, seed + run, broken) : history;
    return { runs: run + 1, reached, failure: { seed: seed + run, ...(await retell(smallest)) } };
  }
  return { runs, reached };
}

/** All that happens in the history of one seed, line by line. */
export const tell = async (seed) => (await retell(historyOf(histories({}), seed))).lines;

const onlyTheFirst = (seed) => ({ seed, numRuns: 1, unbiased: true });

const historyOf = (arbitrary, seed) => fc.sample(arbitrary, onlyTheFirst(seed))[0];

async function shrink(arbitrary, seed, { promise }) {
  const holds = async (history) => (await playToTheEnd(history, { count() {} }))?.promise !== promise;
  // Each try at a hang plays it out in full. A time limit would cut a history short, so the tries are counted.
  let triesLeft = MOST_SHRINKS;
  const property = fc.asyncProperty(arbitrary, async (history) => triesLeft-- <= 0 || holds(history));
  return (await fc.check(property, onlyTheFirst(seed))).counterexample[0];
}

async function retell(history) {
  const lines = [];
  const log = (who, what) => lines.push(`${who} ${typeof what === 'string' ? what : JSON.stringify(what)}`);
  return { ...(await playToTheEnd(history, { count() {}, log })), steps: history.steps.length, lines };
}

/** Node reports an unhandled rejection only at a real turn of the event loop, which a history never takes. */
async function playToTheEnd(history, observers) {
  let unhandled;
  const onUnhandled = (error) => (unhandled ??= { promise: 'nothing else goes wrong', how: error?.stack });
  process.on('unhandledRejection', onUnhandled);
  try {
    const broken = await play(history, observers);
    await nextTurn();
    return unhandled ?? broken;
  } finally {
    process.off('unhandledRejection', onUnhandled);
  }
}
