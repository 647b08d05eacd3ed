import * as z from 'zod';
import { inThisContext } from '../../base/async-context.js';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { coalesce } from '../../base/coalesce.js';
import { closedError, HandraiseError, isTransient } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import { signalsWith } from '../../base/scope.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { JobEnding } from '../../machines/job/ending.js';
import type { OnExit } from '../../machines/task/protocol.js';
import { AGENT_NAMES } from '../config/worker.js';
import type { Context } from '../context.js';
import { statesTagged, topStateOf } from '../engine/actor-kind.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { JournalRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { untilCommitted } from '../engine/until-committed.js';
import { jobKind, type StoredJob } from '../jobs/job-kind.js';
import { endsWithin, type Launch, type Supervisor } from '../jobs/supervisor.js';
import { Budget, budgetOption, type BudgetLimits } from './budget.js';
import { CHECKABLE, launchCheck, nextToCheck, saveUnfinishedWork } from './checks.js';
import { claimTask, countClaimable, nextTask } from './claim.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';
import { Workers, type TaskHandler, type WorkerOptions } from './workers.js';

/** Once the workers have ended, how long a stop waits for the store to record that. */
const RECORDING_MS = 3000;
/** A failover may undo a claim that the dispatcher saw only as an empty search. No entry of the journal tells of that. */
const LOOK_AGAIN_MS = 60_000;

const SLOT_JOBS = statesTagged(jobKind.machine, 'occupiesSlot');
const SLOT_TASKS = statesTagged(taskKind.machine, 'owned').filter((state) => topStateOf(state) === 'running');
const MOVING_TASKS = statesTagged(taskKind.machine, 'movesByItself');

export interface WorkOptions extends WorkerOptions {
  /** It claims only while fewer than this many workers run on the board, other dispatchers' included. */
  concurrency?: number;
  /** What a clean exit with no report means. By default `review` for a command, and `complete` for a handler. */
  onExit?: OnExit;
  /**
   * It claims nothing more once the board's usage, without its archived tasks, has reached either of these, or
   * if a worker reports neither. It returns once its workers have finished.
   */
  budget?: BudgetLimits;
  /** Returns when only a human or a schedule could move anything. */
  drain?: boolean;
  /** Stops claiming, ends the workers, and returns their tasks with no failure counted. */
  signal?: AbortSignal;
}

const workOptions = z
  .strictObject({
    command: z.array(z.string()).min(1).optional(),
    agent: z.enum(AGENT_NAMES).optional(),
    args: z.array(z.string()).optional(),
    acp: z.array(z.string()).min(1).optional(),
    handler: z.custom<TaskHandler>((value) => typeof value === 'function', 'must be a function').optional(),
    assignee: nameArgument.optional(),
    concurrency: z.int().min(1).max(1000).optional(),
    onExit: z.enum(['review', 'complete', 'fail']).optional(),
    budget: budgetOption.optional(),
    drain: z.boolean().optional(),
    signal: z.instanceof(AbortSignal).optional(),
  })
  .refine(
    ({ command, handler, agent, acp }) => [command, handler, agent, acp].filter(Boolean).length < 2,
    '`command`, `handler`, `agent` and `acp` do not go together',
  )
  .refine(({ agent, args }) => agent || !args, '`args` needs an `agent`');

/** @internal */
export type WorkEnding = { status: 'drained' | 'stopped' } | { status: 'budgetSpent'; reason: string };

/**
 * Claims a board's tasks and starts a job for each. It sleeps until the journal says that something has changed.
 * @internal
 */
export class Dispatcher {
  readonly #context: Context;
  readonly #supervisor: Supervisor;
  readonly #board: string;
  readonly #options: WorkOptions;
  readonly #workers: Workers;
  readonly #budget: Budget | undefined;
  /** The jobs that this dispatcher supervises, with the promise of their end. */
  readonly #jobs = new Map<StoredJob, Promise<void>>();
  readonly #interrupted = new WeakSet<StoredJob>();
  readonly #wake: () => void;
  /** Reached once it has begun to stop. */
  readonly #untilStopping: WaitLimit;
  readonly #stopping = new AbortController();
  #mayHaveOrphans = true;
  #mayHaveChecks = true;
  #round: Promise<void> | undefined;
  /** Why the budget allows no more claims. */
  #spentBecause: string | undefined;
  #end: (ending: WorkEnding) => void = () => {};
  #fail: (error: unknown) => void = () => {};

