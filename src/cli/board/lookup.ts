import type { Command } from 'commander';
import type { Board, Task } from '../../index.js';
import { excerpt } from '../../text/describe.js';
import { Refusal } from '../exit.js';
import { MOST_CANDIDATES, onlyMatch } from '../ids.js';
import { pasteableLine, withRuntime, type Invocation } from '../invocation.js';
import { parseText } from '../parsers.js';
import { BOARD_ORDER } from './wording.js';

/** What every command on a board works with. */
export interface BoardInvocation extends Invocation {
  board: Board;
}

export function addBoardOption(command: Command): Command {
  return command.option('--board <name>', 'which board (default: $HANDRAISE_BOARD, or "default")', parseText);
}

export function withBoard(
  command: Command,
  act: (invocation: BoardInvocation) => Promise<number>,
): Promise<void> {
  const nameIn = (source: Command | null) => source?.opts<{ board?: string }>().board;
  const name = nameIn(command) ?? nameIn(command.parent) ?? (process.env.HANDRAISE_BOARD || undefined);
  return withRuntime(command, (invocation) => act({ ...invocation, board: invocation.hr.board(name) }));
}

/** A line that reaches this board from another terminal. */
export function boardLine({ location, board }: BoardInvocation, ...words: string[]): string {
  return pasteableLine({ ...location, board: board.name }, ...words);
}

export const TASK_HELP = 'its key, its id, or any start of its id that is unique';

/** The task of the worker that this command runs inside. */
export const ownTask = (): string | undefined => process.env.HANDRAISE_TASK || undefined;

/** Archived tasks count too: a short id must not come to mean another task when its own is put away. */
export async function findTask(board: Board, name: string): Promise<Task | undefined> {
  const idPrefix = name.trim().toLowerCase();
  return (
    (await board.get(name)) ??
    onlyMatch(
      name,
      await board.list({ idPrefix, state: BOARD_ORDER, limit: MOST_CANDIDATES + 1 }),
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
