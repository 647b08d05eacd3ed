import { coalesce } from '../../base/coalesce.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { JobEvent } from '../../machines/job/protocol.js';
import type { Engine } from '../engine/engine.js';
import { endOfDelay } from '../engine/lease.js';
import { nextStep } from '../engine/step.js';
import type { Child } from '../ports/children.js';
import type { StoredJob } from './job-kind.js';

/** How long the store gets to act on a limit that has passed, and then the time between looks without it. */
const STORE_PATIENCE_MS = 1000;

/** `at` is monotonic. */
interface Sample {
  at: number;
  printedBytes: number;
  cpuMs: number;
}

interface Supervised {
  token: string;
  child(): Child | undefined;
  /** The chart would stop the job, and the store has not said so. */
  onLimit(ending: JobEnding): void;
}

/**
 * Tells a job's chart how long the machine was awake, and whether the command has printed or used CPU.
 *
 * The chart's timers need a commit and go by the wall clock, so a full disk, a silent server or a step of the clock
 * holds them back. When one is late by the monotonic clock, this steps a copy of the chart in memory instead.
 */
export class CheckIns {
  readonly #engine: Engine;
  readonly #supervised: Supervised;
  #job: StoredJob;
  #lastCommitted: Sample;
  #cancelLimit = () => {};
  #cancelWindDown = () => {};
  #isStopped = false;

  constructor(engine: Engine, job: StoredJob, supervised: Supervised) {
    this.#engine = engine;
    this.#job = job;
    this.#supervised = supervised;
    this.#lastCommitted = { at: engine.clock.monotonicNow(), printedBytes: 0, cpuMs: 0 };
    this.#watchLimit();
    this.#watchWindDown();
  }

  /** Commits one, which also renews the lease. */
  async send(): Promise<StoredJob> {
    const last = this.#lastCommitted;
    const sample = await this.#sample();
    const { actor } = await this.#engine.report(this.#job, this.#eventFor(last, sample));
    this.#lastCommitted = sample;
    return actor;
  }

  /** Takes the job as the store has it. */
  observe(job: StoredJob): void {
    const before = this.#job;
    if (this.#isStopped || job.row.changedSeq <= before.row.changedSeq) return;
    this.#job = job;
    this.#watchLimit();
    if (job.snapshot.context.windDownAt !== before.snapshot.context.windDownAt) this.#watchWindDown();
  }

  /** No `onLimit` follows. */
  stop(): void {
    this.#isStopped = true;
    this.#cancelLimit();
    this.#cancelWindDown();
  }

  async #sample(): Promise<Sample> {
    const isWatched = this.#job.snapshot.context.request.wedgedAfterMs !== undefined;
    const child = isWatched ? this.#supervised.child() : undefined;
    const printedBytes = child?.printedBytes() ?? 0;
    const cpuMs = (await child?.usage())?.cpuMs ?? 0;
    return { at: this.#engine.clock.monotonicNow(), printedBytes, cpuMs };
  }

  #eventFor(last: Sample, next: Sample) {
    const active = next.printedBytes !== last.printedBytes || next.cpuMs !== last.cpuMs;
    const { token } = this.#supervised;
    return { type: 'checkIn', token, awakeMs: Math.ceil(next.at - last.at), active } as const;
  }

  #watchLimit(): void {
    const { clock } = this.#engine;
    const job = this.#job;
    const wallOffset = clock.now() - clock.monotonicNow();
    let [copy, last]: [StoredJob, Sample?] = [job];
    const checkInWithCopy = async () => {
      const sample = await this.#sample();
      if (this.#job !== job) return;
      const event = this.#eventFor(last ?? this.#lastCommitted, sample);
      // A function's only signs of life are commits, so without the store it cannot be found wedged.
      const active = event.active || !this.#supervised.child();
      copy = this.#step(copy, { ...event, active, at: Math.ceil(sample.at + wallOffset) });
      last = sample;
    };
    const dueAt = job.snapshot.hasTag('due')
      ? clock.now()
      : (endOfDelay(job, 'timeLeft') ?? endOfDelay(job, 'longestWait'));
    this.#cancelLimit();
    this.#cancelLimit = this.#whileLate(
      dueAt,
      coalesce(checkInWithCopy, (error) => this.#engine.warn(error)),
    );
  }

  #watchWindDown(): void {
    this.#cancelWindDown();
    this.#cancelWindDown = this.#whileLate(this.#job.snapshot.context.windDownAt, () =>
      this.#step(this.#job, { type: 'woundDown' }),
    );
  }

  /** Once the store is late with what was due, calls `look` now and then, until the returned function is called. */
  #whileLate(dueAt: number | undefined, look: () => void): () => void {
    if (dueAt === undefined) return () => {};
    const { clock } = this.#engine;
    let looking: NodeJS.Timeout | undefined;
    // The store takes real time, whatever the clock.
    const onDue = () => (looking = setInterval(look, STORE_PATIENCE_MS).unref());
    const cancel = clock.after(dueAt - clock.now(), onDue, { background: true });
    return () => {
      cancel();
      clearInterval(looking);
    };
  }

  #step(job: StoredJob, event: JobEvent): StoredJob {
    const { snapshot, timers } = nextStep(job, event, this.#engine.clock.now());
    const copy: StoredJob = { ...job, snapshot, timers };
    const { ending } = copy.snapshot.context;
    if (ending && !this.#isStopped) this.#supervised.onLimit(ending);
    return copy;
  }
}
