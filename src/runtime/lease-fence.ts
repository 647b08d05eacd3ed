import type { StoredActor } from './engine/actor-kind.js';
import type { Engine } from './engine/engine.js';

/** Of a lease. It covers the lag of this host's idea of the server's time, and a late timer. */
const MARGIN = 0.1;

export const CUT_OFF = 'Its lease could not be renewed in time, and may pass to another host.';

/**
 * Stops a holder before its lease can pass to another host, which cannot probe it and goes by the lease alone.
 * It never fires for a store on this machine: there a live holder keeps what it has.
 */
export class LeaseFence {
  readonly #engine: Engine;
  readonly #marginMs: number;
  readonly #onLapse: () => void;
  #cancel = () => {};
  #isOver: boolean;

  /** `soonerByMs` is for a holder that needs time to stop. */
  constructor(engine: Engine, terms: { leaseMs: number; soonerByMs?: number }, onLapse: () => void) {
    this.#engine = engine;
    this.#marginMs = MARGIN * terms.leaseMs + (terms.soonerByMs ?? 0);
    this.#onLapse = onLapse;
    this.#isOver = !engine.isOnServer;
  }

  /** Takes the end of the lease as the store has it, since word of a renewal may come long after it was made. */
  moveTo(leaseEndsAt: number): void {
    if (this.#isOver) return;
    this.#cancel();
    const lapse = () => {
      this.#isOver = true;
      this.#onLapse();
    };
    const { clock } = this.#engine;
    const leftMs = leaseEndsAt - this.#marginMs - clock.now();
    if (leftMs > 0) this.#cancel = clock.after(leftMs, lapse, { background: true });
    else lapse();
  }

  stop(): void {
    this.#isOver = true;
    this.#cancel();
  }
}

/** When the chart's delay of that name ends, if it is running. */
export function endOfDelay({ timers }: StoredActor, delay: string): number | undefined {
  return timers.find(({ id }) => id.startsWith(`xstate.after.${delay}.`))?.dueAt;
}
