import type { Board, Task } from '../../index.js';
import { excerpt } from '../../text/describe.js';
import { Refusal } from '../failure.js';
import { NAMED_AT_MOST, onlyMatch } from '../ids.js';
import { BOARD_ORDER } from './wording.js';

export const TASK_HELP = 'its key, its id, or any start of its id that is unique';

/** Archived tasks count too: a short id must not come to mean another task when its own is put away. */
export async function findTask(board: Board, name: string): Promise<Task | undefined> {
  const idPrefix = name.trim().toLowerCase();
  return (
    (await board.get(name)) ??
    onlyMatch(
      name,
      await board.list({ idPrefix, state: BOARD_ORDER, limit: NAMED_AT_MOST + 1 }),
      ({ id, state, title }) => `${id}  ${state}  ${excerpt(title, 50)}`,
    )
  );
}

export async function requireTask(board: Board, name: string): Promise<Task> {
  const task = await findTask(board, name);
  if (!task) throw noSuchTask(board, name);
  return task;
}

export function noSuchTask(board: Board, name: string): Refusal {
  return new Refusal(
    `No task on the board "${board.name}" has the key "${name}", or an id that starts so. ` +
      '"handraise task list" shows what is there.',
  );
}
