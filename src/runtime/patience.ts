import * as z from 'zod';
import { durationArgument } from './arguments.js';
import { durationMs, type Duration } from './duration.js';
import type { Clock } from './engine/clock.js';
import { anyAborted, onAbort } from './on-abort.js';

export interface WaitOptions {
  /** How long this caller waits. It changes nothing in the store. By default, for as long as it takes. */
  wait?: Duration;
  /** Stops the waiting, and nothing else. */
  signal?: AbortSignal | undefined;
}

/** @internal */
export const waitOptions = z.strictObject({
  wait: durationArgument.optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** How long a caller is willing to wait, counted from now and shared by all the waits of one call. */
export class Patience {
  readonly #clock: Clock;
  readonly #signals: readonly AbortSignal[];
  readonly #endsAt: number;
  #timedOut = false;

  static of(clock: Clock, { wait, signal }: WaitOptions): Patience {
    const endsAt = wait === undefined ? Infinity : clock.monotonicNow() + durationMs(wait, 'wait');
    return new Patience(clock, endsAt, signal ? [signal] : []);
  }

  private constructor(clock: Clock, endsAt: number, signals: readonly AbortSignal[]) {
    this.#clock = clock;
    this.#endsAt = endsAt;
    this.#signals = signals;
  }

  /** The same patience, which these signals end too. */
  orUntil(signals: readonly AbortSignal[]): Patience {
    return new Patience(this.#clock, this.#endsAt, [...this.#signals, ...signals]);
  }

  get isOver(): boolean {
    return this.#timedOut || anyAborted(this.#signals) || this.#clock.monotonicNow() >= this.#endsAt;
  }

  /** Returns the way to stop listening. */
  onOver(listener: () => void): () => void {
    const stopListening = onAbort(this.#signals, listener);
    if (this.#endsAt === Infinity) return stopListening;
    const cancelTimer = this.#clock.after(this.#endsAt - this.#clock.monotonicNow(), () => {
      // A timer can fire a fraction of a millisecond before the clock agrees.
      this.#timedOut = true;
      listener();
    });
    return () => {
      stopListening();
      cancelTimer();
    };
  }
}
