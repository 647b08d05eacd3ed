import * as z from 'zod';
import { HandraiseError, toError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import type { Sender } from '../../machines/task/protocol.js';
import type { Transaction } from '../engine/transaction.js';
import type { PlanSource } from '../ports/files.js';
import { cycle } from './cycles.js';
import {
  addChildren,
  asParent,
  createTask,
  findTasks,
  isSameTask,
  keepsItsKey,
  tasksByKey,
} from './dependencies.js';
import { taskKind, type StoredTask } from './task-kind.js';
import { prepareTask, taskRequest, type NewTask, type TaskRequest } from './task-request.js';

// A plan loads in one transaction, which keeps every other process waiting.
const MOST_PLANNED_TASKS = 5000;
const MOST_PLANNED_EDGES = 100_000;
const MOST_PLANNED_MIB = 16;

/** Tasks in any order. `after` names keys of the plan, or tasks already on the board. A key defaults to the title. */
export interface Plan {
  tasks: readonly TaskRequest[];
}

/** @internal */
export interface PlannedTask extends NewTask {
  /** Where it was written, to begin a message with. */
  origin: string;
}

export interface LoadResult {
  /** The ids of all the plan's tasks, by key. */
  ids: Record<string, string>;
  /** How many were new. The rest were there already, and are as they were. */
  added: number;
}

const keyOf = ({ spec }: NewTask) => spec.key ?? spec.title;

/** As `2`, or `2.0`. Other text stays text, and so does `2.000`, which may mean two thousand. */
function wholeNumberIn(text: string): number | string {
  const [, digits] = /^([+-]?\d+)(?:[.,](?!000$)0*)?$/.exec(text.trim().replace('\u2212', '-')) ?? [];
  return digits === undefined ? text : Number(digits);
}

const FROM_TEXT = new Map<string, (text: string) => unknown>([
  ['priority', wholeNumberIn],
  ['review', (text) => z.stringbool().safeParse(text.trim()).data],
]);

/** A file gives every value as text, and a key that was left empty as null. */
const plannedTask = z.preprocess((task) => {
  if (typeof task !== 'object' || task === null || Array.isArray(task)) return task;
  const given = Object.entries(task).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => [
      key,
      typeof value === 'string' ? (FROM_TEXT.get(key)?.(value) ?? value) : value,
    ]),
  );
}, taskRequest);

const planSchema = z.strictObject(
  {
    tasks: z
      .array(plannedTask, 'must be a list, with a "-" before each task')
      .max(MOST_PLANNED_TASKS, `must have at most ${MOST_PLANNED_TASKS} tasks`),
  },
  { error: ({ code }) => (code === 'invalid_type' ? 'must have "tasks:" with a list under it' : undefined) },
);

/** @internal Checks all that needs no store. `folder` is where relative paths start. */
export function checkPlan(board: string, source: PlanSource, folder?: string): PlannedTask[] {
  const refuse = (path: PropertyKey[], problem: string) =>
    new HandraiseError(
      'invalid_plan',
      `${source.locate(path)}: ${problem.replace(/\.$/, '')}. Nothing has changed.`,
    );
  const { data: plan, error } = planSchema.safeParse(source.value);
  if (!plan) {
    const [issue] = error.issues;
    const path = [
      ...(issue?.path ?? []),
      ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
    ];
    const problem =
      issue?.code === 'unrecognized_keys' && issue.path.length > 0
        ? `is no key of a task, which has: ${Object.keys(taskRequest.shape).join(', ')}`
        : issue?.message
            .replace(/^Invalid input: /, '')
            .replace(/^expected .*, received undefined$/, 'is missing');
    throw refuse(path, `${String(path.findLast((key) => typeof key === 'string') ?? 'the plan')} ${problem}`);
  }
  let [edges, bytes] = [0, 0];
  return inOrder(
    plan.tasks.map((request, index) => {
      edges += request.after?.length ?? 0;
      bytes += Buffer.byteLength(request.title) + Buffer.byteLength(request.body ?? '');
      if (edges > MOST_PLANNED_EDGES || bytes > MOST_PLANNED_MIB * 2 ** 20) {
        const limit =
          edges > MOST_PLANNED_EDGES
            ? `${MOST_PLANNED_EDGES.toLocaleString('en')} names under "after"`
            : `${MOST_PLANNED_MIB} MiB of text`;
        throw refuse(
          ['tasks', index],
          `the limit for a plan is ${limit}. Load the tasks from here on as another`,
        );
      }
      try {
        return { origin: source.locate(['tasks', index]), ...prepareTask(board, request, folder) };
      } catch (cause) {
        throw refuse(['tasks', index], toError(cause).message);
      }
    }),
  );
}

