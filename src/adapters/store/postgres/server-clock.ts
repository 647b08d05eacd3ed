import type { Clock } from '../../../base/clock.js';
import { systemClock } from '../../os/system-clock.js';

/** The server's time, so that hosts whose own clocks differ agree on every deadline. It lags by half a round trip. */
export class ServerClock implements Clock {
  #offsetMs = 0;

  /** `serverNow` has only just arrived. */
  set(serverNow: number): void {
    this.#offsetMs = serverNow - this.monotonicNow();
  }

  now = (): number => Math.floor(this.monotonicNow() + this.#offsetMs);
  monotonicNow = (): number => systemClock.monotonicNow();
  after: Clock['after'] = (...timer) => systemClock.after(...timer);
}
