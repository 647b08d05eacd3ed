import { parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import type { Parent } from '../../machines/task/protocol.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import type { Transaction } from '../engine/transaction.js';
import { keyOnBoard, taskKind, type StoredTask } from './task-kind.js';
import { prepareTask, taskRequest, type NewTask, type TaskRequest } from './task-request.js';
import { viewTask, type Task } from './task-view.js';

/** A parent's snapshot lists its waiting children, and they all hear of it in one transaction. */
const MOST_CHILDREN = 5000;

export async function findTask(
  reader: ActorReader,
  board: string,
  idOrKey: string,
): Promise<StoredTask | undefined> {
  const task = await reader.get(taskKind, idOrKey);
  if (task?.snapshot.context.spec.board === board) return task;
  return reader.newestWithKey(taskKind, keyOnBoard(board, idOrKey));
}

export async function requireTask(
  reader: ActorReader,
  board: string,
  idOrKey: string,
  role: string,
): Promise<StoredTask> {
  const task = await findTask(reader, board, idOrKey);
  if (task) return task;
  throw new HandraiseError(
    'unknown_task',
    `${role} is "${idOrKey}", but board "${board}" has no task with that id or key. Nothing has changed.`,
  );
}

/** A key that the board already has gives the first task. */
export function addTask(engine: Engine, board: string, request: TaskRequest): Promise<Task> {
  const task = prepareTask(board, parseArgument(taskRequest, request, 'task'));
  const key = task.spec.key === undefined ? undefined : keyOnBoard(board, task.spec.key);
  const id = randomId();
  const findOrCreate = async (tx: Transaction) => {
    const first = key === undefined ? undefined : await tx.newestWithKey(taskKind, key);
    if (first) return viewTask(tx, first);
    const parents: string[] = [];
    for (const name of task.after) parents.push((await requireTask(tx, board, name, 'A parent')).id);
    return viewTask(tx, await createTask(tx, id, task, parents));
  };
  return engine.execute(findOrCreate, { lookup: { kind: taskKind, key } });
}

/** `parents` are the ids of tasks that exist. */
export async function createTask(
  tx: Transaction,
  id: string,
  { spec, body }: NewTask,
  parentIds: Iterable<string>,
): Promise<StoredTask> {
  const parents: Parent[] = [];
  for (const parent of new Set(parentIds)) parents.push(await addChild(tx, parent, id));
  const payloads = { body: body && JSON.stringify(body) };
  return (await tx.create(taskKind, { id, input: spec, payloads }, { type: 'add', parents })).actor;
}

/** Tells the parent of its new child, and returns what the child needs to know of the parent. */
export async function addChild(tx: Transaction, parentId: string, child: string): Promise<Parent> {
  const { actor: parent } = await tx.sendTo({ kind: taskKind, id: parentId }, { type: 'addChild', child });
  if (parent.snapshot.context.children.length > MOST_CHILDREN) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${MOST_CHILDREN.toLocaleString('en')} tasks that wait on one, and ${nameOf(parent)} has that many. Put tasks in between.`,
    );
  }
  return { id: parentId, isDone: parent.snapshot.hasTag('done') };
}

/** Throws if making `child` wait on `parent` would close a circle. */
export async function checkNoCycle(
  reader: ActorReader,
  child: StoredTask,
  parent: StoredTask,
): Promise<void> {
  // Breadth first, so that the circle named is the shortest. Each task maps to the one that waits on it.
  const reachedFrom = new Map<StoredTask, StoredTask | undefined>([[parent, undefined]]);
  const seen = new Set([parent.id]);
  for (const task of reachedFrom.keys()) {
    if (task.id === child.id) {
      const path: string[] = [];
      for (let step: StoredTask | undefined = task; step; step = reachedFrom.get(step))
        path.unshift(nameOf(step));
      throw cycle([nameOf(child), ...path]);
    }
    for (const id of task.snapshot.context.parents.filter((next) => !seen.has(next))) {
      seen.add(id);
      const ancestor = await reader.get(taskKind, id);
      if (ancestor) reachedFrom.set(ancestor, task);
    }
  }
}

/** `path` begins and ends with the same task. */
export function cycle(path: readonly string[]): HandraiseError {
  const shown =
    path.length > 12 ? [...path.slice(0, 6), `${path.length - 11} more`, ...path.slice(-5)] : path;
  return new HandraiseError(
    'cycle',
    `These tasks would wait on one another for ever: ${shown.join(' after ')}. Nothing has changed.`,
  );
}

const nameOf = ({ id, snapshot }: StoredTask): string => `"${snapshot.context.spec.key ?? id}"`;
