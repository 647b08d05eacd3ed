import { readFileSync } from 'node:fs';
import { vi } from 'vitest';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { deferred, eventWith } from '../support/runtime.js';

export const sh = (line, ...words) => ['sh', '-c', line, 'sh', ...words];

/** A shell line that waits for the file named by its first argument. */
export const AWAIT_FILE = 'until [ -e "$1" ]; do sleep 0.02; done';

export const reaches = (hr, job, fields, after) =>
  eventWith(hr, { kind: 'job', id: job.runId, ...fields }, after);

/** The first line that a command prints, once it has. */
export const firstLine = (job) =>
  vi.waitFor(
    () => {
      const [line, rest] = readFileSync(job.logs.stdout, 'utf8').split('\n');
      if (rest === undefined) throw new Error('It has printed no line yet.');
      return line;
    },
    { timeout: 10_000, interval: 10 },
  );

export const lives = async (pid) => (await systemProcesses.identify(Number(pid))) !== undefined;

export const untilAborted = ({ signal }) =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));

/** A function that ignores its signal, and ends when the test says so. */
export function heldHandler() {
  const [started, finished] = [deferred(), deferred()];
  const held = {
    hasStarted: false,
    started: started.promise,
    finish: finished.resolve,
    handler: (context) => {
      held.hasStarted = true;
      started.resolve(context);
      return finished.promise;
    },
  };
  return held;
}
