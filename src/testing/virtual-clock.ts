import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../base/clock.js';
import { durationMs, type Duration } from '../base/duration.js';

export const START_OF_TESTS = Date.UTC(2030, 0, 1);

/** A timer's work takes a few turns of the event loop: a transaction, then the reads that it wakes. */
const TURNS_TO_SETTLE = 8;

/** A clock that moves only when a test moves it. */
export interface VirtualClock extends Clock {
  /** Lets time pass, stopping at each timer on the way. */
  advance(duration: Duration): Promise<void>;
  /** Lets time pass while the process is busy. Its timers fire late, at the next `advance`. */
  stall(duration: Duration): void;
  /** Moves the wall clock alone, as a correction or a laptop's sleep does. No timer fires. */
  step(ms: number): void;
}

/** `start` is in milliseconds since the epoch. By default, it is the first moment of 2030 in UTC. */
export function virtualClock(start = START_OF_TESTS): VirtualClock {
  return settlingClock(start, async () => 0);
}

/** Time moves on only once `progress`, a count of work that has begun, has stopped rising. */
export function settlingClock(start: number, progress: () => Promise<number>): VirtualClock {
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
    async advance(duration) {
      const until = monotonic + durationMs(duration, 'the time to advance');
      for (;;) {
        await settle(progress);
        const [next] = [...timers].filter(({ dueAt }) => dueAt <= until).sort((a, b) => a.dueAt - b.dueAt);
        if (!next) break;
        timers.delete(next);
        monotonic = Math.max(monotonic, next.dueAt);
        next.callback();
      }
      monotonic = Math.max(monotonic, until);
    },
    stall(duration) {
      monotonic += durationMs(duration, 'the time to stall');
    },
    step(ms) {
      wallOffset += ms;
    },
  };
}

/** It counts turns and never real time, so a slow machine changes nothing. */
async function settle(progress: () => Promise<number>): Promise<void> {
  for (let seen, latest = await progress(); seen !== latest; latest = await progress()) {
    seen = latest;
    for (let turn = 0; turn < TURNS_TO_SETTLE; turn++) await nextTurn();
  }
}
