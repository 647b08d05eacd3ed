import { hrefOf, query, withQuery } from '../route.js';

/** What lies over the board. Each has an address, so that Back closes it. */
interface Panel {
  task?: string;
  /** Of the task, if not its overview. */
  tab?: 'attempts' | 'details';
  add?: 'task' | 'plan';
  /** A task's id, or `all`. */
  merge?: string;
}

/** The board, or a panel over it, with whatever search and columns it has now. */
export function boardHref(board: string, { task, tab, add, merge }: Panel = {}): string {
  const path = task === undefined ? hrefOf('board', board) : hrefOf('board', board, task);
  return withQuery(path, { ...query.get(), tab, add, merge });
}