  constructor(context: Context, supervisor: Supervisor, board: string, options: WorkOptions) {
    this.#context = context;
    this.#supervisor = supervisor;
    this.#board = board;
    this.#options = parseArgument(workOptions, options, 'options');
    this.#untilStopping = WaitLimit.of(context.engine.clock, { signal: this.#stopping.signal });
    this.#workers = new Workers(context, supervisor, this.#options);
    this.#budget = this.#options.budget && new Budget(board, this.#options.budget);
    // Bound, or a worker would start inside the job or deadline of whoever's commit woke the dispatcher.
    this.#wake = inThisContext(
      coalesce(
        () => (this.#round = this.#fillSlots()),
        (error) => this.#onFault(error),
      ),
    );
  }

  async work(): Promise<WorkEnding> {
    const { engine, closing } = this.#context;
    const waitLimit = WaitLimit.of(engine.clock, {}).orUntil([...signalsWith(this.#options.signal), closing]);
    if (closing.aborted) throw closedError();
    let stopFollowing = () => {};
    const looking = setInterval(() => this.#lookAtEverything(), LOOK_AGAIN_MS).unref();
    try {
      const ending = await waitLimit.wait<WorkEnding>((resolve, reject) => {
        [this.#end, this.#fail] = [resolve, reject];
        stopFollowing = engine.follow(undefined, { next: (entry) => this.#onEntry(entry), error: reject });
        this.#wake();
        return () => this.#stopping.abort();
      });
      return ending ?? { status: 'stopped' };
    } finally {
      clearInterval(looking);
      await this.#stopWorkers();
      stopFollowing();
    }
  }

  get #isStopping(): boolean {
    return this.#stopping.signal.aborted;
  }

  get #concurrency(): number {
    return this.#options.concurrency ?? this.#context.config.board.concurrency;
  }

  #onEntry({ kind, event, to }: JournalRow): void {
    if (kind === taskKind.machine.id && CHECKABLE.includes(to)) this.#mayHaveChecks = true;
    if (kind === jobKind.machine.id && event === 'ownerProbed') this.#mayHaveOrphans = true;
    if (kind === jobKind.machine.id || kind === taskKind.machine.id) this.#wake();
  }

  /** Another process may hold the lock for long, or the server be away, and that is no reason to end a night's work. */
  #onFault(error: unknown): void {
    if (!isTransient(error)) return this.#fail(error);
    this.#context.engine.warn(error);
    // The round may have failed before it had taken over orphans and checks.
    this.#lookAtEverything();
  }

  #lookAtEverything(): void {
    this.#mayHaveOrphans = true;
    this.#mayHaveChecks = true;
    this.#wake();
  }

  async #fillSlots(): Promise<void> {
    const { engine } = this.#context;
    if (this.#isStopping) return;
    if (this.#mayHaveOrphans) {
      this.#mayHaveOrphans = false;
      await engine.probeOwners(taskKind);
      for (const { job, ended } of await this.#supervisor.takeOverOrphans(groupOfBoard(this.#board)))
        this.#track(job, ended);
    }
    if (this.#mayHaveChecks) await this.#startChecks();
    // Looking needs no write lock, and most wake-ups find nothing to do.
    while (!this.#isStopping) {
      const count = await this.#countStartable(await engine.read());
      if (count === 0 || !(await this.#isWithinBudget())) break;
      await this.#startSeveral(count);
    }
    if (
      this.#spentBecause !== undefined &&
      this.#jobs.size === 0 &&
      !(await this.#nextToCheck(await engine.read()))
    )
      this.#end({ status: 'budgetSpent', reason: this.#spentBecause });
    else if (
      this.#options.drain &&
      !this.#context.draining.aborted &&
      this.#jobs.size === 0 &&
      (await engine.execute((tx) => this.#isDrained(tx), { waitLimit: this.#untilStopping }))
    )
      this.#end({ status: 'drained' });
  }

  /** Asked once the free slots are counted, so that it counts all that their last workers used. */
  async #isWithinBudget(): Promise<boolean> {
    const { engine } = this.#context;
    if (!this.#budget) return true;
    this.#spentBecause = await this.#budget.whySpent(await engine.read());
    if (this.#spentBecause === undefined) return true;
    if (this.#jobs.size > 0)
      engine.warn(
        new Error(`No more tasks are claimed, and those that run may finish. ${this.#spentBecause}`),
      );
    return false;
  }

  /** A check takes over from its worker, so it does not wait for a slot. It holds one while it runs. */
  async #startChecks(): Promise<void> {
    const { engine, config, draining } = this.#context;
    this.#mayHaveChecks = false;
    while (!this.#isStopping && !draining.aborted && (await this.#nextToCheck(await engine.read()))) {
      await this.#startJob(
        async (tx, id) => {
          const due = await this.#nextToCheck(tx);
          const claim = {
            token: randomId(),
            worker: 'check',
            job: { id, onExit: 'complete' },
            afterSeq: tx.journalHead,
          } as const;
          return due && (await tx.send(due, { type: 'beginCheck', claim })).actor;
        },
        (task, signal) => launchCheck(this.#context, task, this.#workers.folderOf(task), signal),
        config.board.stepTimeLimitMs,
      );
    }
  }

  #nextToCheck(reader: ActorReader): Promise<StoredTask | undefined> {
    return nextToCheck(this.#context, reader, this.#board, this.#workers.lanes);
  }

  /** How many tasks there seem to be slots for. */
  async #countStartable(reader: ActorReader): Promise<number> {
    const opening = await this.#nextOpening(reader);
    if (!opening) return 0;
    const { freeSlots } = opening;
    return freeSlots > 1 ? Math.max(1, await countClaimable(reader, this.#board, freeSlots)) : 1;
  }

  /** The claims share a commit. Each checks again that it has a task and a slot. */
  async #startSeveral(count: number): Promise<void> {
    const starts = await Promise.allSettled(Array.from({ length: count }, () => this.#startNext()));
    for (const start of starts) if (start.status === 'rejected') throw start.reason;
  }

  #startNext(): Promise<void> {
    const { handler, onExit = handler ? 'complete' : 'review' } = this.#options;
    const token = randomId();
    return this.#startJob(
      async (tx, id) => {
        const next = (await this.#nextOpening(tx))?.task;
        if (!next) return undefined;
        const claim = {
          token,
          worker: this.#workers.nameFor(next),
          agent: this.#workers.agentFor(next),
          job: { id, onExit },
        };
        this.#budget?.expectUsageFrom(id);
        return claimTask(tx, next, claim, this.#context.config.board.terms);
      },
      (task, signal) => this.#workers.launch(task, token, signal),
    );
  }

  /** The claim and its job are one commit, so no crash leaves a task running with nothing to end it. */
  async #startJob(
    claim: (tx: Transaction, job: string) => Promise<StoredTask | undefined>,
    launch: (task: StoredTask, signal: AbortSignal) => Promise<Launch>,
    timeLimitMs?: number,
  ): Promise<void> {
    const { engine, config } = this.#context;
    const prepared = await this.#supervisor.prepare({
      group: groupOfBoard(this.#board),
      wedgedAfterMs: config.board.wedgedAfterMs,
    });
    const run = ({ task, job }: { task: StoredTask; job: StoredJob }) => {
      this.#track(
        job,
        this.#supervisor.run(job, (signal) => launch(task, signal)),
        task.snapshot.context.spec.workspace?.type === 'worktree',
      );
      // A claim that was stored after the stop is given back before its worker starts.
      if (this.#isStopping) void this.#interrupt(job);
    };
    const started = await engine.execute(
      async (tx) => {
        const task = this.#isStopping ? undefined : await claim(tx, prepared.id);
        if (!task) return undefined;
        return {
          task,
          job: await prepared.create(tx, undefined, {
            task: task.id,
            timeLimitMs: timeLimitMs ?? task.snapshot.context.spec.timeLimitMs,
          }),
        };
      },
      { waitLimit: this.#untilStopping, undo: (late) => late && run(late) },
    );
    if (started) run(started);
  }

  /** The task that is next. Nothing, while the board has no free slot. */
  async #nextOpening(reader: ActorReader): Promise<{ task: StoredTask; freeSlots: number } | undefined> {
    // A check that has just come due gets the slot that its worker has left.
    if (this.#context.draining.aborted || this.#mayHaveChecks || this.#spentBecause !== undefined)
      return undefined;
    const task = await this.#firstInLine(reader);
    if (!task) return undefined;
    const freeSlots = this.#concurrency - (await this.#slotsInUse(reader));
    return freeSlots > 0 ? { task, freeSlots } : undefined;
  }

  #firstInLine(reader: ActorReader): Promise<StoredTask | undefined> {
    return nextTask(reader, this.#board, this.#workers.lanes, (task) => this.#workers.agentFor(task));
  }

  async #slotsInUse(reader: ActorReader): Promise<number> {
    const group = groupOfBoard(this.#board);
    return (
      (await reader.count(jobKind, { group, states: SLOT_JOBS })) +
      // Not `count`: a damaged task's claimer is never probed, so it would keep its slot for ever.
      (await reader.find(taskKind, { group, states: SLOT_TASKS })).length
    );
  }

  /** Asked in a transaction, since a task could move from one of these counts to another between them. */
  async #isDrained(reader: ActorReader): Promise<boolean> {
    // Not `count`: a damaged task never moves, whatever state its row names.
    const moving = await reader.find(taskKind, { group: groupOfBoard(this.#board), states: MOVING_TASKS }, 1);
    return (
      moving.length + (await this.#slotsInUse(reader)) === 0 &&
      !(await this.#firstInLine(reader)) &&
      !(await this.#nextToCheck(reader))
    );
  }

  #track(job: StoredJob, ended: Promise<JobEnding>, mayHaveWorktree = true): void {
    const onEnd = async ({ cause, reason }: JobEnding) => {
      if (cause === 'cannotStart') {
        const stopped =
          'A worker could not be started, so the dispatcher has stopped, and no failure was counted.';
        this.#fail(new HandraiseError('cannot_start', `${stopped} ${reason}`));
      }
      // The task has a reason of its own to show, and the work stays in its folder.
      if (mayHaveWorktree) await saveUnfinishedWork(this.#context, job).catch(() => {});
    };
    const forget = () => {
      this.#jobs.delete(job);
      this.#wake();
    };
    this.#jobs.set(job, ended.then(onEnd, this.#fail).finally(forget));
  }

  /** The workers end whatever the store does. If it has not heard of that in time, a successor tells it. */
  async #stopWorkers(): Promise<void> {
    const interruptAll = () => Promise.all(Array.from(this.#jobs.keys(), (job) => this.#interrupt(job)));
    void interruptAll();
    if (this.#round) await this.#context.engine.within(this.#untilStopping, this.#round).catch(() => {});
    // The round may have taken over orphans.
    await interruptAll();
    await endsWithin(RECORDING_MS, Promise.all(this.#jobs.values()));
  }

  /** Resolves once nothing of the job runs. */
  async #interrupt(job: StoredJob): Promise<void> {
    const { engine, closing } = this.#context;
    const ending = { cause: 'interrupted', reason: 'Its dispatcher was stopped.' } as const;
    // A runtime that closes tells the store itself.
    if (!closing.aborted && !this.#interrupted.has(job))
      void untilCommitted(this.#context, () => engine.send(job, { type: 'cancel', ...ending }));
    this.#interrupted.add(job);
    await this.#supervisor.stop(job, ending);
  }
}
