import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** The functions of `simulate.ts` in a thread of their own, one call at a time. They reject if it crashes. */
export function startSimulator(workerPath) {
  // Nearly all that a history makes is garbage by its end, and is cheapest to collect while it is young.
  const worker = new Worker(workerPath, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 192 } });
  const call =
    (service) =>
    async (...args) => {
      worker.postMessage({ service, args });
      return (await once(worker, 'message'))[0];
    };
  return { simulate: call('simulate'), tell: call('tell'), stop: () => worker.terminate() };
}

export const describeFailure = ({ seed, promise, how, steps, lines }, theme) =>
  [
    ...lines,
    '',
    `Broken, in the ${steps} steps above: ${promise}. ${how}`,
    `Replay it with: npm run simulate -- --seed ${seed} --runs 1${theme ? ` --theme ${theme}` : ''}`,
  ].join('\n');
