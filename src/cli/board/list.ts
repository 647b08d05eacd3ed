import type { TaskState } from '../../index.js';
import { EXIT } from '../exit-code.js';
import { note, outputColumns, print, printJson } from '../output.js';
import { boardLines } from './board-lines.js';
import { requireTask } from './find-task.js';
import type { BoardInvocation } from './with-board.js';
import { BOARD_ORDER, countsInWords } from './wording.js';

export interface ListOptions {
  all?: boolean;
  state?: TaskState[];
  after?: string;
  limit?: number;
}

export async function list({ board, json }: BoardInvocation, options: ListOptions): Promise<number> {
  const { all, state = all ? BOARD_ORDER : undefined, limit } = options;
  const after = options.after && (await requireTask(board, options.after)).id;
  const tasks = await board.list({ state, after, limit });
  if (json) printJson(tasks);
  else if (tasks.length > 0) print(boardLines(tasks, Date.now(), { columns: outputColumns() }));
  else if (options.state || after) note(`The board "${board.name}" has no such tasks.`);
  else note(`The board "${board.name}" is empty. "handraise task add TITLE" adds a task.`);
  return EXIT.done;
}

export async function count({ board, json }: BoardInvocation): Promise<number> {
  const counts = await board.counts();
  if (json) printJson(counts);
  else print([[countsInWords(counts)]]);
  return EXIT.done;
}
