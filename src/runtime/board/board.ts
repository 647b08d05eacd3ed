import { dirname } from 'node:path';
import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { forwardAcrossCopies } from '../../base/copies.js';
import { isStoreFault } from '../../base/error.js';
import type { ByOptions } from '../../base/operator.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { taskMachine } from '../../machines/task/machine.js';
import type { UsageSum } from '../../machines/task/usage.js';
import type { Context } from '../context.js';
import type { Engine } from '../engine/engine.js';
import { viewOf, type ActorView } from '../engine/handle.js';
import { jobKind } from '../jobs/job-kind.js';
import type { Supervisor } from '../jobs/supervisor.js';
import type { JobLogs, JobUsage } from '../ports/children.js';
import type { MergeResult, TaskDiff, WorkspaceLocation } from '../ports/workspaces.js';
import { Attempt } from './attempt.js';
import type { BoardAdmin } from './board-admin.js';
import { claimForCaller, type ClaimOptions, type ClaimOutcome } from './claim.js';
import { addTask, requireTask } from './dependencies.js';
import { Dispatcher, type WorkOptions } from './dispatcher.js';
import { mergeTasks, type MergeOptions } from './merging.js';
import { checkPlan, loadPlan, type LoadResult, type Plan } from './plan.js';
import { countTasks, currentTask, listTasks, type TaskFilter } from './queries.js';
import { drivenTaskOf } from './sender.js';
import { Steering, type TaskDecisionOptions, type TaskReceipt } from './steering.js';
import type { TaskRequest } from './task-request.js';
import { Seen, viewTask, type Task, type TaskState } from './task-view.js';
import { tasksWithUsage, usageOfTasks } from './usage.js';
import { stepLimitsOf, workspaceUserOf } from './workers.js';

export interface WorkResult {
  /** `budgetSpent`: a task is ready, and the `budget` allows no more claims. `reason` says why. */
  status: 'drained' | 'stopped' | 'budgetSpent';
  reason?: string;
  /** How many tasks the board has in each state. Absent if the runtime was closed, or the store stalled as it stopped. */
  counts?: Record<TaskState, number>;
}

/** Tasks with dependencies. Wherever a task is named, its id or its key will do. */
export class Board {
  readonly name: string;
  readonly #context: Context;
  readonly #supervisor: Supervisor;
  readonly #engine: Engine;
  readonly #steering: Steering;

  /** @internal */
  constructor(context: Context, supervisor: Supervisor, name: string, client?: string) {
    this.#supervisor = supervisor;
    this.name = name;
    this.#context = context;
    this.#engine = context.engine;
    this.#steering = new Steering(context, supervisor, name, client);
  }

  static {
    forwardAcrossCopies(this);
  }

