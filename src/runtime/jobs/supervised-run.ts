import { closedError, hasCode, isTransient } from '../../base/error.js';
import { runInScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { Context } from '../context.js';
import { CUT_OFF, Lease } from '../engine/lease.js';
import type { Child, CommandLaunch } from '../ports/children.js';
import { jobEnvironment } from './enclosing-jobs.js';
import { isSettled, jobKind, type StoredJob } from './job-kind.js';
import { failureOf, outcomeOfExit, outcomeOfReturn, tailOf, type JobOutcome } from './job-outcome.js';

const WATCH_AGAIN_MS = 1000;

export interface HandlerLaunch {
  handler(context: { signal: AbortSignal }): unknown;
}

export type Launch = CommandLaunch | HandlerLaunch;

/** Says what to run. The signal aborts if the job is stopped meanwhile. */
export type Launcher = (signal: AbortSignal) => Promise<Launch>;

/** The life of one job in this process. It tells the chart what happens, and does what the chart's tags ask. */
export class SupervisedRun {
  readonly #context: Context;
  readonly #job: StoredJob;
  readonly #token: string;
  readonly #lease: Lease<typeof jobKind.machine>;
  readonly #stop = new AbortController();
  readonly #force = new AbortController();
  readonly #untilStopped: WaitLimit;
  #child: Child | undefined;
  #lastCheckIn: { at: number; printedBytes: number; cpuMs: number };
  #isCutOff = false;
  #workIsOver = false;

  constructor(context: Context, job: StoredJob) {
    const { supervisor, request } = job.snapshot.context;
    if (!supervisor) throw new Error(`Job ${job.id} has no supervisor.`);
    const { clock } = context.engine;
    const { leaseMs, graceMs, wedgedAfterMs = Infinity } = request;
    this.#context = context;
    this.#job = job;
    this.#token = supervisor.token;
    this.#untilStopped = WaitLimit.of(clock, { signal: this.#stop.signal });
    this.#lastCheckIn = { at: clock.monotonicNow(), printedBytes: 0, cpuMs: 0 };
    this.#lease = new Lease(context, job, {
      lengthMs: leaseMs,
      endOf: ({ snapshot }) => snapshot.context.leaseEndsAt,
      renew: () => this.#checkIn(),
      renewEveryMs: Math.min(leaseMs, wedgedAfterMs) / 3,
      warning: { beforeMs: Math.min(graceMs, leaseMs / 3), onWarning: () => this.#onLeaseEnding() },
      onCutOff: () => this.kill(),
    });
    this.#lease.start(job);
  }

  /** A queued job waits for its `slot` first. */
  run(launcher: Launcher, slot?: Promise<void>): Promise<JobEnding> {
    return this.#finish(
      this.#start(launcher, slot).catch((error: unknown) =>
        failureOf(isTransient(error) ? 'interrupted' : 'cannotStart', error),
      ),
    );
  }

  takeOver(child: Child, schema: string | undefined): Promise<JobEnding> {
    return this.#finish(this.#waitForExit(child, schema));
  }

  /** Stops the job even if the store will not hear of it. */
  interrupt(): void {
    const reason = 'The runtime that supervised it was closed.';
    void this.#lease
      .report({ type: 'cancel', cause: 'interrupted', reason })
      .then(() => this.#askToStop(reason));
  }

  kill(): void {
    this.#force.abort();
  }

  /** Renews the lease, says how long the machine was awake, and whether the command has printed or used CPU. */
  async #checkIn(): Promise<StoredJob> {
    const { engine } = this.#context;
    const last = this.#lastCheckIn;
    const child = this.#job.snapshot.context.request.wedgedAfterMs === undefined ? undefined : this.#child;
    const printedBytes = child?.printedBytes() ?? 0;
    const cpuMs = (await child?.usage())?.cpuMs ?? 0;
    const at = engine.clock.monotonicNow();
    const active = printedBytes !== last.printedBytes || cpuMs !== last.cpuMs;
    const event = { type: 'checkIn', token: this.#token, awakeMs: Math.ceil(at - last.at), active } as const;
    const { actor } = await engine.report(this.#job, event);
    this.#lastCheckIn = { at, printedBytes, cpuMs };
    return actor;
  }

  #onLeaseEnding(): void {
    if (this.#workIsOver) return;
    this.#isCutOff = true;
    this.#askToStop(CUT_OFF);
  }

  /** The code `closed` tells the prompts that it has opened to stay pending. */
  #askToStop(reason: string | undefined): void {
    this.#stop.abort(this.#context.closing.aborted ? closedError() : new Error(reason));
  }

  async #finish(work: Promise<JobOutcome>): Promise<JobEnding> {
    const reported = work.then(({ ending: ownEnding, payloads }) => {
      this.#workIsOver = true;
      // The chart has not heard why it was stopped, and would count its exit as a failure.
      const ending: JobEnding = this.#isCutOff ? { cause: 'interrupted', reason: CUT_OFF } : ownEnding;
      return this.#lease.report({ type: 'end', token: this.#token, ending }, payloads);
    });
    try {
      const [watched, sent] = await Promise.all([this.#followChart(), reported]);
      const snapshot = (watched ?? sent?.actor)?.snapshot;
      if (!snapshot) throw closedError();
      if (!snapshot.context.ending) throw new Error(`Job ${this.#job.id} has settled with no ending.`);
      return snapshot.context.ending;
    } finally {
      this.#lease.stop();
    }
  }

  /** Gives nothing if the runtime closes first. Closing interrupts the job by itself. */
  async #followChart(): Promise<StoredJob | undefined> {
    const { engine } = this.#context;
    const obey = (job: StoredJob) => {
      const { snapshot } = job;
      // The jobs that it started inherit its signal, and must not be stopped by its ending well.
      if (this.#workIsOver) return isSettled(job);
      if (snapshot.hasTag('mustStop')) this.#askToStop(snapshot.context.ending?.reason);
      if (snapshot.hasTag('pastGrace')) this.#force.abort();
      // An orphan may have ended in good time, long before anyone came to look.
      if (snapshot.hasTag('due') && !this.#child?.wasOver) this.#lease.renewNow();
      return isSettled(job);
    };
    for (;;) {
      try {
        return await engine.until(this.#job, obey, WaitLimit.of(engine.clock, {}));
      } catch (error) {
        if (hasCode(error, 'closed')) return undefined;
        if (hasCode(error, 'actor_damaged')) throw error;
        engine.warn(error);
        await new Promise<void>((resolve) => engine.clock.after(WATCH_AGAIN_MS, resolve));
      }
    }
  }

  async #start(launcher: Launcher, slot: Promise<void> | undefined): Promise<JobOutcome> {
    if (slot) {
      await this.#untilStopped.race(() => slot);
      await this.#ask({ type: 'admit' });
    }
    const { engine } = this.#context;
    const launch = await this.#retryWhileTransient(() => launcher(this.#stop.signal));
    const schema = await (await this.#retryWhileTransient(() => engine.read())).payload(this.#job, 'schema');
    return 'handler' in launch ? this.#call(launch, schema) : this.#spawn(launch, schema);
  }

  async #call(launch: HandlerLaunch, schema: string | undefined): Promise<JobOutcome> {
    await this.#ask({ type: 'start' });
    const { signal } = this.#stop;
    try {
      const returned = await runInScope({ signals: [signal], jobs: [this.#job.id] }, () =>
        launch.handler({ signal }),
      );
      return await outcomeOfReturn(returned, schema);
    } catch (error) {
      return failureOf('threw', error);
    }
  }

  async #spawn(launch: CommandLaunch, schema: string | undefined): Promise<JobOutcome> {
    const { children } = this.#context;
    const { id } = this.#job;
    const child = await children.start(id, {
      ...launch,
      env: { ...launch.env, ...jobEnvironment(this.#context, id) },
    });
    try {
      await this.#ask({ type: 'start', child: child.leader });
    } catch (error) {
      child.abandon();
      await child.exit();
      throw error;
    }
    child.open();
    return this.#waitForExit(child, schema);
  }

  async #waitForExit(child: Child, schema: string | undefined): Promise<JobOutcome> {
    this.#child = child;
    const exit = child.exit();
    await this.#untilStopped.race(() => exit);
    if (this.#stop.signal.aborted) await child.end(this.#force.signal);

    const { ending, payloads } = await outcomeOfExit(child, await exit, schema);
    if (await child.hasProcesses()) {
      await this.#lease.report({ type: 'exit', token: this.#token, ending });
      await child.end(this.#force.signal);
    }
    return { ending, payloads: { ...payloads, tail: tailOf(child) } };
  }

  /** Throws unless the chart lets the job go on. */
  async #ask(event: { type: 'admit' } | { type: 'start'; child?: ProcessIdentity }): Promise<void> {
    const { actor, receipt } = await this.#retryWhileTransient(() =>
      this.#context.engine.send(this.#job, { ...event, token: this.#token }),
    );
    this.#lease.observe(actor);
    if (receipt?.status !== 'recorded' || this.#isCutOff)
      throw new Error('It was stopped before it started.');
  }

  /** A busy or absent store is no fault of the job's, and a failed start would stop a dispatcher. */
  async #retryWhileTransient<T>(step: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (!isTransient(error) || this.#stop.signal.aborted) throw error;
        this.#context.engine.warn(error);
      }
    }
  }
}
