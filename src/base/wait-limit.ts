import * as z from 'zod';
import { anyAborted, onAbort } from './abort.js';
import { durationArgument } from './arguments.js';
import type { Clock } from './clock.js';
import { durationMs, type Duration } from './duration.js';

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

/** What ends a wait early: a time, counted from now, and any number of signals. All the waits of one call share it. */
export class WaitLimit {
  readonly #clock: Clock;
  readonly #signals: readonly AbortSignal[];
  readonly #endsAt: number;
  #timedOut = false;

  static of(clock: Clock, { wait, signal }: WaitOptions): WaitLimit {
    const endsAt = wait === undefined ? Infinity : clock.monotonicNow() + durationMs(wait, 'wait');
    return new WaitLimit(clock, endsAt, signal ? [signal] : []);
  }

  private constructor(clock: Clock, endsAt: number, signals: readonly AbortSignal[]) {
    this.#clock = clock;
    this.#endsAt = endsAt;
    this.#signals = signals;
  }

  /** The same limit, which these signals end too. */
  orUntil(signals: readonly AbortSignal[]): WaitLimit {
    return new WaitLimit(this.#clock, this.#endsAt, [...this.#signals, ...signals]);
  }

  get isOver(): boolean {
    return this.#timedOut || anyAborted(this.#signals) || this.#clock.monotonicNow() >= this.#endsAt;
  }

  /**
   * Gives what `listen` resolves with, or nothing once the limit is reached. `listen` returns its own way to stop,
   * which is called however the wait ends. It is not called at all if the limit has already been reached.
   */
  wait<T>(
    listen: (resolve: (value: T) => void, reject: (error: unknown) => void) => () => void,
  ): Promise<T | undefined> {
    const stops: (() => void)[] = [];
    return new Promise<T | undefined>((resolve, reject) => {
      if (this.isOver) return resolve(undefined);
      stops.push(
        listen(resolve, reject),
        onAbort(this.#signals, () => resolve(undefined)),
      );
      if (this.#endsAt === Infinity) return;
      const timeOut = () => {
        // A timer can fire a fraction of a millisecond before the clock agrees.
        this.#timedOut = true;
        resolve(undefined);
      };
      stops.push(this.#clock.after(this.#endsAt - this.#clock.monotonicNow(), timeOut));
    }).finally(() => stops.forEach((stop) => stop()));
  }

  /** As `wait`, for work that cannot be stopped. It goes on if the limit comes first. */
  race<T>(work: () => Promise<T>): Promise<T | undefined> {
    return this.wait((resolve, reject) => {
      work().then(resolve, reject);
      return () => {};
    });
  }
}
