import { onAbort } from '../../base/abort.js';
import { closedError, HandraiseError, toError } from '../../base/error.js';
import type { Environment } from '../../base/inherited-chain.js';
import { randomId } from '../../base/random-id.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { JobRequest } from '../../machines/job/protocol.js';
import type { Context } from '../context.js';
import { statesTagged } from '../engine/actor-kind.js';
import { newOwner } from '../engine/lease.js';
import type { Payloads, Transaction } from '../engine/transaction.js';
import type { Child, JobLogs, JobUsage } from '../ports/children.js';
import { isOrphan, isSettled, jobKind, type StoredJob } from './job-kind.js';
import { SupervisedRun, type Launcher } from './supervised-run.js';

export type { Launch } from './supervised-run.js';

/** After the grace, how long `close()` waits for what it has killed. */
const LAST_WAIT_MS = 1000;

export interface JobOptions extends Omit<JobRequest, 'graceMs' | 'leaseMs'> {
  id?: string;
  /** It begins in `queued`, and `run` is given its slot. */
  queued?: boolean;
}

/** What a dispatcher learns only in the transaction that claims the task. */
type LateOptions = Pick<JobRequest, 'task' | 'timeLimitMs'>;

export interface PreparedJob {
  id: string;
  /** Makes the job, owned by this process. Pass it to `run` once the transaction has committed. */
  create(tx: Transaction, payloads?: Payloads, late?: LateOptions): Promise<StoredJob>;
}

export interface SupervisedJob {
  job: StoredJob;
  ended: Promise<JobEnding>;
}

/** Runs the jobs of one runtime, for its pools and its boards. */
export class Supervisor {
  readonly #context: Context;
  readonly #runs = new Map<SupervisedRun, Promise<unknown>>();
  readonly #runsById = new Map<string, SupervisedRun>();

