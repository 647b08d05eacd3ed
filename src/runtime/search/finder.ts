import { nameArgument, parseArgument } from '../../base/arguments.js';
import type { ActorSnapshot } from '../actors/snapshots.js';
import type { Task, TaskState } from '../board/task-view.js';
import type { Context } from '../context.js';
import { listColumn, listKind } from './lists.js';
import type { Page, PageRequest } from './paging.js';

/** The page's lists and searches, each a page at a time. */
export class Finder {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Ready tasks come in the order of claiming, finished ones by their latest change, and the rest oldest first. */
  async column(board: string, state: TaskState, page: PageRequest): Promise<Page<Task>> {
    return listColumn(this.#context, parseArgument(nameArgument, board, 'the board name'), state, page);
  }

  /** Newest first. */
  async actors(kind: string, page: PageRequest): Promise<Page<ActorSnapshot>> {
    return listKind(this.#context, parseArgument(nameArgument, kind, 'kind'), page);
  }
}
