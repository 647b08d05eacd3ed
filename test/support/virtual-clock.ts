import { setImmediate as nextTurn } from 'node:timers/promises';

/** A clock that moves only when a test moves it. */
export function virtualClock(start = Date.UTC(2030, 0, 1)) {
  let monotonic = 0;
  let wallOffset = start;
  const timers = new Set();

  // A timer's work takes a few turns of the event loop: a transaction, then the reads that it wakes.
  async function settle() {
    for (let turn = 0; turn < 8; turn++) await nextTurn();
  }

  return {
    now: () => wallOffset + monotonic,
    monotonicNow: () => monotonic,
    after(delayMs, callback) {
      const timer = { dueAt: monotonic + Math.max(0, delayMs), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },

    /** Lets time pass, stopping at each timer on the way. */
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

    /** Lets time pass while the process is busy. Its timers fire late, at the next `advance`. */
    stall(ms) {
      monotonic += ms;
    },

    /** Moves the wall clock alone, as a correction or a laptop's sleep does. No timer fires. */
    step(ms) {
      wallOffset += ms;
    },
  };
}