  constructor(context: Context) {
    this.#context = context;
    onAbort([context.closing], () => {
      for (const run of this.#runs.keys()) run.interrupt();
    });
  }

  async prepare({ id = randomId(), queued, ...options }: JobOptions): Promise<PreparedJob> {
    const { graceMs, leaseMs } = this.#context.config.jobs;
    const supervisor = await newOwner(this.#context.engine);
    const event = queued
      ? ({ type: 'enqueue' } as const)
      : ({ type: 'admit', token: supervisor.token } as const);
    const create = async (tx: Transaction, payloads?: Payloads, late?: LateOptions) => {
      const input = { request: { ...options, ...late, graceMs, leaseMs }, supervisor };
      if (this.#context.closing.aborted) throw closedError();
      // A transaction that is tried again may find its own commit.
      return (await tx.get(jobKind, id)) ?? (await tx.create(jobKind, { id, input, payloads }, event)).actor;
    };
    return { id, create };
  }

  /** Resolves once the job has settled on disk. Rejects only if the runtime closes first, or the job is damaged. */
  run(job: StoredJob, launcher: Launcher, slot?: Promise<void>): Promise<JobEnding> {
    return this.#supervise(job, (run) => run.run(launcher, slot));
  }

  /** Takes over the group's commands whose supervisor is gone. Each goes to one process. */
  async takeOverOrphans(group: string): Promise<SupervisedJob[]> {
    const { engine } = this.#context;
    await engine.probeOwners(jobKind);
    const jobs = await (
      await engine.read()
    ).find(jobKind, { group, states: statesTagged(jobKind.machine, 'owned') });
    const taken = await Promise.all(jobs.map((job) => this.takeOver(job)));
    return taken.filter((job) => job !== undefined);
  }

  /** Gives nothing unless the job is an orphan on this host, and no other process is quicker. */
  takeOver(job: StoredJob): Promise<SupervisedJob | undefined> {
    return this.#takeOver(job, () => true);
  }

  /** Takes over an orphan only if its command is over, so that all that is left is to settle it. */
  takeOverIfEnded(job: StoredJob): Promise<SupervisedJob | undefined> {
    return this.#takeOver(job, (child) => child.wasOver);
  }

  /** Stops a job that this process supervises, and tells the store nothing. Resolves once nothing of it runs. */
  stop(job: StoredJob, ending: JobEnding): Promise<void> | undefined {
    return this.#runsById.get(job.id)?.stop(ending);
  }

  /** For a stop that the store has refused. It ends the command if that is on this host, whoever supervises it. */
  async endUnrecorded(job: StoredJob, ending: JobEnding): Promise<void> {
    const { children, engine } = this.#context;
    const { child: leader, request } = job.snapshot.context;
    const stopped = this.stop(job, ending);
    if (stopped) {
      await endsWithin(request.graceMs + LAST_WAIT_MS, stopped);
      return;
    }
    const child = leader && !isSettled(job) ? await children.find(job.id, leader) : undefined;
    if (!child || child.wasOver) return;
    child.noteStop(ending);
    const force = new AbortController();
    const cancelGrace = engine.clock.after(request.graceMs, () => force.abort());
    await endsWithin(request.graceMs + LAST_WAIT_MS, child.end(force.signal).finally(cancelGrace));
  }

  checkProgram(command: readonly string[], cwd: string, env: Environment): void {
    try {
      this.#context.children.check(command, cwd, env);
    } catch (cause) {
      throw new HandraiseError('invalid_argument', toError(cause).message, { cause });
    }
  }

  /** Nothing, unless it is a command that runs on this host. */
  async usage(job: StoredJob): Promise<JobUsage | undefined> {
    const { child } = job.snapshot.context;
    if (!child || isSettled(job)) return undefined;
    return (await this.#context.children.find(job.id, child))?.usage();
  }

  logPaths(jobId: string): JobLogs {
    return this.#context.children.logPaths(jobId);
  }

  /** Waits for the jobs that closing has interrupted. A function that ignores its signal is left `closing`. */
  async waitForJobs(): Promise<void> {
    if (await this.#idleWithin(this.#context.config.jobs.graceMs)) return;
    for (const run of this.#runs.keys()) run.kill();
    await this.#idleWithin(LAST_WAIT_MS);
  }

  async idle(): Promise<void> {
    while (this.#runs.size > 0) await Promise.all(this.#runs.values());
  }

  #idleWithin(ms: number): Promise<boolean> {
    return endsWithin(ms, this.idle());
  }

  async #takeOver(
    orphan: StoredJob,
    isWanted: (child: Child) => boolean,
  ): Promise<SupervisedJob | undefined> {
    const { engine, children } = this.#context;
    const { child: leader } = orphan.snapshot.context;
    if (!isOrphan(orphan) || !leader) return undefined;
    const child = await children.find(orphan.id, leader);
    if (!child || !isWanted(child)) return undefined;
    const supervisor = await newOwner(this.#context.engine);
    // The schema is read first: a read that failed after the takeover would leave the command unsupervised.
    const schema = await (await engine.read()).payload(orphan, 'schema');
    const { actor: job } = await engine.send(orphan, { type: 'adopt', supervisor });
    if (job.snapshot.context.supervisor?.token !== supervisor.token) return undefined;
    return { job, ended: this.#supervise(job, (run) => run.takeOver(child, schema)) };
  }

  #supervise(job: StoredJob, begin: (run: SupervisedRun) => Promise<JobEnding>): Promise<JobEnding> {
    const run = new SupervisedRun(this.#context, job);
    if (this.#context.closing.aborted) run.interrupt();
    const ended = begin(run);
    const forget = () => {
      this.#runs.delete(run);
      if (this.#runsById.get(job.id) === run) this.#runsById.delete(job.id);
    };
    this.#runsById.set(job.id, run);
    this.#runs.set(run, ended.then(forget, forget));
    return ended;
  }
}

/** In real time, since stopping must end even if a virtual clock has stopped, or the store has failed. */
export async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<false>(
    (resolve) => (timer = setTimeout(() => resolve(false), Math.min(ms, 2 ** 31 - 1))),
  );
  return Promise.race([work.then(() => true), timeUp]).finally(() => clearTimeout(timer));
}
