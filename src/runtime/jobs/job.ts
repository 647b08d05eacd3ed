import { filter, map, takeWhile, type Observable } from 'rxjs';
import { parseArgument } from '../../base/arguments.js';
import { hasCode, isStoreFault } from '../../base/error.js';
import { fromJsonText } from '../../base/json-text.js';
import { WaitLimit, waitOptions, type WaitOptions } from '../../base/wait-limit.js';
import type { JobEnding } from '../../machines/job/ending.js';
import { vanished } from '../engine/actor-codec.js';
import type { Engine } from '../engine/engine.js';
import { journalEvents } from '../engine/events.js';
import { ifGaveUp } from '../engine/stall.js';
import type { JobLogs, JobUsage } from '../ports/children.js';
import { isOrphan, isSettled, jobKind, type StoredJob } from './job-kind.js';
import type { Supervisor } from './supervisor.js';

export type JobState = 'queued' | 'starting' | 'running' | 'closing' | 'settled';

export type JobResult<Value = unknown> = { id: string } & (
  | ({ status: 'succeeded'; value: Value } & JobEnding)
  | ({ status: 'failed' | 'cancelled' } & JobEnding)
  /** Only when `wait` or `signal` ends the waiting. */
  | { status: 'pending' }
);

/** @internal */
export interface JobHost {
  engine: Engine;
  supervisor: Supervisor;
  /** Hears that the caller waits for the first of these runs, until the returned function is called. */
  noteWait(runIds: readonly string[]): Promise<() => void>;
}

const LOOK_AT_ORPHAN_MS = 500;

const STATES: readonly JobState[] = ['queued', 'starting', 'running', 'closing'];

/** A handle on one run of a job. Any process that has the store open can hold one. */
export class Job<Value = unknown> {
  /** The id that it was started with, or else `runId`. */
  readonly id: string;
  /** Unique to this run. The journal and the folder of logs go by it. */
  readonly runId: string;
  /** Only a command has these files. */
  readonly logs: JobLogs;
  readonly #host: JobHost;
  readonly #created: StoredJob;

  /** @internal */
  constructor(host: JobHost, job: StoredJob) {
    this.id = job.snapshot.context.request.key ?? job.id;
    this.runId = job.id;
    this.logs = host.supervisor.logPaths(job.id);
    this.#host = host;
    this.#created = job;
  }

  /** Waits until it has really ended. Every call gives the same value, and a failure is a value too. */
  async result(options: WaitOptions = {}): Promise<JobResult<Value>> {
    const { engine } = this.#host;
    const { wait, signal } = parseArgument(waitOptions, options, 'options');
    const waitLimit = WaitLimit.of(engine.clock, { wait, signal });
    // A wait that can end by itself is no deadlock.
    const stopWaiting = wait === undefined && !signal ? await this.#host.noteWait([this.runId]) : undefined;
    const job = await this.#untilSettled(waitLimit).finally(stopWaiting);

    const { id } = this;
    const { snapshot } = job;
    const { ending } = snapshot.context;
    if (!ending || !isSettled(job)) return { id, status: 'pending' };
    if (snapshot.matches({ settled: 'cancelled' })) return { id, status: 'cancelled', ...ending };
    if (snapshot.matches({ settled: 'failed' })) return { id, status: 'failed', ...ending };
    const value = fromJsonText<Value>(await engine.stored.payload(job, 'value'));
    // A prune that has just taken the value must not pass for a job that gave none.
    if (value === undefined && !(await engine.stored.row(job.row))) vanished(jobKind, this.runId);
    return { id, status: 'succeeded', value, ...ending };
  }

  /**
   * Stops it, and waits until it has ended. For a function that ignores its signal, it gives `closing` after the grace.
   * If the store fails, a job on this host is stopped all the same, and then the fault is thrown.
   */
  async cancel(): Promise<{ status: 'settled' | 'closing' }> {
    const { engine, supervisor } = this.#host;
    const created = this.#created;
    const ending = { cause: 'cancelled', reason: 'It was cancelled.' } as const;
    const grace = WaitLimit.of(engine.clock, { wait: created.snapshot.context.request.graceMs });
    const sent = engine.execute((tx) => tx.sendTo(created, { type: 'cancel', ...ending }), {
      waitLimit: grace,
    });
    void supervisor.stop(created, ending);
    try {
      await sent;
      await supervisor.takeOver(await this.#now());
      const job = await engine.until(created, ({ snapshot }) => snapshot.hasTag('pastGrace'), grace);
      const last = canBeKilled(job)
        ? await engine.until(job, (now) => !canBeKilled(now), WaitLimit.of(engine.clock, {}))
        : job;
      return { status: isSettled(last) ? 'settled' : 'closing' };
    } catch (error) {
      if (!isStoreFault(error) || hasCode(error, 'closed')) throw error;
      const reading = engine.within(grace, engine.stored.get(jobKind, this.runId));
      await supervisor.endUnrecorded((await reading.catch(() => undefined)) ?? created, ending);
      throw error;
    }
  }

  async state(): Promise<JobState> {
    const { snapshot } = await this.#now();
    return STATES.find((state) => snapshot.matches(state)) ?? 'settled';
  }

  /** All that it has reported and will report. It completes when the job settles. */
  progress(): Observable<string> {
    const ofRun = { kind: jobKind.machine.id, id: this.runId, after: this.#created.row.createdSeq - 1 };
    return journalEvents(this.#host.engine, ofRun).pipe(
      takeWhile(({ to }) => to !== 'settled', true),
      map(({ progress }) => progress),
      filter((progress) => progress !== undefined),
    );
  }

  /** Nothing, unless it is a command that runs on this host. */
  async usage(): Promise<JobUsage | undefined> {
    return this.#host.supervisor.usage(await this.#now());
  }

  /** Nobody reports the end of an orphan, so whoever waits for one looks for it. */
  async #untilSettled(waitLimit: WaitLimit): Promise<StoredJob> {
    const { engine, supervisor } = this.#host;
    for (;;) {
      const job = await engine.until(this.#created, (now) => isSettled(now) || isOrphan(now), waitLimit);
      if (!isOrphan(job)) return job;
      await engine.within(waitLimit, supervisor.takeOverIfEnded(job)).catch(ifGaveUp);
      const nextLook = AbortSignal.timeout(LOOK_AT_ORPHAN_MS);
      const later = await engine.until(this.#created, isSettled, waitLimit.orUntil([nextLook]));
      if (waitLimit.isOver) return later;
    }
  }

  async #now(): Promise<StoredJob> {
    return (await this.#host.engine.get(jobKind, this.runId)) ?? vanished(jobKind, this.runId);
  }
}

function canBeKilled(job: StoredJob): boolean {
  const { child, supervisor } = job.snapshot.context;
  return !isSettled(job) && child !== undefined && supervisor !== undefined;
}
