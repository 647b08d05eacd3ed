import * as z from 'zod';
import { nameArgument, oneOrMany, parseArgument } from '../../base/arguments.js';
import { statesTagged, statesWithin } from '../engine/actor-kind.js';
import type { Engine } from '../engine/engine.js';
import { findTask, requireTask } from './dependencies.js';
import { groupOfBoard, taskKind, type StoredTask } from './task-kind.js';
import { Seen, TASK_STATES, viewTask, type Task, type TaskState } from './task-view.js';

export interface TaskFilter {
  /** By default, every state but `archived`. */
  state?: TaskState | readonly TaskState[];
  idPrefix?: string;
  /** The id of the last task of the page before. */
  after?: string;
  /** It does not go with `after`. */
  newestFirst?: boolean;
  limit?: number;
}

const taskFilter = z.lazy(() =>
  z
    .strictObject({
      state: oneOrMany(z.array(z.enum(TASK_STATES))),
      idPrefix: nameArgument.optional(),
      after: nameArgument.optional(),
      newestFirst: z.boolean().optional(),
      limit: z.int().nonnegative().optional(),
    })
    .refine(
      ({ after, newestFirst }) => !after || !newestFirst,
      '`after` and `newestFirst` do not go together',
    ),
);

/** @internal As it is after a probe of its claimer. */
export async function currentTask(
  engine: Engine,
  board: string,
  task: string,
): Promise<StoredTask | undefined> {
  parseArgument(nameArgument, task, 'task');
  const found = await findTask(await engine.read(), board, task);
  return found && engine.get(taskKind, found.id);
}

/** @internal */
export async function listTasks(engine: Engine, board: string, filter: TaskFilter): Promise<Task[]> {
  const {
    state = TASK_STATES.filter((name) => name !== 'archived'),
    after,
    limit,
    ...rest
  } = parseArgument(taskFilter, filter, 'filter');
  await engine.probeOwners(taskKind);
  const reader = await engine.read();
  const last = after === undefined ? undefined : await requireTask(reader, board, after, 'filter.after');
  const states = state.flatMap((name) => statesWithin(taskKind.machine, name));
  const query = { group: groupOfBoard(board), states, createdAfter: last?.row.createdSeq, ...rest };
  const seen = new Seen(engine.processes);
  return reader.view(taskKind, query, (task) => viewTask(reader, task, seen), limit);
}

/** @internal */
export async function countTasks(engine: Engine, board: string): Promise<Record<TaskState, number>> {
  const reader = await engine.read();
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
    const states = statesWithin(taskKind.machine, state);
    counts[state] = await reader.count(taskKind, { group: groupOfBoard(board), states });
  }
  return counts;
}

/** @internal The reviews and sticky blocks of every board. */
export async function tasksNeedingHuman(engine: Engine, limit?: number): Promise<Task[]> {
  const reader = await engine.read();
  const seen = new Seen();
  return reader.view(
    taskKind,
    { states: statesTagged(taskKind.machine, 'needsHuman') },
    (task) => viewTask(reader, task, seen),
    limit,
  );
}
