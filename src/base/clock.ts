/** The port for time. Pass your own to `open` to test without waiting. No method throws. */
export interface Clock {
  /** Milliseconds since the epoch. It may step either way, and is used for stored deadlines. */
  now(): number;
  /** Milliseconds since any fixed moment. It never steps, and is used for durations within a process. */
  monotonicNow(): number;
  /**
   * Calls back once, after `delayMs` of monotonic time, however long that is, and never synchronously.
   * Returns a function that cancels it. A `background` timer does not keep the process alive.
   */
  after(delayMs: number, callback: () => void, options?: { background?: boolean }): () => void;
}
