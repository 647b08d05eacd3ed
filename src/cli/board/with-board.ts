import type { Command } from 'commander';
import type { Board } from '../../index.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { pasteableLine } from '../location.js';
import { parseText } from '../parsers.js';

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
