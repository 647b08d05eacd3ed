import { expect, test } from 'vitest';
import { programPath } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { soak } from './soak.js';

test('every promise holds while real processes are killed at random', async () => {
  const home = scratchFolder();
  const { broken, reached } = await soak({
    program: programPath('soak-agent'),
    home,
    kills: 6,
    seed: 1,
    hangMs: 40_000,
  });
  expect(broken).toBeUndefined();
  expect(reached.kills).toBe(6);
  expect(Object.keys(reached)).toEqual(
    expect.arrayContaining([
      'kills during act',
      'deeds of request',
      'deeds of acquire',
      'deeds of start',
      'deeds of look',
      'deeds of survey',
    ]),
  );
});
