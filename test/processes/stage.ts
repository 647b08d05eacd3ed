import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { startProgram } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

export const KILLED = { code: null, signal: 'SIGKILL' };
export const FINISHED = { code: 0, signal: null };

/**
 * A store for programs to share, and the test's own runtime on it, in real time like theirs.
 * `runs()` gives the pid of each process in which the guarded call took effect, from a file outside the store.
 */
export async function openStage() {
  const { hr, home } = await openRuntime({ clock: systemClock });
  const witness = join(scratchFolder(), 'witness');
  writeFileSync(witness, '');
  return {
    hr,
    home,
    start: (name, options = {}, spawnOptions = {}) =>
      startProgram(name, [JSON.stringify({ home, witness, ...options })], spawnOptions),
    runs: () => readFileSync(witness, 'utf8').split('\n').filter(Boolean).map(Number),
  };
}

/** Waits for a caller's prompt, approves it, and returns its id. */
export async function approveNext(hr, caller) {
  const { id } = await caller.next();
  await hr.prompts.approve(id, { by: 'ada' });
  return id;
}
