import { expect, onTestFinished, test, vi } from 'vitest';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred } from '../support/runtime.js';
import { withConch } from './support.js';

test('a change makes a watcher probe the holder alone, and a read probes the queue too', async () => {
  // With the polls stopped, every probe is due to a change or a read.
  vi.useFakeTimers({ toFake: ['setInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const holder = withConch(await openFaultyRuntime());
  const waiter = withConch(await openFaultyRuntime({ home: holder.home, clock: holder.clock }));
  const turn = await holder.take('holder');
  await waiter.line('waiter');
  const probed = new Set();
  const looked = deferred();
  holder.world.probe = ({ pid }) => {
    probed.add(pid);
    looked.resolve();
    return 'alive';
  };

  await turn.hold();
  await looked.promise;
  expect([...probed]).toEqual([holder.world.pid]);

  await holder.conch.status();
  expect([...probed]).toEqual([holder.world.pid, waiter.world.pid]);
});
