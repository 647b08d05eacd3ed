import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { open } from 'handraise';
import type { Figures } from '../trial.js';
import { askRound } from './approval-rounds.js';
import { keepGoing } from './rounds.js';

const ROUNDS = 40_000;
/** A round is a raise and an approval. */
const EVENTS = 2 * ROUNDS;

const [home = '', role] = process.argv.slice(2);
const hr = await open({ home });

async function write(): Promise<Figures> {
  const start = performance.now();
  await keepGoing(askRound(hr), 100, (ran) => ran < ROUNDS);
  return { written: (EVENTS * 1000) / (performance.now() - start) };
}

/** Runs the writer in a process of its own, and consumes all that it writes. */
async function consume(): Promise<Figures> {
  const figures: Figures = { longestLagMs: 0 };
  let handled = 0;
  const allHandled = new Promise<void>((resolve) =>
    hr.consume('bench', { kind: 'prompt' }, ({ at }) => {
      figures.longestLagMs = Math.max(figures.longestLagMs ?? 0, Date.now() - Date.parse(at));
      if (++handled % (EVENTS / 4) === 0) {
        gc?.();
        figures[`heap ${handled / (EVENTS / 4)}`] = process.memoryUsage().heapUsed / 1e6;
      }
      if (handled === EVENTS) resolve();
    }),
  );
  await hr.tick();
  const writer = fork(fileURLToPath(import.meta.url), [home, 'writer'], { stdio: 'ignore' });
  const [written]: Figures[] = await once(writer, 'message');
  const writtenAt = performance.now();
  await allHandled;
  assert.equal(handled, EVENTS);
  return { ...figures, ...written, afterWriterMs: performance.now() - writtenAt };
}

const figures = await (role === 'consumer' ? consume() : write());
if (role === 'writer') process.send?.(figures, () => process.disconnect());
else console.log(JSON.stringify(figures));
await hr.close();
