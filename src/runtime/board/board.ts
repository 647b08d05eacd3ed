import { dirname } from 'node:path';
import * as z from 'zod';
import type { taskMachine } from '../../machines/task.js';
import { viewOf, type ActorView } from '../actors/handle.js';
import { nameArgument, parseArgument, textArgument } from '../arguments.js';
import { statesTagged, statesWithin } from '../engine/actor-kind.js';
import type { Command } from '../engine/command-queue.js';
import type { Engine } from '../engine/engine.js';
import { requireHuman, type ByOptions } from '../human-only.js';
import type { JobLogs, JobUsage } from '../jobs/children.js';
import { jobKind } from '../jobs/job-kind.js';
import { randomId } from '../random-id.js';
import { Attempt, noteText } from './attempt.js';
import {
  by,
  claimOptions,
  decision,
  linkOptions,
  taskFilter,
  workOptions,
  type ClaimOptions,
  type TaskDecisionOptions,
  type TaskFilter,
} from './board-options.js';
import type { BoardServices } from './board-services.js';
import { claimTask, nextTask } from './claim.js';
import { adopt, checkNoCycle, createTask, findTask, requireTask } from './dependencies.js';
import { Dispatcher, type WorkOptions } from './dispatcher.js';
import { checkPlan, loadPlan, type LoadResult, type Plan } from './plan.js';
import { receiptOf, type TaskReceipt } from './task-receipt.js';
import { groupOfBoard, keyOnBoard, taskKind, type StoredTask, type TaskMessage } from './task-kind.js';
import { prepareTask, taskRequest, type TaskRequest } from './task-request.js';
import { TASK_STATES, viewTask, type Task, type TaskState } from './task-view.js';
import { workspaceUserOf } from './workers.js';
import type { WorkspaceLocation } from './workspaces.js';

export type ClaimOutcome = { status: 'claimed'; attempt: Attempt } | { status: 'empty' };

export interface WorkResult {
  status: 'drained' | 'stopped';
  /** How many tasks the board has in each state. Absent if the runtime was closed. */
  counts?: Record<TaskState, number>;
}

/** Tasks with dependencies. Wherever a task is named, its id or its key will do. */
export class Board {
  readonly name: string;
  readonly #services: BoardServices;
  readonly #engine: Engine;

  /** @internal */
  constructor(services: BoardServices, name: string) {
    this.name = name;
    this.#services = services;
    this.#engine = services.engine;
  }

  async add(request: TaskRequest): Promise<Task> {
    const task = prepareTask(this.name, parseArgument(taskRequest, request, 'task'));
    const key = task.spec.key === undefined ? undefined : keyOnBoard(this.name, task.spec.key);
    const id = randomId();
    const findOrCreate: Command<Task> = async (tx) => {
      const first = key === undefined ? undefined : await tx.newestWithKey(taskKind, key);
      if (first) return viewTask(tx, first);
      const parents: string[] = [];
      for (const name of task.after) parents.push((await requireTask(tx, this.name, name, 'A parent')).id);
      return viewTask(tx, await createTask(tx, id, task, parents));
    };
    return this.#engine.execute(findOrCreate, { kind: taskKind, key });
  }

