import { expect, test } from 'vitest';
import { Contention } from '../../src/runtime/engine/contention.js';
import { Conflict } from '../../src/runtime/engine/store.js';

/** How many of these commits ask for the news first. A `b` is behind unless it asks. */
function askings(commits) {
  const contention = new Contention();
  let count = 0;
  for (const commit of commits) {
    if (contention.needsNews) count++;
    else if (commit === 'b') contention.noteConflict(new Conflict({ wasBehind: true }), false);
    contention.noteCommit({ from: 0, to: 0, hasFixedNumbers: false });
  }
  return count;
}

test('a writer that is behind only now and then never asks for the news first', () => {
  expect(askings('b.'.repeat(50))).toBe(0);
});

test('a writer that is behind twice in a row asks for the news first, and then stops', () => {
  expect(askings(`bb${'.'.repeat(100)}`)).toBe(20);
});