  /** @internal The same board, for an agent that speaks through the HTTP or MCP server. */
  static forAgent(board: Board, name: string): Board {
    return new Board(board.#context, board.#supervisor, board.name, name);
  }

  /** @internal For the page. */
  static async adminOf(board: Board): Promise<BoardAdmin> {
    const { BoardAdmin } = await import('./board-admin.js');
    return new BoardAdmin(board.#context, board.name, board.#steering);
  }

  /**
   * Adds a task. It is ready once the tasks that it comes after are done.
   * @example
   * const build = await hr.board().add({ title: 'Build it' });
   * await hr.board().add({ title: 'Ship it', after: build.id });
   */
  async add(request: TaskRequest): Promise<Task> {
    return addTask(
      this.#engine,
      this.name,
      request,
      this.#steering.caller(),
      drivenTaskOf(this.#context.env),
    );
  }

  /** Adds a plan, or the plan in a YAML or JSON file, whole or not at all. Loading it again adds nothing. */
  async load(plan: Plan | string): Promise<LoadResult> {
    const identify = this.#steering.caller();
    const tasks =
      typeof plan === 'string'
        ? checkPlan(this.name, await this.#context.readPlanFile(plan), dirname(plan))
        : checkPlan(this.name, { value: plan, locate: (path) => z.core.toDotPath(['plan', ...path]) });
    const adder = drivenTaskOf(this.#context.env);
    return this.#engine.execute(async (tx) => loadPlan(tx, this.name, tasks, await identify(tx), adder));
  }

  async get(task: string): Promise<Task | undefined> {
    const probed = await currentTask(this.#engine, this.name, task);
    return probed && viewTask(await this.#engine.read(), probed, new Seen(this.#engine.processes));
  }

  /** The task as an XState actor, to look at. */
  async actor(task: string): Promise<ActorView<typeof taskMachine> | undefined> {
    const probed = await currentTask(this.#engine, this.name, task);
    return probed && viewOf(this.#engine, probed);
  }

  /** By default, oldest first. */
  async list(filter: TaskFilter = {}): Promise<Task[]> {
    return listTasks(this.#engine, this.name, filter);
  }

  async counts(): Promise<Record<TaskState, number>> {
    return countTasks(this.#engine, this.name);
  }

  /** The tokens and cost of all its tasks that are not archived. Nothing if none has had an attempt. */
  async usage(): Promise<UsageSum | undefined> {
    return usageOfTasks(await tasksWithUsage(await this.#engine.read(), this.name));
  }

  /**
   * Takes the next ready task, to work on in this process. One claimer wins, across processes.
   * @example
   * const claim = await hr.board().claim({ worker: 'coder-1' });
   * if (claim.status === 'claimed') await claim.attempt.complete({ summary: 'Built.' });
   */
  async claim(options: ClaimOptions): Promise<ClaimOutcome> {
    return claimForCaller(this.#context, this.name, options);
  }

  /** The attempt with that token, for a process other than its claimer's. A worker's are in its environment. */
  async attempt(task: string, token: string): Promise<Attempt> {
    const reader = await this.#engine.read();
    const stored = await requireTask(
      reader,
      this.name,
      parseArgument(nameArgument, task, 'task'),
      'The task',
    );
    const view = await viewTask(reader, stored);
    return new Attempt(this.#context, view, parseArgument(nameArgument, token, 'token'), { stored });
  }

  /**
   * Starts a worker for each ready task, until it is stopped or, with `drain`, until there is nothing to wait for.
   * @example
   * await hr.board().work({ handler: ({ task }) => `Did ${task.title}.`, drain: true });
   */
  async work(options: WorkOptions = {}): Promise<WorkResult> {
    const ending = await new Dispatcher(this.#context, this.#supervisor, this.name, options).work();
    const { status } = ending;
    const { engine, closing } = this.#context;
    if (closing.aborted) return { ...ending, counts: undefined };
    const waitLimit = WaitLimit.of(engine.clock, status === 'stopped' ? { wait: 0 } : {});
    const counts = await engine.within(waitLimit, this.counts()).catch((error: unknown) => {
      if (status !== 'stopped' || !isStoreFault(error)) throw error;
      engine.warn(error);
      return undefined;
    });
    return { ...ending, counts };
  }

  /** The folder and branch of the task's workspace, once a dispatcher has worked on it. */
  workspaceOf({ id, title, workspace, attempt, attempts }: Task): WorkspaceLocation | undefined {
    // Only a dispatcher makes workspaces, and only its attempts have a job.
    const wasMade = [attempt, ...attempts].some((one) => one?.job);
    return workspace && wasMade ? this.#context.workspaces.placeOf({ id, title, workspace }) : undefined;
  }

  /** What the task has changed on its branch, or if it is done, in the commit that finished it. Nothing if it has no branch here. */
  async diff(task: string): Promise<TaskDiff | undefined> {
    const name = parseArgument(nameArgument, task, 'task');
    const stored = await requireTask(await this.#engine.read(), this.name, name, 'The task');
    const user = workspaceUserOf(stored);
    return (
      user &&
      this.#context.workspaces.diff(user, stored.snapshot.context.reviewed, stepLimitsOf(this.#context))
    );
  }

  /**
   * Merges done tasks into a branch of yours, parents first, and all or none. Only a human may.
   * @example
   * const result = await hr.board().merge({ all: true, into: 'main' });
   * if (result.status !== 'merged') console.log(result.reason);
   */
  async merge(options: MergeOptions): Promise<MergeResult> {
    const merging = mergeTasks(this.#context, this.name, options, (by) => this.#steering.caller(by));
    return this.#context.underWay.include(merging);
  }

  /** Where the output of a job in `task.attempt` or `task.attempts` is. */
  jobLogs(job: string): JobLogs {
    return this.#supervisor.logPaths(parseArgument(z.string().regex(/^\w+$/), job, 'job'));
  }

  /** The CPU and memory of that job, while it runs on this host. */
  async jobUsage(job: string): Promise<JobUsage | undefined> {
    const stored = await this.#engine.get(jobKind, parseArgument(nameArgument, job, 'job'));
    return stored && this.#supervisor.usage(stored);
  }

  /** Makes `task` wait for the parent named by `after`. Throws `cycle`, with the path, or `unknown_task`. */
  async link(task: string, options: { after: string } & ByOptions): Promise<TaskReceipt> {
    return this.#steering.link(task, options);
  }

  async unlink(task: string, options: { after: string } & ByOptions): Promise<TaskReceipt> {
    return this.#steering.unlink(task, options);
  }

  /** The next worker reads it in its briefing. */
  async comment(task: string, text: string, options: ByOptions = {}): Promise<TaskReceipt> {
    return this.#steering.comment(task, text, options);
  }

  /**
   * Nothing but `unblock` lifts it. A running worker is told to stop at once, and is killed after its grace.
   * With `attempt`, it is a `conflict` unless the attempt of that number is still running.
   */
  async block(task: string, options: { reason: string; attempt?: number } & ByOptions): Promise<TaskReceipt> {
    return this.#steering.block(task, options);
  }

  /** Refills its budgets, and ends the pause of a usage limit that it met. `approve` lets its next attempt make, once, the call that nobody answered. */
  async unblock(
    task: string,
    options: { note?: string; approve?: boolean } & TaskDecisionOptions = {},
  ): Promise<TaskReceipt> {
    return this.#steering.unblock(task, options);
  }

  /** It is a `conflict` unless the task's branch is at `commit`: by default, the one that was sent to review. */
  async accept(task: string, options: { commit?: string } & TaskDecisionOptions = {}): Promise<TaskReceipt> {
    return this.#steering.accept(task, options);
  }

  async requestChanges(
    task: string,
    options: { feedback: string } & TaskDecisionOptions,
  ): Promise<TaskReceipt> {
    return this.#steering.requestChanges(task, options);
  }

  /** Its children go on waiting, until they are unlinked or cancelled too. */
  async cancel(task: string, options: { reason?: string } & ByOptions = {}): Promise<TaskReceipt> {
    return this.#steering.cancel(task, options);
  }

  /** Puts a finished task away, and cleans up its workspace. `kept` says why something was not removed. */
  async archive(task: string, options: ByOptions = {}): Promise<TaskReceipt & { kept?: string }> {
    return this.#steering.archive(task, options);
  }
}
