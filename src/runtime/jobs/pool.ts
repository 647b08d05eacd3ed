import { AsyncLocalStorage } from 'node:async_hooks';
import * as z from 'zod';
import { functionArgument, nameArgument, parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { loadValidator } from '../../base/json-schema.js';
import { fromJsonText } from '../../base/json-text.js';
import { randomId } from '../../base/random-id.js';
import { currentScope } from '../../base/scope.js';
import type { Context } from '../context.js';
import type { Transaction } from '../engine/transaction.js';
import { Job, type JobHost, type JobResult } from './job.js';
import { isSettled, jobKind, type StoredJob } from './job-kind.js';
import { readResumeRecord, reporterFor } from './job-reporter.js';
import { checkSpec, type CheckedSpec, type JobSpec } from './job-spec.js';
import { Slots, type Slot } from './slots.js';
import type { Launch, Supervisor } from './supervisor.js';

/** Every pool of a store is in this group, so any of them can take over what a dead one left. */
const GROUP = 'pool';

export interface JobPoolOptions {
  concurrency?: number;
}

const poolOptions = z.lazy(() => z.strictObject({ concurrency: z.int().positive().optional() }));
const jobList = z.array(z.instanceof(Job));

/** A job from the moment that it is asked for. It gives nothing if the start is refused. */
type Starting = Promise<Job | undefined>;

/** The scopes that the caller is inside, of every pool. */
const scopes = new AsyncLocalStorage<readonly { pool: JobPool; started: Set<Starting> }[]>();

/** Runs functions and commands, at most `concurrency` at once. The bound is this object's; ids are the store's. */
export class JobPool {
  readonly #context: Context;
  readonly #supervisor: Supervisor;
  readonly #slots: Slots;
  readonly #host: JobHost;
  readonly #unsettled = new Set<Starting>();

  /** @internal */
  constructor(context: Context, supervisor: Supervisor, options: JobPoolOptions) {
    const { jobs } = context.config;
    const { concurrency = jobs.concurrency } = parseArgument(poolOptions, options, 'options');
    this.#context = context;
    this.#supervisor = supervisor;
    this.#slots = new Slots(concurrency, jobs.queue);
    this.#host = { engine: context.engine, supervisor, noteWait: (runIds) => this.#noteWait(runIds) };
  }

  /**
   * Resolves once the job is on disk, whether it runs or queues. Throws `busy` while its id is in use.
   * @example
   * const job = await hr.jobs().start({ command: ['npm', 'test'], timeLimit: '10m' });
   * console.log((await job.result()).status);
   */
  async start<Value = unknown>(spec: JobSpec<Value>): Promise<Job<Value>> {
    const checked = checkSpec(spec, this.#context.env);
    const runId = randomId();
    // Before any await, so that jobs run in the order of the calls.
    const slot = this.#slots.take(runId);
    const created = this.#create(runId, checked, slot);
    const job = created.then((stored) => new Job<Value>(this.#host, stored));
    const ended = created
      .then((stored) => this.#supervisor.run(stored, () => this.#launch(stored, checked), slot.admitted))
      .finally(() => slot.leave());

    const starting = job.catch(() => undefined);
    this.#track(starting, ended);
    for (const { pool, started } of scopes.getStore() ?? []) if (pool === this) started.add(starting);
    return job;
  }

  /** The latest job with this id, whichever process started it. */
  async get<Value = unknown>(id: string): Promise<Job<Value> | undefined> {
    const job = await this.#latest(parseArgument(nameArgument, id, 'id'));
    return job && new Job(this.#host, job);
  }

  /** What the next job with this id would be given to resume from. */
  async resumeRecord(id: string): Promise<unknown> {
    const reader = await this.#context.engine.read();
    const job = await reader.newestWithKey(jobKind, parseArgument(nameArgument, id, 'id'));
    return job && fromJsonText(await readResumeRecord(reader, job));
  }

  /** The result of whichever settles first. The others go on. */
  async first<Value>(jobs: readonly Job<Value>[]): Promise<JobResult<Value>> {
    parseArgument(jobList.min(1), jobs, 'jobs');
    const stopWaiting = await this.#noteWait(jobs.map(({ runId }) => runId));
    const race = new AbortController();
    try {
      return await Promise.race(jobs.map((job) => job.result({ signal: race.signal })));
    } finally {
      race.abort();
      stopWaiting();
    }
  }

  /** One result for each, in order. */
  async all<Value>(jobs: readonly Job<Value>[]): Promise<JobResult<Value>[]> {
    parseArgument(jobList, jobs, 'jobs');
    return Promise.all(jobs.map((job) => job.result()));
  }

  /** Waits for every job that `body` starts in this pool, however deep, and cancels them if it throws. */
  async scope<T>(body: () => T | PromiseLike<T>): Promise<T> {
    parseArgument(functionArgument, body, 'the body');
    const started = new Set<Starting>();
    try {
      const value = await scopes.run([...(scopes.getStore() ?? []), { pool: this, started }], body);
      // The loop also visits the jobs that these start meanwhile.
      for (const starting of started) await (await starting)?.result();
      return value;
    } catch (error) {
      while (started.size > 0) {
        const jobs = [...started];
        started.clear();
        await cancelEach(jobs).catch((fault: unknown) => this.#context.engine.warn(fault));
      }
      throw error;
    }
  }

  /** Cancels what runs and what queues. After the grace it returns, and names the jobs that have not ended. */
  async cancelAll(): Promise<{ closing: string[] }> {
    return { closing: await cancelEach([...this.#unsettled]) };
  }

  /** Takes over the commands that dead pools left on this host. They take none of this pool's slots. */
  async recover(): Promise<Job[]> {
    const orphans = await this.#supervisor.takeOverOrphans(GROUP);
    return orphans.map(({ job: stored, ended }) => {
      const job = new Job(this.#host, stored);
      this.#track(Promise.resolve(job), ended);
      return job;
    });
  }

  async #noteWait(runIds: readonly string[]): Promise<() => void> {
    const waiter = currentScope().jobs.at(-1);
    if (waiter === undefined) return () => {};
    // A job gives up its place a moment after it has settled.
    const jobs = await Promise.all(runIds.map((id) => this.#context.engine.get(jobKind, id)));
    return jobs.some((job) => job && isSettled(job)) ? () => {} : this.#slots.noteWait(waiter, runIds);
  }

  /** A fault reaches callers through `start` or `result`, so it is not reported here again. */
  #track(starting: Starting, ended: Promise<unknown>): void {
    const forget = () => this.#unsettled.delete(starting);
    this.#unsettled.add(starting);
    ended.then(forget, forget);
  }

  async #create(id: string, { request, schema, resumes }: CheckedSpec, slot: Slot): Promise<StoredJob> {
    if (schema !== undefined) await loadValidator(schema);
    if (request.key !== undefined) await this.#latest(request.key);
    const prepared = await this.#supervisor.prepare({
      ...request,
      id,
      group: GROUP,
      queued: !!slot.admitted,
    });
    return this.#context.engine.execute(async (tx) => {
      const earlier = await endedRunBefore(tx, id, request.key);
      const earlierResume = earlier && resumes ? await readResumeRecord(tx, earlier) : undefined;
      return prepared.create(tx, { schema, earlierResume });
    });
  }

  /** If it is over and nobody was left to say so, it is settled first. */
  async #latest(key: string): Promise<StoredJob | undefined> {
    const { engine } = this.#context;
    const stored = await (await engine.read()).newestWithKey(jobKind, key);
    const job = stored && (await engine.get(jobKind, stored.id));
    if (job) await (await this.#supervisor.takeOverIfEnded(job))?.ended;
    return job;
  }

  async #launch(job: StoredJob, { request, work }: CheckedSpec): Promise<Launch> {
    if (typeof work !== 'function') return work;
    const { engine } = this.#context;
    const resume = fromJsonText(await readResumeRecord(await engine.read(), job));
    const context = { ...reporterFor(engine, job.id), id: request.key ?? job.id, resume };
    return { handler: ({ signal }) => work({ ...context, signal }) };
  }
}

/** Throws `busy` if it has not ended. */
async function endedRunBefore(
  tx: Transaction,
  runId: string,
  key: string | undefined,
): Promise<StoredJob | undefined> {
  const earlier = key === undefined ? undefined : await tx.newestWithKey(jobKind, key);
  if (!earlier || earlier.id === runId || isSettled(earlier)) return earlier;
  throw new HandraiseError(
    'busy',
    `Job "${key}" has not ended, so another with its id cannot start. Wait for it or cancel it, through pool.get().`,
  );
}

/**
 * The cancels are sent together, so no slot that one frees goes to another of them. A start that waits for the
 * store holds up no other's cancel. Gives the ids still closing.
 */
async function cancelEach(starts: readonly Starting[]): Promise<string[]> {
  const cancels = starts.map(async (starting) => {
    const job = await starting;
    return job && (await job.cancel()).status === 'closing' ? [job.id] : [];
  });
  // A fault of the store is thrown only once each has been stopped.
  await Promise.allSettled(cancels);
  const closing = await Promise.all(cancels);
  return closing.flat();
}
