import type { Clock } from '../../base/clock.js';

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonicNow: () => performance.now(),
  after(delayMs, callback, { background = false } = {}) {
    let timer: NodeJS.Timeout;
    const arm = (leftMs: number) => {
      timer =
        leftMs > LONGEST_TIMER_MS
          ? setTimeout(arm, LONGEST_TIMER_MS, leftMs - LONGEST_TIMER_MS)
          : setTimeout(callback, Math.max(0, Math.ceil(leftMs)));
      if (background) timer.unref();
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};
