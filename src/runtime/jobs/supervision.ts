import type { JobEnding } from '../../machines/job-ending.js';
import type { ProcessIdentity } from '../../machines/owner.js';
import { closedError, hasCode, isPassingFault } from '../error.js';
import { CUT_OFF, LeaseFence } from '../lease-fence.js';
import { Patience } from '../patience.js';
import { runInScope } from '../scope.js';
import { untilCommitted } from '../until-committed.js';
import { CheckIns } from './check-ins.js';
import type { Child, CommandLaunch } from './children.js';
import { isSettled, type StoredJob } from './job-kind.js';
import { failureOf, reportOfExit, reportOfReturn, tailOf, type JobReport } from './job-report.js';
import type { JobServices } from './job-services.js';

const WATCH_AGAIN_MS = 1000;

export interface HandlerLaunch {
  handler(context: { signal: AbortSignal }): unknown;
}

export type Launch = CommandLaunch | HandlerLaunch;

/** Says what to run. The signal aborts if the job is stopped meanwhile. */
export type Launcher = (signal: AbortSignal) => Promise<Launch>;

/** The life of one job in this process. It tells the chart what happens, and does what the chart's tags ask. */
export class Supervision {
  readonly #services: JobServices;
  readonly #job: StoredJob;
  readonly #token: string;
  readonly #checkIns: CheckIns;
  readonly #stop = new AbortController();
  readonly #force = new AbortController();
  readonly #stopped = new Promise<undefined>((resolve) =>
    this.#stop.signal.addEventListener('abort', () => resolve(undefined)),
  );
  readonly #fences: LeaseFence[];
  #isCutOff = false;
  #workIsOver = false;

  constructor(services: JobServices, job: StoredJob) {
    const { supervisor } = job.snapshot.context;
    if (!supervisor) throw new Error(`Job ${job.id} has no supervisor.`);
    this.#services = services;
    this.#job = job;
    this.#token = supervisor.token;
    this.#checkIns = new CheckIns(services.engine, job, supervisor.token, (renewed) =>
      this.#noteLease(renewed),
    );
    const { leaseMs, graceMs } = job.snapshot.context.request;
    const soonerByMs = Math.min(graceMs, leaseMs / 3);
    this.#fences = [
      new LeaseFence(services.engine, { leaseMs, soonerByMs }, () => this.#onCutOff()),
      new LeaseFence(services.engine, { leaseMs }, () => this.kill()),
    ];
    this.#noteLease(job);
  }

  /** A queued job waits for its `slot` first. */
  run(launcher: Launcher, slot?: Promise<void>): Promise<JobEnding> {
    return this.#seeThrough(
      this.#start(launcher, slot).catch((error: unknown) =>
        failureOf(isPassingFault(error) ? 'interrupted' : 'cannotStart', error),
      ),
    );
  }

  takeOver(child: Child, schema: string | undefined): Promise<JobEnding> {
    return this.#seeThrough(this.#attend(child, schema));
  }

  /** Stops the job even if the store will not hear of it. */
  interrupt(): void {
    const reason = 'The runtime that supervised it was closed.';
    void untilCommitted(this.#services, () =>
      this.#services.engine.report(this.#job, { type: 'cancel', cause: 'interrupted', reason }),
    ).then(() => this.#askToStop(reason));
  }

  kill(): void {
    this.#force.abort();
  }

  #noteLease({ snapshot }: StoredJob): void {
    for (const fence of this.#fences) fence.moveTo(snapshot.context.leaseEndsAt);
  }

  #onCutOff(): void {
    if (this.#workIsOver) return;
    this.#isCutOff = true;
    this.#askToStop(CUT_OFF);
  }

  /** The code `closed` tells the prompts that it has opened to stay pending. */
  #askToStop(reason: string | undefined): void {
    this.#stop.abort(this.#services.closing.aborted ? closedError() : new Error(reason));
  }

  async #seeThrough(work: Promise<JobReport>): Promise<JobEnding> {
    const reported = work.then(({ ending: ownEnding, payloads }) => {
      this.#workIsOver = true;
      // The chart has not heard why it was stopped, and would count its exit as a failure.
      const ending: JobEnding = this.#isCutOff ? { cause: 'interrupted', reason: CUT_OFF } : ownEnding;
      return untilCommitted(this.#services, () =>
        this.#services.engine.report(this.#job, { type: 'end', token: this.#token, ending }, payloads),
      );
    });
    try {
      const [watched, sent] = await Promise.all([this.#obeyUntilSettled(), reported]);
      const snapshot = (watched ?? sent?.actor)?.snapshot;
      if (!snapshot) throw closedError();
      if (!snapshot.context.ending) throw new Error(`Job ${this.#job.id} has settled with no ending.`);
      return snapshot.context.ending;
    } finally {
      this.#checkIns.stop();
      for (const fence of this.#fences) fence.stop();
    }
  }

  /** Gives nothing if the runtime closes first. The job is then interrupted, and needs no more telling. */
  async #obeyUntilSettled(): Promise<StoredJob | undefined> {
    const { engine } = this.#services;
    const obey = (job: StoredJob) => {
      const { snapshot } = job;
      // The jobs that it started inherit its signal, and must not be stopped by its ending well.
      if (this.#workIsOver) return isSettled(job);
      if (snapshot.hasTag('mustStop')) this.#askToStop(snapshot.context.ending?.reason);
      if (snapshot.hasTag('pastGrace')) this.#force.abort();
      // An orphan may have ended in good time, long before anyone came to look.
      if (snapshot.hasTag('due') && !this.#checkIns.child?.wasOver) this.#checkIns.now();
      return isSettled(job);
    };
    for (;;) {
      try {
        return await engine.until(this.#job, obey, Patience.of(engine.clock, {}));
      } catch (error) {
        if (hasCode(error, 'closed')) return undefined;
        if (hasCode(error, 'actor_damaged')) throw error;
        engine.warn(error);
        await new Promise<void>((resolve) => engine.clock.after(WATCH_AGAIN_MS, resolve));
      }
    }
  }

  async #start(launcher: Launcher, slot: Promise<void> | undefined): Promise<JobReport> {
    if (slot) {
      await Promise.race([slot, this.#stopped]);
      await this.#ask({ type: 'admit' });
    }
    const { engine } = this.#services;
    const launch = await this.#outwaitBusyStore(() => launcher(this.#stop.signal));
    const schema = await (await this.#outwaitBusyStore(() => engine.read())).payload(this.#job, 'schema');
    return 'handler' in launch ? this.#call(launch, schema) : this.#spawn(launch, schema);
  }

  async #call(launch: HandlerLaunch, schema: string | undefined): Promise<JobReport> {
    await this.#ask({ type: 'start' });
    const { signal } = this.#stop;
    try {
      const returned = await runInScope({ signals: [signal], jobs: [this.#job.id] }, () =>
        launch.handler({ signal }),
      );
      return await reportOfReturn(returned, schema);
    } catch (error) {
      return failureOf('threw', error);
    }
  }

  async #spawn(launch: CommandLaunch, schema: string | undefined): Promise<JobReport> {
    const { children, environment } = this.#services;
    const { id } = this.#job;
    const child = await children.start(id, { ...launch, env: { ...launch.env, ...environment.inside(id) } });
    try {
      await this.#ask({ type: 'start', child: child.leader });
    } catch (error) {
      child.abandon();
      await child.exit();
      throw error;
    }
    child.open();
    return this.#attend(child, schema);
  }

  async #attend(child: Child, schema: string | undefined): Promise<JobReport> {
    this.#checkIns.child = child;
    const exit = child.exit();
    await Promise.race([exit, this.#stopped]);
    if (this.#stop.signal.aborted) await child.end(this.#force.signal);

    const { ending, payloads } = await reportOfExit(child, await exit, schema);
    if (await child.hasProcesses()) {
      await untilCommitted(this.#services, () =>
        this.#services.engine.report(this.#job, { type: 'exit', token: this.#token, ending }),
      );
      await child.end(this.#force.signal);
    }
    return { ending, payloads: { ...payloads, tail: tailOf(child) } };
  }

  /** Throws unless the chart lets the job go on. */
  async #ask(event: { type: 'admit' } | { type: 'start'; child?: ProcessIdentity }): Promise<void> {
    const { actor, receipt } = await this.#outwaitBusyStore(() =>
      this.#services.engine.send(this.#job, { ...event, token: this.#token }),
    );
    this.#noteLease(actor);
    if (receipt?.status !== 'recorded' || this.#isCutOff)
      throw new Error('It was stopped before it started.');
  }

  /** A lock that another process held for long is no fault of the job's, and a failed start stops a dispatcher. */
  async #outwaitBusyStore<T>(step: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await step();
      } catch (error) {
        if (!isPassingFault(error) || this.#stop.signal.aborted) throw error;
        this.#services.engine.warn(error);
      }
    }
  }
}
