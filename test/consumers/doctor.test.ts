import { expect, test } from 'vitest';
import { doctor } from '../../src/index.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { openRuntime } from '../support/runtime.js';

test('doctor warns of a consumer that nothing runs, and says how to remove it', async () => {
  const { hr, session, home } = await openRuntime({ clock: virtualClock(Date.now() - 3_600_000) });
  const findings = async () => (await doctor({ home })).findings.filter(({ check }) => check === 'consumers');
  const consumer = hr.consume('receipts', {}, () => {});
  await session.raise({ title: 'Handled' });
  await hr.tick();
  await consumer.stop();
  expect(await findings()).toEqual([]);

  await session.raise({ title: 'Left' });
  expect(await findings()).toMatchObject([
    {
      severity: 'warning',
      message: expect.stringMatching(/"receipts" is 1h.* behind/),
      mend: expect.stringContaining('discard handraise-consumer receipts'),
    },
  ]);
});
