import { resolve } from 'node:path';
import { onAbort } from '../../base/abort.js';
import { HandraiseError, isStoreFault, toError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import {
  AGENT_NAMES,
  agentNameOf,
  commandOf,
  isDriven,
  type AgentName,
  type Worker,
} from '../config/worker.js';
import { isBinding } from '../config/policy/policy.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Launch, Supervisor } from '../jobs/supervisor.js';
import type { StepLimits, WorkspaceUser } from '../ports/workspaces.js';
import { assignmentFor } from './assignment.js';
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
  /** In place of `command`: a coding agent, which handraise drives. Its requests come to the inbox. */
  agent?: AgentName;
  /** Further arguments for the `agent`'s program, such as `['--model', 'opus']`. */
  args?: readonly string[];
  /** In place of `command`: the program and arguments of any agent that speaks ACP. */
  acp?: readonly string[];
  /** In place of all commands. */
  handler?: TaskHandler;
  /** Takes only this assignee's tasks. */
  assignee?: string;
}

/** The name in the config's `workers` for tasks that have no assignee. */
const DEFAULT_WORKER = 'default';

/** @internal Begins the reason of a block, by which doctor finds it. */
export const WORKSPACE_NOT_READY = 'Its workspace is not ready.';

const POLICY_OUT_OF_REACH =
  "A coding agent's calls are judged in a process of its own, which this program's `policy` function cannot reach. Write that policy as rules, or run the dispatcher from a runtime that has none.";

/** @internal Whether a dispatcher that is given no worker takes that assignee's tasks. */
export const configHasWorker = ({ config }: Context, assignee = DEFAULT_WORKER): boolean =>
  config.workers.has(assignee);

/** @internal What a dispatcher starts for each task. */
export class Workers {
  /** The assignees that it has a worker for. */
  readonly lanes: Lanes;
  readonly #context: Context;
  readonly #options: WorkerOptions;
  /** For every task whose assignee has no worker in the config. */
  readonly #given: Worker | undefined;
  readonly #cwd = resolve();

  /** Throws if there is no worker at all, or a program is missing. */
  constructor(context: Context, supervisor: Supervisor, options: WorkerOptions) {
    this.#context = context;
    this.#options = options;
    const { command, agent, args, acp, handler, assignee } = options;
    this.#given = agent ? { agent, args } : acp ? { acp } : command;
    const configured = [...context.config.workers.keys()];
    const servable = configured.includes(DEFAULT_WORKER) ? [...configured, UNASSIGNED] : configured;
    this.lanes = assignee === undefined ? (this.#given || handler ? undefined : servable) : [assignee];
    if (handler) return;

    const workers = (this.lanes ?? [...configured, UNASSIGNED]).map((lane) => this.#workerFor(lane));
    if (workers.length === 0 || workers.includes(undefined)) {
      throw new HandraiseError(
        'invalid_argument',
        `There is no worker${assignee ? ` for "${assignee}"` : ''}. Give an agent or a command, or name one under "workers" in the config.`,
      );
    }
    if (context.policy.hasFunction && workers.some((worker) => worker && isDriven(worker)))
      throw new HandraiseError('invalid_argument', POLICY_OUT_OF_REACH);
    for (const worker of workers) supervisor.checkProgram(commandOf(worker ?? []), this.#cwd, context.env);
    const hasBindingRules = context.config.rules.some(isBinding);
    for (const warning of new Set(workers.map((worker) => worker && warningAbout(worker, hasBindingRules))))
      if (warning) context.engine.warn(new Error(warning));
  }

  /** For the task's record of its attempts. */
  nameFor({ snapshot }: StoredTask): string {
    const { assignee } = snapshot.context.spec;
    return assignee ?? (this.#options.handler ? 'handler' : agentNameOf(this.#workerFor(UNASSIGNED) ?? []));
  }

  /** The tasks with one agent are paused together, whatever their assignees. */
  agentFor(task: StoredTask): string {
    const worker = this.#options.handler
      ? undefined
      : this.#workerFor(task.snapshot.context.spec.assignee ?? UNASSIGNED);
    return worker && isDriven(worker) ? agentNameOf(worker) : this.nameFor(task);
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
      await attempt.blockUnstarted(`${WORKSPACE_NOT_READY} ${toError(error).message}`.slice(0, 4000));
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
    const worker = this.#workerFor(task.assignee ?? UNASSIGNED) ?? [];
    const place = { cwd, env: { ...env, ...variables } };
    if (!isDriven(worker)) return { ...place, command: [...worker], stdin: await attempt.briefing() };
    const onExit = claimed.snapshot.context.claim?.job?.onExit ?? 'review';
    return {
      ...place,
      command: [...this.#context.ownBin(), 'drive'],
      stdin: JSON.stringify(await assignmentFor(this.#context, task, worker, onExit)),
    };
  }

  /** Where the task's worker ran. */
  folderOf(task: StoredTask): string {
    const user = workspaceUserOf(task);
    return user ? this.#context.workspaces.placeOf(user).folder : this.#cwd;
  }

  #workerFor(lane: string): Worker | undefined {
    const { workers } = this.#context.config;
    const worker =
      lane === UNASSIGNED ? (this.#given ?? workers.get(DEFAULT_WORKER)) : (workers.get(lane) ?? this.#given);
    if (!worker || 'agent' in worker) return worker;
    const [program = '', ...args] = commandOf(worker);
    // It was named from here, and runs in the task's workspace.
    const command = [program.includes('/') ? resolve(this.#cwd, program) : program, ...args];
    return isDriven(worker) ? { acp: command } : command;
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

/** What whoever starts this worker for a night would want to have known. */
function warningAbout(worker: Worker, hasBindingRules: boolean): string | undefined {
  const name = agentNameOf(worker);
  if (!isDriven(worker))
    return AGENT_NAMES.some((agent) => agent === name)
      ? `As a plain command, ${name} cannot ask you for a permission, so it may do nothing and still exit with 0. ` +
          `To have it driven, use "handraise work --agent ${name}", or { agent: ${name} } under "workers" in the config.`
      : undefined;
  return hasBindingRules && ('acp' in worker || name === 'gemini')
    ? `A rule that denies, or has approvers, stops only the calls that ${name} asks about. Any other, such as a read, has run by the time that it is seen, and then blocks its task. To prevent one, forbid it in the agent's own settings.`
    : undefined;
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
    stepTimeLimitMs: board.stepTimeLimitMs,
  };
}

/** @internal Only a dispatcher makes a worktree, and only its attempts have a job. */
export const hasBranch = ({ snapshot: { context } }: StoredTask): boolean =>
  context.spec.workspace?.type === 'worktree' && context.attempts.some(({ job }) => job !== undefined);
