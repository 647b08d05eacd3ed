import { parseArgument } from '../../base/arguments.js';
import { checkOf } from '../../machines/task/setup.js';
import type { Context } from '../context.js';
import { statesTagged, statesWithin, topStateOf } from '../engine/actor-kind.js';
import type { PlanSource } from '../ports/files.js';
import { CHECKABLE } from './checks.js';
import { addTask, requireTask } from './dependencies.js';
import { MOST_NAMED_TO_MERGE, withAncestors } from './merging.js';
import { orphanOf } from './orphans.js';
import { pausedTasks } from './pauses.js';
import { knownPlaces, placesOf, requireKnownPlace, type Places } from './places.js';
import { checkPlan, loadPlan, type LoadResult } from './plan.js';
import type { Steering } from './steering.js';
import { groupOfBoard, readTasks, taskKind, type StoredTask } from './task-kind.js';
import { prepareTask, taskRequest, type TaskRequest } from './task-request.js';
import { stateOf, type Task } from './task-view.js';
import { configHasWorker, hasBranch } from './workers.js';

const CLAIMABLE = statesTagged(taskKind.machine, 'claimable');
/** A worker or a check is at work, or has yet to exit. */
const BUSY = ['ready', 'running']
  .flatMap((state) => statesWithin(taskKind.machine, state))
  .filter((state) => !CLAIMABLE.includes(state) && !CHECKABLE.includes(state));

export type ListedTask = Pick<Task, 'id' | 'key' | 'title' | 'state'>;

/** The tasks that only a new dispatcher would move, counted by why. */
export interface Unattended {
  /** Their dispatcher has died. */
  orphaned: number;
  /** They are ready, or wait for their check, and nothing runs on the board. That lasts a moment if a dispatcher can take them. */
  untaken: number;
  /** Of the first of those. A dispatcher may well run, and have no worker for that name. */
  assignee?: string;
  /** The config has a worker for the first of them, so `handraise work` needs to be given none. */
  hasWorker: boolean;
}

export interface CheckReport {
  command: string;
  /** Of the latest attempt. `notRun`: it was claimed with no dispatcher. Absent if no work has come that far. */
  result?: 'running' | 'passed' | 'failed' | 'notRun';
  /** The job with the check's output, by the number of the attempt. */
  jobs: Record<number, string | undefined>;
}

export interface UnmergedWork {
  /** Parents first. */
  tasks: ListedTask[];
  /** How many more there are than one merge takes. */
  beyondLimit: number;
  /** What their repositories have checked out, each once. */
  branches: string[];
}

const nameOf = (task: StoredTask): ListedTask => {
  const { key, title } = task.snapshot.context.spec;
  return { id: task.id, key, title, state: stateOf(task) };
};

/** What the page needs of a board beyond its public methods. */
export class BoardAdmin {
  readonly #context: Context;
  readonly #board: string;
  readonly #group: string;
  readonly #steering: Steering;

  constructor(context: Context, board: string, steering: Steering) {
    this.#context = context;
    this.#board = board;
    this.#group = groupOfBoard(board);
    this.#steering = steering;
  }

