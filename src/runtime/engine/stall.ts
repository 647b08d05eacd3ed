import { HandraiseError } from '../../base/error.js';
import type { Store } from './store.js';

const TICK_MS = 100;

/**
 * How long the store may take before a caller whose wait limit is reached gives up on it. Without that time,
 * `wait: 0` would fail whenever another process was in the midst of a commit.
 */
export const stallMsOf = (store: Store): number => (store.server ? 1000 : 500);

/** A caller's wait limit was reached while the store stalled. What it asked for was not done, and never will be. */
export class GaveUp extends HandraiseError {
  constructor() {
    super(
      'store_busy',
      'The wait ended before the store had answered, so nothing was changed. Another process holds its write ' +
        'lock, or its server is away. Try again, or wait longer.',
    );
  }
}

/** For `catch`: giving up becomes `undefined`, and any other error is thrown again. */
export function ifGaveUp(error: unknown): undefined {
  if (!(error instanceof GaveUp)) throw error;
}

/**
 * Says again and again how long the store has taken so far, in real time whatever the clock. It counts its own
 * ticks, so that time in which this process was busy or asleep is not held against the store. Nor is time
 * in which a large value was crossing a slow link, or `wait: 0` could never send one.
 */
export class StallTimer {
  readonly #ticking: NodeJS.Timeout;
  #stalledMs = 0;

  constructor({ server }: Store, onTick: (stalledMs: number) => void) {
    let progress = server?.transferProgress();
    this.#ticking = setInterval(() => {
      if (progress !== server?.transferProgress()) this.reset();
      progress = server?.transferProgress();
      onTick((this.#stalledMs += TICK_MS));
    }, TICK_MS).unref();
  }

  /** The store has answered. */
  reset(): void {
    this.#stalledMs = 0;
  }

  stop(): void {
    clearInterval(this.#ticking);
  }
}
