import { expect, test } from 'vitest';
import { FINISHED, openStage } from './stage.js';

const rounds = 1200;

test('1,200 rounds of ask and answer between two processes end under CPU load, each with its own answer', async () => {
  const { start } = await openStage();
  await Promise.all([start('busy').next(), start('busy').next()]);

  const answerer = start('round-answerer', { rounds });
  const asker = start('round-asker', { rounds });

  expect(await asker.next()).toEqual(
    Array.from({ length: rounds }, (_, round) => `${round % 2 ? 'denied' : 'approved'} by round ${round}`),
  );
  expect(await Promise.all([asker.exited, answerer.exited])).toEqual([FINISHED, FINISHED]);
}, 180_000);
