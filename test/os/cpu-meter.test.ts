import { expect, test } from 'vitest';
import { CpuMeter } from '../../src/adapters/os/cpu-meter.js';

const times = (pid, parent, ownMs, childrenMs = 0) => ({ pid, parent, ownMs, childrenMs });

test('time is counted once, whoever collects the process that used it', () => {
  const meter = new CpuMeter();
  const read = (...all) => meter.read(all, 1000).cpuMs;
  const daemon = times(20, 1, 500);
  expect(read(times(10, 1, 10), times(11, 10, 100), times(12, 11, 200), daemon)).toBe(810);
  // 11 and 12 used 30 ms more, and were collected.
  expect(read(times(10, 1, 10, 330), daemon)).toBe(840);
  // The daemon's time has gone to a parent outside the job.
  expect(read(times(10, 1, 20, 330))).toBe(850);
});
