import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../runtime/engine/clock.js';

/** A clock that moves only when a test moves it. */
export interface VirtualClock extends Clock {
  /** Lets time pass, stopping at each timer on the way. */
  advance(ms: number): Promise<void>;
  /** Lets time pass while the process is busy. Its timers fire late, at the next `advance`. */
  stall(ms: number): void;
  /** Moves the wall clock alone, as a correction or a laptop's sleep does. No timer fires. */
  step(ms: number): void;
}

export function virtualClock(start = Date.UTC(2030, 0, 1)): VirtualClock {
  let monotonic = 0;
  let wallOffset = start;
  const timers = new Set<{ dueAt: number; callback: () => void }>();

  return {
    now: () => wallOffset + monotonic,
    monotonicNow: () => monotonic,
    after(delayMs, callback) {
      const timer = { dueAt: monotonic + Math.max(0, delayMs), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(ms) {
      const until = monotonic + ms;
      for (;;) {
        await settle();
        const [next] = [...timers].filter(({ dueAt }) => dueAt <= until).sort((a, b) => a.dueAt - b.dueAt);
        if (!next) break;
        timers.delete(next);
        monotonic = Math.max(monotonic, next.dueAt);
        next.callback();
      }
      monotonic = until;
    },
    stall(ms) {
      monotonic += ms;
    },
    step(ms) {
      wallOffset += ms;
    },
  };
}

/** A timer's work takes a few turns of the event loop: a transaction, then the reads that it wakes. */
async function settle() {
  for (let turn = 0; turn < 8; turn++) await nextTurn();
}
