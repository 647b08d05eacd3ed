import { expect, test } from 'vitest';
import { walkConch } from './conch-model.js';
import { walkJob } from './job-model.js';
import { walkPrompt } from './prompt-model.js';
import { walkTask } from './task-model.js';

const WALK_MS = 300_000;

/**
 * Holds any store to the four charts. `newStorage()` is called for each path, and gives an empty store as
 * `{ open(), drop?() }`. Each `open()` is a connection of its own, and `drop()` comes after all are closed.
 */
export function testModels(newStorage) {
  // No edge is listed as unreachable: one that the public API cannot take is dead, and should leave its chart.
  test.for([
    ['prompt', 155, walkPrompt],
    ['conch', 118, walkConch],
    ['task', 157, walkTask],
    ['job', 56, walkJob],
  ])(
    'the public API takes every edge of the %s chart, all %i',
    { timeout: WALK_MS },
    async ([, edges, walk]) => {
      const { covered, total } = await walk(newStorage);
      expect([covered.length, total]).toEqual([edges, edges]);
    },
  );
}