  /** How many were done before they were archived. The rest of the archive was cancelled. */
  async archivedAsDone(): Promise<number> {
    const states = statesTagged(taskKind.machine, 'done').filter((state) => topStateOf(state) === 'archived');
    return (await this.#context.engine.read()).count(taskKind, { group: this.#group, states });
  }

  /** A dispatcher with nothing to do leaves no record, so its absence shows only in the work that nobody takes. */
  async unattended(): Promise<Unattended> {
    const { engine } = this.#context;
    const [reader, group] = [await engine.read(), this.#group];
    const busy = await reader.find(taskKind, { group, states: BUSY });
    const orphans = await Promise.all(busy.map((task) => orphanOf(reader, engine.processes, task)));
    const orphaned = busy.filter((_, index) => orphans[index]);
    const isPaused = (await pausedTasks(reader, this.#board)).length > 0;
    const filter = { group, states: isPaused ? CHECKABLE : [...CHECKABLE, ...CLAIMABLE] };
    const untaken = busy.length > orphaned.length ? 0 : await reader.count(taskKind, filter);
    const [first] = orphaned.length === 0 && untaken > 0 ? await reader.find(taskKind, filter, 1) : orphaned;
    const assignee = first?.snapshot.context.spec.assignee;
    const hasWorker = configHasWorker(this.#context, assignee);
    return { orphaned: orphaned.length, untaken, assignee, hasWorker };
  }

  /** Nothing if the task has no check. */
  async check(task: string): Promise<CheckReport | undefined> {
    const { snapshot } = await this.#task(task);
    const { attempts, terms } = snapshot.context;
    const command = checkOf({ ...snapshot.context, terms: terms ?? this.#context.config.board.terms });
    if (command === undefined) return undefined;
    const last = attempts.at(-1);
    const report = { command, jobs: Object.fromEntries(attempts.map((one) => [one.number, one.checkJob])) };
    if (snapshot.matches('running'))
      return snapshot.matches({ running: { checking: 'underWay' } })
        ? { ...report, result: 'running' }
        : report;
    // The chart lets no dispatched work get this far unless its check has passed.
    if (snapshot.matches('review') || snapshot.hasTag('done'))
      return { ...report, result: last?.job ? 'passed' : 'notRun' };
    return last?.checkJob && last.outcome === 'failed' ? { ...report, result: 'failed' } : report;
  }

  /** Its parents, or the children that still come after it, from the one at the index `start`. `next` is where to go on. */
  async relatives(
    task: string,
    side: 'parents' | 'children',
    { start, limit }: { start: number; limit: number },
  ): Promise<{ tasks: ListedTask[]; next?: number }> {
    const { id, snapshot } = await this.#task(task);
    const ids = snapshot.context[side];
    const [reader, end] = [await this.#context.engine.read(), start + limit];
    const tasks: ListedTask[] = [];
    for await (const relative of readTasks(reader, ids.slice(start, end), { skipsDamaged: true }))
      if (side === 'parents' || relative.snapshot.context.parents.includes(id)) tasks.push(nameOf(relative));
    return { tasks, next: end < ids.length ? end : undefined };
  }

  async canMerge(task: string): Promise<boolean> {
    const stored = await this.#task(task);
    return stored.snapshot.hasTag('done') && hasBranch(stored);
  }

  /**
   * All that a merge of `task` would bring into the branch `into`, or else into the one that is checked out. With no
   * task named, it is a merge of the done tasks that never were merged.
   */
  async unmerged({ task, into }: { task?: string; into?: string }): Promise<UnmergedWork> {
    const { engine, workspaces } = this.#context;
    const reader = await engine.read();
    const done = { group: this.#group, states: statesWithin(taskKind.machine, 'done') };
    const chosen =
      task === undefined
        ? (await reader.find(taskKind, done)).filter((one) => !one.snapshot.context.merged)
        : [await this.#task(task)];
    const family = (await withAncestors(reader, chosen.filter(hasBranch))).filter(hasBranch);
    const checkedOut = new Map<string, string | undefined>();
    for (const path of placesOf(family).repositories)
      checkedOut.set(path, await workspaces.checkedOutIn(path));
    const hasArrived = ({ snapshot: { context } }: StoredTask) => {
      const { workspace } = context.spec;
      if (!context.merged || workspace?.type !== 'worktree') return false;
      const branch = into ?? checkedOut.get(workspace.repository);
      // A repository that has gone has no branch, and a merge leaves out what was merged there.
      return branch === undefined || context.merged.into === branch;
    };
    const named = task === undefined ? undefined : chosen[0]?.id;
    const tasks = family.filter((one) => one.id === named || !hasArrived(one));
    return {
      tasks: tasks.slice(0, MOST_NAMED_TO_MERGE).map(nameOf),
      beyondLimit: Math.max(0, tasks.length - MOST_NAMED_TO_MERGE),
      branches: [...new Set(checkedOut.values())].filter((name) => name !== undefined),
    };
  }

  places(): Promise<Places> {
    return knownPlaces(this.#context, this.#board);
  }

  /** As `Board.add`, for a task that must have a known place. */
  async add(request: TaskRequest): Promise<Task> {
    const { spec } = prepareTask(this.#board, parseArgument(taskRequest, request, 'task'));
    requireKnownPlace(spec.workspace, await this.places(), 'Its workspace');
    return addTask(this.#context.engine, this.#board, request, this.#steering.caller());
  }

  /** As `Board.load`, for a plan whose tasks must all have known places. */
  async load(source: PlanSource): Promise<LoadResult> {
    const identify = this.#steering.caller();
    const [tasks, places] = [checkPlan(this.#board, source), await this.places()];
    for (const { spec, origin } of tasks) requireKnownPlace(spec.workspace, places, origin);
    return this.#context.engine.execute(async (tx) => loadPlan(tx, this.#board, tasks, await identify(tx)));
  }

  async #task(task: string): Promise<StoredTask> {
    return requireTask(await this.#context.engine.read(), this.#board, task, 'The task');
  }
}
