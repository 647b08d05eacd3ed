import { closedError, hasCode, isTransient } from '../../base/error.js';
import { limits } from '../../base/limits.js';
import { runInScope } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import type { Context } from '../context.js';
import { CUT_OFF, endOfDelay, Lease } from '../engine/lease.js';
import type { Child, CommandLaunch } from '../ports/children.js';
import { CheckIns } from './check-ins.js';
import { jobEnvironment } from './enclosing-jobs.js';
import { isSettled, jobKind, type StoredJob } from './job-kind.js';
import { failureOf, outcomeOfExit, outcomeOfReturn, tailsOf, type JobOutcome } from './job-outcome.js';

const WATCH_AGAIN_MS = 1000;
const STOPPED_EARLY = 'It was stopped before it started.';
const MIB = 1024 * 1024;

export interface HandlerLaunch {
  handler(context: { signal: AbortSignal }): unknown;
}

export type Launch = CommandLaunch | HandlerLaunch;

/** Says what to run. The signal aborts if the job is stopped meanwhile. */
export type Launcher = (signal: AbortSignal) => Promise<Launch>;

/**
 * The life of one job in this process. It tells the chart what happens, and does what the chart's tags ask.
 * Stopping never waits for the store, which may be full or silent: the chart hears of it with the job's end.
 */
export class SupervisedRun {
  readonly #context: Context;
  readonly #job: StoredJob;
  readonly #token: string;
  readonly #lease: Lease<typeof jobKind.machine>;
  readonly #stop = new AbortController();
  readonly #force = new AbortController();
  readonly #untilStopped: WaitLimit;
  readonly #checkIns: CheckIns;
  /** Aborts when nothing of the job runs any more, whether or not the store has heard. */
  readonly #workIsOver = new AbortController();
  #child: Child | undefined;
  /** The first cause, where the store may not have it. */
  #ending: JobEnding | undefined;
  #hasStarted = false;
  #isCutOff = false;
  #cancelGrace: (() => void) | undefined;

