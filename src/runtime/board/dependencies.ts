import { sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import type { Parent, Sender, TaskSpec } from '../../machines/task/protocol.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { Engine } from '../engine/engine.js';
import type { Transaction } from '../engine/transaction.js';
import type { Identify } from './sender.js';
import { keyOnBoard, nameOfTask, readTasks, taskKind, type StoredTask } from './task-kind.js';
import { prepareTask, taskRequest, type NewTask, type TaskRequest } from './task-request.js';
import { viewTask, type Task } from './task-view.js';

/** A task's snapshot lists its parents and its waiting children, and those all hear of its end in one transaction. */
const MOST_RELATIVES = 5000;
const KEYS_AT_ONCE = 500;

export async function findTask(
  reader: ActorReader,
  board: string,
  idOrKey: string,
): Promise<StoredTask | undefined> {
  const task = await reader.get(taskKind, idOrKey);
  if (task?.snapshot.context.spec.board === board) return task;
  return reader.newestWithKey(taskKind, keyOnBoard(board, idOrKey));
}

/** As `findTask` for each name, in a few reads. */
export async function findTasks(
  reader: ActorReader,
  board: string,
  names: readonly string[],
): Promise<Map<string, StoredTask>> {
  const byId = new Map<string, StoredTask>();
  for await (const task of readTasks(reader, names, { skipsDamaged: false }))
    if (task.snapshot.context.spec.board === board) byId.set(task.id, task);
  const keys = names.filter((name) => !byId.has(name));
  return new Map([...byId, ...(await tasksByKey(reader, board, keys))]);
}

/** The newest task with each key, of those that the board has. */
export async function tasksByKey(
  reader: ActorReader,
  board: string,
  keys: readonly string[],
): Promise<Map<string, StoredTask>> {
  const ids: string[] = [];
  for (let start = 0; start < keys.length; start += KEYS_AT_ONCE) {
    const some = keys.slice(start, start + KEYS_AT_ONCE).map((key) => keyOnBoard(board, key));
    const rows = await reader.rows({ kind: taskKind.machine.id, keys: some, limit: Number.MAX_SAFE_INTEGER });
    ids.push(...rows.map(({ id }) => id));
  }
  const found = new Map<string, StoredTask>();
  for await (const task of readTasks(reader, ids, { skipsDamaged: false }))
    found.set(task.snapshot.context.spec.key ?? '', task);
  return found;
}

export async function requireTask(
  reader: ActorReader,
  board: string,
  idOrKey: string,
  role: string,
): Promise<StoredTask> {
  return (await findTask(reader, board, idOrKey)) ?? unknownTask(board, idOrKey, role);
}

function unknownTask(board: string, idOrKey: string, role: string): never {
  throw new HandraiseError(
    'unknown_task',
    `${role} is "${idOrKey}", but board "${board}" has no task with that id or key. Nothing has changed.`,
  );
}

/** A key that the board already has gives the first task. `adder` is the task of a driven agent that adds this one. */
export function addTask(
  engine: Engine,
  board: string,
  request: TaskRequest,
  identify: Identify,
  adder?: string,
): Promise<Task> {
  const task = prepareTask(board, parseArgument(taskRequest, request, 'task'));
  const id = randomId();
  const add = async (tx: Transaction) =>
    viewTask(tx, await addTaskWithin(tx, task, await identify(tx), id, adder));
  return engine.execute(add, { lookup: { kind: taskKind, key: storedKeyOf(task) } });
}

const storedKeyOf = ({ spec: { board, key } }: NewTask) =>
  key === undefined ? undefined : keyOnBoard(board, key);

/** As `addTask`, within a commit that is under way. */
export async function addTaskWithin(
  tx: Transaction,
  task: NewTask,
  sender: Sender,
  id = randomId(),
  adder?: string,
): Promise<StoredTask> {
  const { board } = task.spec;
  const key = storedKeyOf(task);
  const first = key === undefined ? undefined : await tx.newestWithKey(taskKind, key);
  if (first && keepsItsKey(first, sender)) return first;

  const named = task.after.length > 0 ? await findTasks(tx, board, task.after) : undefined;
  const parents = new Map<string, StoredTask>();
  for (const name of task.after) {
    const parent = named?.get(name) ?? unknownTask(board, name, 'A parent');
    parents.set(parent.id, parent);
  }
  if (first && (await isSameTask(tx, first, task, [...parents.keys()]))) return first;
  for (const parent of parents.values()) await addChildren(tx, parent, [id]);
  const relatives = { parents: Array.from(parents.values(), asParent) };
  return createTask(tx, id, task, relatives, sender, adder ? await tx.get(taskKind, adder) : undefined);
}

/**
 * With no workspace, the next agent would edit the dispatcher's folder freely, on no branch. And a task is no way
 * round its adder's review, or its check, which may not fit the new task and so falls to a human.
 */
function withTermsOf({ id, snapshot }: StoredTask, spec: TaskSpec): TaskSpec {
  const { workspace, check, review } = snapshot.context.spec;
  let asked = spec.workspace;
  // The repository that the agent is in is its own worktree, which is named for its task and does not outlast it.
  if (
    asked?.type === 'worktree' &&
    workspace?.type === 'worktree' &&
    asked.repository.split(sep).includes(id)
  )
    asked = { ...asked, repository: workspace.repository };
  if (leadsElsewhere(asked, workspace)) {
    throw new HandraiseError(
      'forbidden',
      `Cannot give "${spec.title}" a folder or repository other than your own task's: that is for a human to do. ` +
        'Name none, and it gets the same as yours. Nothing has changed.',
    );
  }
  const needsReview = review === true || check !== undefined;
  return { ...spec, workspace: asked ?? workspace, review: needsReview || undefined };
}

function leadsElsewhere(asked: TaskSpec['workspace'], own: TaskSpec['workspace']): boolean {
  if (asked?.type === 'folder') return own?.type !== 'folder' || own.path !== asked.path;
  return asked?.type === 'worktree' && (own?.type !== 'worktree' || own.repository !== asked.repository);
}

/** An agent's task must not stand in for one that a human adds later, unless it `isSameTask`. */
export const keepsItsKey = ({ snapshot }: StoredTask, { agent }: Sender): boolean =>
  agent !== undefined || snapshot.context.addedBy === undefined;

/** Whether the stored task is the one that is asked for, waits for no less, and has not been given up. */
export async function isSameTask(
  reader: ActorReader,
  stored: StoredTask,
  { spec, body }: NewTask,
  parents: readonly string[],
): Promise<boolean> {
  const { snapshot } = stored;
  const itsParents = new Set(snapshot.context.parents);
  // A snapshot that has been read back has lost its undefined fields.
  const [its, wanted] = [snapshot.context.spec, spec].map((one): unknown => JSON.parse(JSON.stringify(one)));
  return (
    !snapshot.matches('cancelled') &&
    !snapshot.matches({ archived: 'cancelled' }) &&
    isDeepStrictEqual(its, wanted) &&
    parents.every((id) => itsParents.has(id)) &&
    (await reader.json(stored, 'body')) === body
  );
}

/** The caller sees to it that the parents know of this child, and the children of this parent. */
export async function createTask(
  tx: Transaction,
  id: string,
  { spec, body }: NewTask,
  relatives: { parents: Parent[]; children?: string[] },
  sender: Sender,
  adder?: StoredTask,
): Promise<StoredTask> {
  // A check runs outside any sandbox, and either field could switch the board's off.
  if (sender.agent && (spec.check ?? spec.review) !== undefined) {
    throw new HandraiseError(
      'forbidden',
      `Cannot set "check" or "review" as ${sender.by}: that is for a human to do. Nothing has changed.`,
    );
  }
  const payloads = { body: body && JSON.stringify(body) };
  const event = {
    type: 'add',
    hasNoBody: body ? undefined : true,
    ...relatives,
    ...(sender.agent && sender),
  } as const;
  const input = adder ? withTermsOf(adder, spec) : spec;
  return (await tx.create(taskKind, { id, input, payloads }, event)).actor;
}

/** What a child needs to know of its parent. */
export const asParent = ({ id, snapshot }: StoredTask): Parent => ({
  id,
  isDone: snapshot.hasTag('done'),
  addedBy: snapshot.context.addedBy,
});

/** All in one step, since each step writes the parent's whole list again. */
export async function addChildren(tx: Transaction, parent: StoredTask, children: string[]): Promise<void> {
  checkRelatives((await tx.send(parent, { type: 'addChildren', children })).actor);
}

export function checkRelatives(task: StoredTask): void {
  const { parents, children } = task.snapshot.context;
  if (Math.max(parents.length, children.length) <= MOST_RELATIVES) return;
  const what = children.length > MOST_RELATIVES ? 'tasks that wait on one' : 'parents of a task';
  throw new HandraiseError(
    'limit_exceeded',
    `The limit is ${MOST_RELATIVES.toLocaleString('en')} ${what}, and ${nameOfTask(task)} would have more. Put tasks in between.`,
  );
}
