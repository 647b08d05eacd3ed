import { coalesce } from '../engine/coalesce.js';
import type { Engine } from '../engine/engine.js';
import type { Child } from './children.js';
import type { StoredJob } from './job-kind.js';

/** A supervisor's regular word to a job: it renews the lease, and says how long the machine was awake. */
export class CheckIns {
  /** Whose output and CPU use are signs of life. */
  child: Child | undefined;
  readonly now: () => void;
  readonly #engine: Engine;
  readonly #job: StoredJob;
  readonly #token: string;
  readonly #onRenewed: (job: StoredJob) => void;
  #lastAt: number;
  #seen = { printedBytes: 0, cpuMs: 0 };
  #cancelNext = () => {};

  constructor(engine: Engine, job: StoredJob, token: string, onRenewed: (job: StoredJob) => void) {
    this.#onRenewed = onRenewed;
    this.#engine = engine;
    this.#job = job;
    this.#token = token;
    this.#lastAt = engine.clock.monotonicNow();
    this.now = coalesce(
      () => this.#checkIn(),
      (error) => engine.warn(error),
    );
    this.#scheduleNext();
  }

  stop(): void {
    this.#cancelNext();
  }

  #scheduleNext(): void {
    const { leaseMs, wedgedAfterMs = Infinity } = this.#job.snapshot.context.request;
    const next = () => {
      this.#scheduleNext();
      this.now();
    };
    this.#cancelNext = this.#engine.clock.after(Math.min(leaseMs, wedgedAfterMs) / 3, next, {
      background: true,
    });
  }

  async #checkIn(): Promise<void> {
    const active = await this.#hasStirred();
    const at = this.#engine.clock.monotonicNow();
    const awakeMs = Math.ceil(at - this.#lastAt);
    const { actor } = await this.#engine.report(this.#job, {
      type: 'checkIn',
      token: this.#token,
      awakeMs,
      active,
    });
    this.#lastAt = at;
    this.#onRenewed(actor);
  }

  async #hasStirred(): Promise<boolean> {
    if (!this.child || this.#job.snapshot.context.request.wedgedAfterMs === undefined) return false;
    const before = this.#seen;
    this.#seen = { printedBytes: this.child.printedBytes(), cpuMs: (await this.child.usage()).cpuMs };
    return this.#seen.printedBytes !== before.printedBytes || this.#seen.cpuMs !== before.cpuMs;
  }
}
