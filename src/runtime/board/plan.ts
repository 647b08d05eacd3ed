import * as z from 'zod';
import { HandraiseError, toError } from '../../base/error.js';
import { randomId } from '../../base/random-id.js';
import type { Transaction } from '../engine/transaction.js';
import type { PlanSource } from '../ports/files.js';
import { createTask, cycle, findTask } from './dependencies.js';
import { keyOnBoard, taskKind } from './task-kind.js';
import { prepareTask, taskRequest, type NewTask, type TaskRequest } from './task-request.js';

/** A plan loads in one transaction, which keeps every other process waiting. */
const MOST_PLANNED_TASKS = 5000;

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

/** A file gives every value as text, and a key that was left empty as null. */
const plannedTask = z.preprocess((task) => {
  if (typeof task !== 'object' || task === null || Array.isArray(task)) return task;
  const given = Object.entries(task).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => [
      key,
      key === 'priority' && /^[+-]?\d+$/.test(String(value)) ? Number(value) : value,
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
  return inOrder(
    plan.tasks.map((request, index) => {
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
  for (const start of tasks) {
    // A stack of its own: a chain of five thousand would overflow the real one.
    const path = [start];
    for (let task = path.at(-1); task; task = path.at(-1)) {
      const parent = task.after.map((key) => byKey.get(key)).find((each) => each && !ordered.has(each));
      if (parent && path.includes(parent)) {
        throw cycle([...path.slice(path.indexOf(parent)), parent].map((each) => `"${keyOf(each)}"`));
      }
      if (parent) path.push(parent);
      else ordered.add(path.pop() ?? task);
    }
  }
  return [...ordered];
}

/** @internal */
export async function loadPlan(
  tx: Transaction,
  board: string,
  ordered: readonly PlannedTask[],
): Promise<LoadResult> {
  // Every look-up comes before the first write, while the transaction has no changes to search as well.
  const ids = new Map<string, string>();
  const fresh: PlannedTask[] = [];
  for (const task of ordered) {
    const existing = await tx.newestWithKey(taskKind, keyOnBoard(board, keyOf(task)));
    ids.set(keyOf(task), existing?.id ?? randomId());
    if (!existing) fresh.push(task);
  }
  const known = new Map(ids);
  for (const { after, origin } of ordered) {
    for (const name of after.filter((each) => !known.has(each))) {
      const parent = await findTask(tx, board, name);
      if (!parent)
        throw new HandraiseError(
          'unknown_task',
          `${origin}: it comes after "${name}", which is neither in the plan nor on the board. Nothing has changed.`,
        );
      known.set(name, parent.id);
    }
  }

  const idOf = (name: string) => known.get(name) ?? name;
  for (const task of fresh) {
    await createTask(
      tx,
      idOf(keyOf(task)),
      { ...task, spec: { ...task.spec, key: keyOf(task) } },
      task.after.map(idOf),
    );
  }
  return { ids: Object.fromEntries(ids), added: fresh.length };
}