/** Parents first, and otherwise as written, since age breaks ties between claims. Throws on a repeated key or a cycle. */
function inOrder(tasks: readonly PlannedTask[]): PlannedTask[] {
  const byKey = new Map<string, PlannedTask>();
  for (const task of tasks) {
    const first = byKey.get(keyOf(task));
    if (first)
      throw new HandraiseError(
        'invalid_plan',
        `${task.origin}: the key "${keyOf(task)}" is already that of ${first.origin}. Give each task its own.`,
      );
    byKey.set(keyOf(task), task);
  }

  const ordered = new Set<PlannedTask>();
  // A stack of its own: a chain of five thousand would overflow the real one.
  const path: { task: PlannedTask; parentsLeft: Iterator<string, undefined> }[] = [];
  const entered = new Set<PlannedTask>();
  function enter(task: PlannedTask | undefined): void {
    if (!task || ordered.has(task)) return;
    if (entered.has(task)) {
      const circle = path.slice(path.findIndex((step) => step.task === task)).map((step) => step.task);
      throw cycle([...circle, task].map((each) => `"${keyOf(each)}"`));
    }
    entered.add(task);
    path.push({ task, parentsLeft: task.after.values() });
  }
  for (const start of tasks) {
    enter(start);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const { value: parent } = step.parentsLeft.next();
      if (parent === undefined) ordered.add(path.pop()?.task ?? step.task);
      else enter(byKey.get(parent));
    }
  }
  return [...ordered];
}

/**
 * @internal Each task takes one step, however many children it has, and so does each parent on the board. `adder` is
 * as for `addTask`.
 */
export async function loadPlan(
  tx: Transaction,
  board: string,
  ordered: readonly PlannedTask[],
  sender: Sender,
  adder?: string,
): Promise<LoadResult> {
  // Every look-up comes before the first write, while the transaction has no changes to search as well.
  const keys = new Set(ordered.map(keyOf));
  const sameKey = await tasksByKey(tx, board, [...keys]);
  const otherNames = new Set(ordered.flatMap(({ after }) => after.filter((name) => !keys.has(name))));
  const others = await findTasks(tx, board, [...otherNames]);
  const addersTask = adder ? await tx.get(taskKind, adder) : undefined;
  const stored = new Map<string, StoredTask>();
  for (const task of [...sameKey.values(), ...others.values()]) stored.set(task.id, task);

  const ids = new Map<string, string>();
  const fresh: { id: string; task: NewTask; parents: string[] }[] = [];
  const childrenOf = new Map<string, string[]>();
  for (const planned of ordered) {
    const key = keyOf(planned);
    const task = { ...planned, spec: { ...planned.spec, key } };
    const idOf = (name: string) => ids.get(name) ?? others.get(name)?.id ?? unknownParent(planned, name);
    const parents = [...new Set(planned.after.map(idOf))];
    const first = sameKey.get(key);
    const isThere = first && (keepsItsKey(first, sender) || (await isSameTask(tx, first, task, parents)));
    const id = isThere ? first.id : randomId();
    ids.set(key, id);
    if (isThere) continue;
    fresh.push({ id, task, parents });
    for (const parent of parents) {
      const siblings = childrenOf.get(parent) ?? [];
      childrenOf.set(parent, siblings);
      siblings.push(id);
    }
  }

  for (const [id, children] of childrenOf) {
    const parent = stored.get(id);
    if (parent) await addChildren(tx, parent, children);
  }
  const onBoard = new Map(Array.from(stored, ([id, task]) => [id, asParent(task)]));
  for (const { id, task, parents } of fresh) {
    const relatives = {
      parents: parents.map((parent) => onBoard.get(parent) ?? { id: parent, isDone: false }),
      children: childrenOf.get(id),
    };
    await createTask(tx, id, task, relatives, sender, addersTask);
  }
  return { ids: Object.fromEntries(ids), added: fresh.length };
}

function unknownParent({ origin }: PlannedTask, name: string): never {
  throw new HandraiseError(
    'unknown_task',
    `${origin}: it comes after "${name}", which is neither in the plan nor on the board. Nothing has changed.`,
  );
}
