import { resolve } from 'node:path';
import { onAbort } from '../../base/abort.js';
import { HandraiseError, isStoreFault, toError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Launch, Supervisor } from '../jobs/supervisor.js';
import type { StepLimits, WorkspaceUser } from '../ports/workspaces.js';
import { Attempt } from './attempt.js';
import type { Lanes } from './claim.js';
import { cutToFit } from './notes.js';
import { taskKind, UNASSIGNED, type StoredTask } from './task-kind.js';
import { viewTask } from './task-view.js';

/** Works on one task in this process. Text that it returns is the summary, and a throw is a failure. */
export type TaskHandler = (attempt: Attempt, context: { signal: AbortSignal; cwd: string }) => unknown;

export interface WorkerOptions {
  /** A program and its arguments, for every task whose assignee has no command in the config. */
  command?: readonly string[];
  /** In place of all commands. */
  handler?: TaskHandler;
  /** Takes only this assignee's tasks. */
  assignee?: string;
}

/** The name in the config's `workers` for tasks that have no assignee. */
const DEFAULT_WORKER = 'default';

/** @internal Begins the reason of a block, by which doctor finds it. */
export const WORKSPACE_NOT_READY = 'Its workspace is not ready.';

/** @internal What a dispatcher starts for each task. */
export class Workers {
  /** The assignees that it has a worker for. */
  readonly lanes: Lanes;
  readonly #context: Context;
  readonly #options: WorkerOptions;
  readonly #cwd = resolve();

