import { nameArgument, parseArgument } from '../../base/arguments.js';
import type { ActorSnapshot } from '../actors/snapshots.js';
import type { Task, TaskState } from '../board/task-view.js';
import type { Context } from '../context.js';
import type { Identity } from '../prompts/audience.js';
import { memberOf } from '../prompts/personal-prompts.js';
import { listColumn, listKind } from './lists.js';
import type { Page, PageRequest } from './paging.js';
import { Searches, type Found, type HistoryFilter, type PastItem } from './searches.js';

/** The page's lists and searches, each a page at a time. */
export class Finder {
  readonly #context: Context;
  #searches: Promise<Searches> | undefined;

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

  /** Past decisions, newest first. With a person, only those that they may see. */
  async history(filter: HistoryFilter, page: PageRequest, person?: Identity): Promise<Found<PastItem>> {
    return (await this.#open()).history(filter, page, person && memberOf(this.#context.config, person));
  }

  /** The tasks of every board that have each word in their id, key, title, body or assignee, newest first. */
  async tasks(words: string, page: PageRequest): Promise<Found<Task>> {
    return (await this.#open()).tasks(words, page);
  }

  #open(): Promise<Searches> {
    const context = this.#context;
    return (this.#searches ??= context.store.openSearch().then((search) => new Searches(context, search)));
  }
}