  /** Adds a plan, or the plan in a YAML or JSON file, whole or not at all. Loading it again adds nothing. */
  async load(plan: Plan | string): Promise<LoadResult> {
    const tasks =
      typeof plan === 'string'
        ? checkPlan(this.name, await this.#services.readPlanFile(plan), dirname(plan))
        : checkPlan(this.name, { value: plan, locate: (path) => z.core.toDotPath(['plan', ...path]) });
    return this.#engine.execute((tx) => loadPlan(tx, this.name, tasks));
  }

  async get(task: string): Promise<Task | undefined> {
    const probed = await this.#probed(task);
    return probed && viewTask(await this.#engine.read(), probed);
  }

  /** The task as an XState actor, to look at. */
  async actor(task: string): Promise<ActorView<typeof taskMachine> | undefined> {
    const probed = await this.#probed(task);
    return probed && viewOf(this.#engine, probed);
  }

  /** By default, oldest first. */
  async list(filter: TaskFilter = {}): Promise<Task[]> {
    const {
      state = TASK_STATES.filter((name) => name !== 'archived'),
      after,
      idPrefix,
      newestFirst,
      limit,
    } = parseArgument(taskFilter, filter, 'filter');
    await this.#engine.probeOwners(taskKind);
    const reader = await this.#engine.read();
    const createdAfter =
      after === undefined
        ? undefined
        : (await requireTask(reader, this.name, after, 'filter.after')).row.createdSeq;
    const states = state.flatMap((name) => statesWithin(taskKind.machine, name));
    return reader.view(
      taskKind,
      { group: groupOfBoard(this.name), states, idPrefix, createdAfter, newestFirst },
      (task) => viewTask(reader, task),
      limit,
    );
  }

  async counts(): Promise<Record<TaskState, number>> {
    const reader = await this.#engine.read();
    const counts = {
      scheduled: 0,
      todo: 0,
      ready: 0,
      running: 0,
      review: 0,
      blocked: 0,
      done: 0,
      cancelled: 0,
      archived: 0,
    };
    for (const state of TASK_STATES) {
      counts[state] = await reader.count(taskKind, {
        group: groupOfBoard(this.name),
        states: statesWithin(taskKind.machine, state),
      });
    }
    return counts;
  }

  /** Takes the next ready task, to work on in this process. One claimer wins, across processes. */
  async claim(options: ClaimOptions): Promise<ClaimOutcome> {
    const { worker, assignee, detached } = parseArgument(claimOptions, options, 'options');
    const token = randomId();
    const owner = detached ? undefined : { token, processes: [await this.#engine.processes.self()] };
    const claimNext = () =>
      this.#engine.execute(async (tx) => {
        const next = await nextTask(tx, this.name, assignee === undefined ? undefined : [assignee]);
        if (!next) return undefined;
        const stored = await claimTask(tx, next, { token, worker, owner }, this.#services.config.board.terms);
        return new Attempt(this.#services, await viewTask(tx, stored), token, { stored });
      });
    // Only a claimer that would otherwise go empty-handed pays to look for dead ones.
    const attempt = (await claimNext()) ?? (await this.#engine.probeOwners(taskKind).then(claimNext));
    return attempt ? { status: 'claimed', attempt } : { status: 'empty' };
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
    return new Attempt(
      this.#services,
      await viewTask(reader, stored),
      parseArgument(nameArgument, token, 'token'),
      { stored },
    );
  }

  /** Starts a worker for each ready task, until it is stopped or, with `drain`, until there is nothing to wait for. */
  async work(options: WorkOptions = {}): Promise<WorkResult> {
    const status = await new Dispatcher(
      this.#services,
      this.name,
      parseArgument(workOptions, options, 'options'),
    ).work();
    return { status, counts: this.#services.closing.aborted ? undefined : await this.counts() };
  }

  /** The folder and branch of the task's workspace, once a dispatcher has worked on it. */
  workspaceOf({ id, title, workspace, attempt, attempts }: Task): WorkspaceLocation | undefined {
    // Only a dispatcher makes workspaces, and only its attempts have a job.
    const wasMade = [attempt, ...attempts].some((one) => one?.job);
    return workspace && wasMade ? this.#services.workspaces.placeOf({ id, title, workspace }) : undefined;
  }

  /** Where the output of a job in `task.attempt` or `task.attempts` is. */
  jobLogs(job: string): JobLogs {
    return this.#services.supervisor.logPaths(parseArgument(z.string().regex(/^\w+$/), job, 'job'));
  }

  /** The CPU and memory of that job, while it runs on this host. */
  async jobUsage(job: string): Promise<JobUsage | undefined> {
    const stored = await this.#engine.get(jobKind, parseArgument(nameArgument, job, 'job'));
    return stored && this.#services.supervisor.usage(stored);
  }

  /** Makes `task` wait for the parent named by `after`. Throws `cycle`, with the path, or `unknown_task`. */
  async link(task: string, options: { after: string } & ByOptions): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    const { after, ...who } = parseArgument(linkOptions, options, 'options');
    return this.#engine.execute(async (tx) => {
      const child = await requireTask(tx, this.name, task, 'The task');
      const parent = await requireTask(tx, this.name, after, 'The parent');
      await checkNoCycle(tx, child, parent);
      return receiptOf(
        await tx.sendTo(child, {
          type: 'link',
          parent: await adopt(tx, parent.id, child.id),
          by: this.#who(who),
        }),
      );
    });
  }

  async unlink(task: string, options: { after: string } & ByOptions): Promise<TaskReceipt> {
    const { after, ...who } = parseArgument(linkOptions, options, 'options');
    const reader = await this.#engine.read();
    // A parent that is damaged, or has been discarded, is known only to its children.
    const isListed = (
      await findTask(reader, this.name, parseArgument(nameArgument, task, 'task'))
    )?.snapshot.context.parents.includes(after);
    const parent = isListed ? after : (await requireTask(reader, this.name, after, 'The parent')).id;
    return this.#send(task, { type: 'unlink', parent, by: this.#who(who) });
  }

  /** The next worker reads it in its briefing. */
  async comment(task: string, text: string, options: ByOptions = {}): Promise<TaskReceipt> {
    const who = this.#who(parseArgument(by, options, 'options'));
    return this.#send(task, {
      type: 'comment',
      by: who,
      text: noteText(parseArgument(textArgument, text, 'text')),
    });
  }

  /** Nothing but `unblock` lifts it. A running worker has a short while to exit, and is then ended. */
  async block(task: string, options: { reason: string } & ByOptions): Promise<TaskReceipt> {
    const { reason, ...who } = parseArgument(by.extend({ reason: textArgument }), options, 'options');
    return this.#send(task, { type: 'block', by: this.#who(who), text: noteText(reason) });
  }

  /** Refills its budgets. `approve` lets its next attempt make, once, the call that nobody answered. */
  async unblock(
    task: string,
    options: { note?: string; approve?: boolean } & TaskDecisionOptions = {},
  ): Promise<TaskReceipt> {
    requireHuman(this.#services.operator, 'unblock');
    const { note, approve, attempt, ...who } = parseArgument(
      decision.extend({ note: z.string().optional(), approve: z.boolean().optional() }),
      options,
      'options',
    );
    return this.#send(task, { type: 'unblock', by: this.#who(who), text: noteText(note), approve, attempt });
  }

  async accept(task: string, options: TaskDecisionOptions = {}): Promise<TaskReceipt> {
    requireHuman(this.#services.operator, 'accept');
    const { attempt, ...who } = parseArgument(decision, options, 'options');
    return this.#send(task, { type: 'accept', by: this.#who(who), attempt });
  }

  async requestChanges(
    task: string,
    options: { feedback: string } & TaskDecisionOptions,
  ): Promise<TaskReceipt> {
    requireHuman(this.#services.operator, 'request changes');
    const { feedback, attempt, ...who } = parseArgument(
      decision.extend({ feedback: textArgument }),
      options,
      'options',
    );
    return this.#send(task, {
      type: 'requestChanges',
      by: this.#who(who),
      text: noteText(feedback),
      attempt,
    });
  }

  /** Its children go on waiting, until they are unlinked or cancelled too. */
  async cancel(task: string, options: { reason?: string } & ByOptions = {}): Promise<TaskReceipt> {
    const { reason, ...who } = parseArgument(
      by.extend({ reason: z.string().optional() }),
      options,
      'options',
    );
    return this.#send(task, { type: 'cancel', by: this.#who(who), text: noteText(reason) });
  }

  /** Puts a finished task away, and cleans up its workspace. `kept` says why something was not removed. */
  async archive(task: string, options: ByOptions = {}): Promise<TaskReceipt & { kept?: string }> {
    const receipt = await this.#send(task, {
      type: 'archive',
      by: this.#who(parseArgument(by, options, 'options')),
    });
    const stored = await findTask(await this.#engine.read(), this.name, task);
    const user = stored?.snapshot.matches('archived') ? workspaceUserOf(stored) : undefined;
    if (!stored || !user) return receipt;
    if (stored.snapshot.context.claim)
      return { ...receipt, kept: 'Its worker has not exited yet. Archive it again to clean up.' };
    return { ...receipt, kept: await this.#services.workspaces.cleanUp(user) };
  }

  async #probed(task: string): Promise<StoredTask | undefined> {
    parseArgument(nameArgument, task, 'task');
    const found = await findTask(await this.#engine.read(), this.name, task);
    return found && this.#engine.get(taskKind, found.id);
  }

  #who({ by: name = this.#services.operator.name }: ByOptions): string {
    return name;
  }

  #send(task: string, event: TaskMessage): Promise<TaskReceipt> {
    parseArgument(nameArgument, task, 'task');
    return this.#engine.execute(async (tx) => {
      const stored = await findTask(tx, this.name, task);
      return stored ? receiptOf(await tx.send(stored, event)) : { status: 'notFound' };
    });
  }
}

/** @internal The reviews and sticky blocks of every board. */
export async function tasksNeedingHuman(engine: Engine, limit?: number): Promise<Task[]> {
  const reader = await engine.read();
  return reader.view(
    taskKind,
    { states: statesTagged(taskKind.machine, 'needsHuman') },
    (task) => viewTask(reader, task),
    limit,
  );
}