  /** Throws if there is no worker at all, or a program is missing. */
  constructor(context: Context, supervisor: Supervisor, options: WorkerOptions) {
    this.#context = context;
    this.#options = options;
    const { command, handler, assignee } = options;
    const configured = [...context.config.workers.keys()];
    const servable = configured.includes(DEFAULT_WORKER) ? [...configured, UNASSIGNED] : configured;
    this.lanes = assignee === undefined ? (command || handler ? undefined : servable) : [assignee];
    if (handler) return;

    const commands = (this.lanes ?? [...configured, UNASSIGNED]).map((lane) => this.#commandFor(lane));
    if (commands.length === 0 || commands.includes(undefined)) {
      throw new HandraiseError(
        'invalid_argument',
        `There is no worker${assignee ? ` for "${assignee}"` : ''}. Give a command, or name one under "workers" in the config.`,
      );
    }
    for (const words of commands) supervisor.checkProgram(words ?? [], this.#cwd, context.env);
  }

  /** For the task's record of its attempts. */
  nameFor({ snapshot }: StoredTask): string {
    const { assignee } = snapshot.context.spec;
    return (
      assignee ??
      (this.#options.handler
        ? 'handler'
        : (this.#commandFor(UNASSIGNED)?.[0] ?? 'worker').replace(/.*\//, ''))
    );
  }

  /** Readies the workspace and the briefing. A workspace that cannot be readied blocks its own task, and no other. */
  async launch(claimed: StoredTask, token: string, signal: AbortSignal): Promise<Launch> {
    const { engine, env, operator } = this.#context;
    const task = await viewTask(await engine.read(), claimed);
    const attempt = new Attempt(this.#context, task, token, { stored: claimed, jobSignal: signal });
    let cwd: string;
    try {
      cwd = await this.#prepareWorkspace(claimed, signal);
    } catch (error) {
      if (signal.aborted || isStoreFault(error)) throw error;
      await attempt.block({ reason: `${WORKSPACE_NOT_READY} ${toError(error).message}`.slice(0, 4000) });
      return { handler: () => {} };
    }

    const { handler } = this.#options;
    if (handler) {
      const job = claimed.snapshot.context.claim?.job?.id ?? '';
      return {
        handler: async (context) =>
          summaryFrom(await operator.runHandler(job, () => handler(attempt, { cwd, ...context }))),
      };
    }
    const variables = {
      HANDRAISE_BOARD: task.board,
      HANDRAISE_TASK: task.id,
      HANDRAISE_ATTEMPT: token,
      HANDRAISE_SESSION: task.session,
    };
    return {
      command: this.#commandFor(task.assignee ?? UNASSIGNED) ?? [],
      cwd,
      env: { ...env, ...variables },
      stdin: await attempt.briefing(),
    };
  }

  /** Where the task's worker ran. */
  folderOf(task: StoredTask): string {
    const user = workspaceUserOf(task);
    return user ? this.#context.workspaces.placeOf(user).folder : this.#cwd;
  }

  #commandFor(lane: string): string[] | undefined {
    const { workers } = this.#context.config;
    const { command } = this.#options;
    const [program, ...args] =
      (lane === UNASSIGNED ? (command ?? workers.get(DEFAULT_WORKER)) : (workers.get(lane) ?? command)) ?? [];
    // It was named from here, and runs in the task's workspace.
    return program === undefined
      ? undefined
      : [program.includes('/') ? resolve(this.#cwd, program) : program, ...args];
  }

  /** The job's own limits count from the worker's start, so the same ones are applied to this first. */
  async #prepareWorkspace(task: StoredTask, jobSignal: AbortSignal): Promise<string> {
    const user = workspaceUserOf(task);
    if (!user) return this.#cwd;
    const { engine, workspaces, config } = this.#context;
    const parents = await worktreesBefore(await engine.read(), task);
    const { timeLimitMs } = task.snapshot.context.spec;
    const stop = new AbortController();
    const timeOut = (ms: number) =>
      engine.clock.after(ms, () =>
        stop.abort(new Error(`The task's time limit of ${formatDuration(ms)} has passed.`)),
      );
    jobSignal.throwIfAborted();
    const stopListening = onAbort([jobSignal], (reason) => stop.abort(reason));
    const cancelTimer = timeLimitMs === undefined ? undefined : timeOut(timeLimitMs);
    try {
      return await workspaces.prepare(user, parents, stepLimitsOf(this.#context, stop.signal), config.board);
    } finally {
      stopListening();
      cancelTimer?.();
    }
  }
}

/** The work is done whatever the handler gave, so this never throws. */
function summaryFrom(returned: unknown): string | undefined {
  if (typeof returned === 'string') return cutToFit(returned.trim());
  try {
    const json = JSON.stringify(returned, (_, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    );
    return json && cutToFit(json);
  } catch {
    return 'Its handler returned a value that cannot be written as JSON.';
  }
}

/** It looks past a parent that worked elsewhere, such as one that only reviewed, since no branch of that one carries the work on. */
async function worktreesBefore(reader: ActorReader, task: StoredTask): Promise<WorkspaceUser[]> {
  const {
    spec: { workspace },
    parents,
  } = task.snapshot.context;
  if (workspace?.type !== 'worktree') return [];
  const found: WorkspaceUser[] = [];
  // A set's iterator also visits what is added on the way.
  const ancestors = new Set(parents);
  for (const id of ancestors) {
    const ancestor = await reader.get(taskKind, id);
    if (!ancestor) continue;
    const user = workspaceUserOf(ancestor);
    if (user?.workspace.type === 'worktree') {
      found.push(user);
      if (user.workspace.repository === workspace.repository) continue;
    }
    for (const parent of ancestor.snapshot.context.parents) ancestors.add(parent);
  }
  return found;
}

/** @internal */
export function workspaceUserOf({ id, snapshot }: StoredTask): WorkspaceUser | undefined {
  const { title, workspace } = snapshot.context.spec;
  const commit = snapshot.hasTag('done') ? snapshot.context.work?.commit : undefined;
  return workspace && { id, title, workspace, commit };
}

/** @internal */
export function stepLimitsOf({ config: { jobs, board }, closing }: Context, signal = closing): StepLimits {
  return {
    signal,
    graceMs: jobs.graceMs,
    wedgedAfterMs: board.wedgedAfterMs,
    stepLimitMs: board.stepLimitMs,
  };
}

/** @internal Only a dispatcher makes a worktree, and only its attempts have a job. */
export const hasBranch = ({ snapshot: { context } }: StoredTask): boolean =>
  context.spec.workspace?.type === 'worktree' && context.attempts.some(({ job }) => job !== undefined);