  constructor(context: Context, job: StoredJob) {
    const { supervisor, request } = job.snapshot.context;
    if (!supervisor) throw new Error(`Job ${job.id} has no supervisor.`);
    const { clock } = context.engine;
    const { leaseMs, graceMs, wedgedAfterMs = Infinity } = request;
    this.#context = context;
    this.#job = job;
    this.#token = supervisor.token;
    this.#untilStopped = WaitLimit.of(clock, { signal: this.#stop.signal });
    this.#checkIns = new CheckIns(context.engine, job, {
      token: supervisor.token,
      child: () => this.#child,
      onLimit: (ending) => void this.stop(ending),
    });
    this.#lease = new Lease(context, job, {
      lengthMs: leaseMs,
      endOf: ({ snapshot }) => snapshot.context.leaseEndsAt,
      renew: () => this.#checkIns.send(),
      renewEveryMs: Math.min(leaseMs, wedgedAfterMs) / 3,
      warning: {
        beforeMs: Math.min(graceMs, leaseMs / 3),
        onWarning: () => this.#onLeaseEnding(),
      },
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
    const ended = this.#finish(this.#waitForExit(child, schema));
    // Its last supervisor had begun to stop it, and could not tell the store.
    const noted = child.notedStop();
    if (noted) void this.stop(noted);
    return ended;
  }

  /** For closing. */
  interrupt(): void {
    const ending = { cause: 'interrupted', reason: 'The runtime that supervised it was closed.' } as const;
    void this.#lease.report({ type: 'cancel', ...ending });
    void this.stop(ending);
  }

  /** Tells the store nothing. Resolves once nothing of the job runs, which for a function may be never. */
  async stop(ending: JobEnding): Promise<void> {
    if (this.#workIsOver.signal.aborted) return;
    if (!this.#ending && !this.#child?.wasOver) {
      this.#ending = ending;
      this.#child?.noteStop(ending);
    }
    this.#askToStop(ending.reason);
    // A start may be waiting for the store. It runs nothing now, and any git that it ran is ended by the grace.
    const ends = [this.#workIsOver.signal, ...(this.#hasStarted ? [] : [this.#force.signal])];
    await WaitLimit.of(this.#context.engine.clock, {})
      .orUntil(ends)
      .wait(() => () => {});
  }

  kill(): void {
    this.#force.abort();
  }

  #onLeaseEnding(): void {
    this.#isCutOff = true;
    void this.stop({ cause: 'interrupted', reason: CUT_OFF });
  }

  /** The code `closed` tells the prompts that it has opened to stay pending. */
  #askToStop(reason: string | undefined, graceMs?: number): void {
    this.#startGrace(graceMs);
    this.#checkIns.stop();
    this.#stop.abort(this.#context.closing.aborted ? closedError() : new Error(reason));
  }

  /** By the monotonic clock. The chart's own timer needs a commit, and a step of the wall clock moves it. */
  #startGrace(leftMs = Infinity): void {
    const graceMs = Math.min(leftMs, this.#job.snapshot.context.request.graceMs);
    if (graceMs <= 0 && !this.#cancelGrace) this.kill();
    else this.#cancelGrace ??= this.#context.engine.clock.after(graceMs, () => this.kill());
  }

  async #finish(work: Promise<JobOutcome>): Promise<JobEnding> {
    const reported = work.then(({ ending, payloads }) => {
      this.#workIsOver.abort();
      this.#checkIns.stop();
      this.#cancelGrace?.();
      // If the chart has not heard why it was stopped, it would count its exit as a failure.
      return this.#lease.report(
        { type: 'end', token: this.#token, ending: this.#ending ?? ending },
        payloads,
      );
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
      if (this.#workIsOver.signal.aborted) return isSettled(job);
      this.#checkIns.observe(job);
      if (snapshot.hasTag('mustStop'))
        this.#askToStop(
          snapshot.context.ending?.reason,
          (endOfDelay(job, 'grace') ?? 0) - engine.clock.now(),
        );
      if (isSettled(job)) this.kill();
      // An orphan may have ended in good time, long before anyone came to look.
      if (snapshot.hasTag('due') && !this.#child?.wasOver) this.#lease.renewNow();
      return isSettled(job);
    };
    for (;;) {
      try {
        return await engine.until(this.#job, obey, WaitLimit.of(engine.clock, {}));
      } catch (error) {
        if (hasCode(error, 'closed')) return undefined;
        if (hasCode(error, 'actor_damaged') || hasCode(error, 'store_replaced'))
          throw await this.#abandon(error);
        engine.warn(error);
        await new Promise<void>((resolve) => engine.clock.after(WATCH_AGAIN_MS, resolve));
      }
    }
  }

  /** The store has lost the job, so nothing else could ever stop it. Gives the fault once its command has ended. */
  async #abandon(fault: Error): Promise<Error> {
    if (this.#workIsOver.signal.aborted) return fault;
    this.#askToStop(fault.message);
    await this.#child?.exit();
    return fault;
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
    this.#hasStarted = true;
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
    const { children, config } = this.#context;
    const { id } = this.#job;
    const holdsResult = schema !== undefined;
    // A trim keeps half. That must be more than the largest result, or a cut one could pass for whole.
    const mostBytes = Math.max(config.jobs.logMiB * MIB, holdsResult ? 2 * limits.payloadBytes : 0);
    const env = { ...launch.env, ...jobEnvironment(this.#context, id) };
    const child = await children.start(id, { ...launch, env }, { mostBytes, holdsResult });
    try {
      await this.#ask({ type: 'start', child: child.leader });
      if (this.#ending) throw new Error(STOPPED_EARLY);
    } catch (error) {
      child.abandon();
      await child.exit();
      await child.release();
      throw error;
    }
    child.open();
    return this.#waitForExit(child, schema);
  }

  async #waitForExit(child: Child, schema: string | undefined): Promise<JobOutcome> {
    this.#child = child;
    this.#hasStarted = true;
    const exit = child.exit();
    await this.#untilStopped.race(() => exit);
    if (this.#stop.signal.aborted) await child.end(this.#force.signal);

    const { ending, payloads } = await outcomeOfExit(child, await exit, schema);
    this.#ending ??= child.notedStop() ?? ending;
    if (await child.hasProcesses()) {
      void this.#lease.report({ type: 'exit', token: this.#token, ending: this.#ending });
      this.#startGrace();
      await child.end(this.#force.signal);
    }
    await child.release();
    return { ending, payloads: { ...payloads, ...tailsOf(child) } };
  }

  /** Throws unless the chart lets the job go on. */
  async #ask(event: { type: 'admit' } | { type: 'start'; child?: ProcessIdentity }): Promise<void> {
    // The chart may not have heard of this stop.
    if (this.#ending) throw new Error(STOPPED_EARLY);
    const { actor, receipt } = await this.#retryWhileTransient(() =>
      this.#context.engine.send(this.#job, { ...event, token: this.#token }),
    );
    this.#lease.observe(actor);
    if (receipt?.status !== 'recorded' || this.#isCutOff) throw new Error(STOPPED_EARLY);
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
