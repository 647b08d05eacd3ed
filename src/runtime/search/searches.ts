import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { nameArgument, parseArgument } from '../../base/arguments.js';
import { isoTime, type IsoTime } from '../../base/format-time.js';
import { taskKind } from '../board/task-kind.js';
import { Seen, viewTask, type Task } from '../board/task-view.js';
import type { Context } from '../context.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { toEvent, type JournalEvent } from '../engine/events.js';
import type { SearchMatch, SearchQuery, Sought, StoreSearch } from '../engine/store-search.js';
import { audiencesOf, isVisibleTo, type Member } from '../prompts/audience.js';
import { periodOf } from '../prompts/audit/audit-filter.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt, type Prompt } from '../prompts/prompt-view.js';
import { currentPrompts } from '../prompts/prompts.js';
import { HISTORY, tags, TASKS } from './entries.js';
import { Indexer, type Coverage } from './indexer.js';
import { cursorAt, placeOf, viewEach, type Page, type PageRequest } from './paging.js';
import { tagsIn, wordsArgument, wordsIn } from './words.js';

/** A decision must meet every condition that is given. Names are matched whole, and all in any case. */
export interface HistoryFilter {
  /** Each must begin its id, or occur in its title, tool, session, input or edit, or in what was said in answer. */
  words?: string;
  /** As for `audit`. */
  since?: string;
  until?: string;
  by?: string;
  tool?: string;
  session?: string;
}

/** A prompt, or the end of a task's review or block. */
export type PastItem = { at: IsoTime } & ({ prompt: Prompt } | { title: string; ending: JournalEvent });

export type Found<T> = Page<T> & Coverage;

const historyFilter = z.strictObject({
  words: wordsArgument.default(''),
  since: z.string().trim().optional(),
  until: z.string().trim().optional(),
  by: nameArgument.optional(),
  tool: nameArgument.optional(),
  session: nameArgument.optional(),
});

const ALL_TIME = { fromMs: -Infinity, toMs: Infinity };

/** Each may bring an input of megabytes, whose digest is checked while other requests wait. */
const VIEWS_AT_ONCE = 10;

/** The store tries each on every entry. For a person in more groups, it is quicker to sift its matches here. */
const MOST_VIEWERS_IN_QUERY = 20;
const SIFTED_AT_ONCE = 1000;

/** A shorter word would begin some id by chance. */
const START_OF_ID = /^[A-Z\d]{4,}$/;

const inTags = (text: string): Sought => ({ field: 'tags', text });

const waysToMatch = (word: string): Sought[] => [
  { field: 'words', text: word },
  ...(START_OF_ID.test(word) ? [inTags(tags.id(word))] : []),
];

/** The index only chooses and orders. What is shown, and to whom, comes from the actors as they are now. */
export class Searches {
  readonly #indexer: Indexer;
  readonly #context: Context;
  readonly #search: StoreSearch;

  constructor(context: Context, search: StoreSearch) {
    this.#indexer = new Indexer(context, search);
    this.#context = context;
    this.#search = search;
  }

  async history(filter: HistoryFilter, page: PageRequest, person?: Member): Promise<Found<PastItem>> {
    const { engine } = this.#context;
    const { words, by, tool, session, ...times } = parseArgument(historyFilter, filter, 'filter');
    const period = periodOf(times, engine.clock.now());
    const named = [by && tags.by(by), tool && tags.tool(tool), session && tags.session(session)];
    const wanted = [
      ...named.flatMap((tag) => (tag ? [[inTags(tag)]] : [])),
      ...wordsIn(words).map(waysToMatch),
    ];
    const reader = await currentPrompts(engine);

    const viewOf = async ({ kind, id, seq, at }: SearchMatch): Promise<PastItem | undefined> => {
      if (kind === taskKind.machine.id) {
        const [task, [row]] = await Promise.all([reader.get(taskKind, id), engine.readJournal(seq - 1, 1)]);
        if (!task || row?.seq !== seq) return undefined;
        return { at: isoTime(at), title: task.snapshot.context.spec.title, ending: toEvent(row, engine) };
      }
      const prompt = await reader.get(promptKind, id);
      if (!prompt || (person && !isVisibleTo(prompt.snapshot, person))) return undefined;
      return { at: isoTime(at), prompt: await viewPrompt(reader, prompt) };
    };
    const viewers = person && audiencesOf(person).map(tags.viewer);
    const found = await this.#find({ list: HISTORY, wanted, viewers }, period, page);
    return { ...found, items: await viewInTurns(reader, found.items, viewOf) };
  }

  async tasks(words: string, page: PageRequest): Promise<Found<Task>> {
    const query = {
      list: TASKS,
      wanted: wordsIn(parseArgument(wordsArgument, words, 'words')).map(waysToMatch),
    };
    const found = await this.#find(query, ALL_TIME, page);
    const reader = await this.#context.engine.read();
    const seen = new Seen();
    const viewOf = async ({ id }: SearchMatch) => {
      const task = await reader.get(taskKind, id);
      return task && viewTask(reader, task, seen);
    };
    return { ...found, items: await viewInTurns(reader, found.items, viewOf) };
  }

  async #find(
    { viewers, ...query }: Pick<SearchQuery, 'list' | 'wanted'> & { viewers?: string[] },
    { fromMs, toMs }: typeof ALL_TIME,
    { cursor, limit }: PageRequest,
  ): Promise<Found<SearchMatch>> {
    const after = placeOf(cursor);
    const end = { at: Math.min(Math.ceil(toMs), Number.MAX_SAFE_INTEGER), seq: 0 };
    const coverage = await this.#indexer.catchUp();
    const matches = await this.#matches(viewers, {
      ...query,
      since: Math.max(Math.ceil(fromMs), Number.MIN_SAFE_INTEGER),
      before: after && after.value < end.at ? { at: after.value, seq: after.seq } : end,
      limit: limit + 1,
    });
    const last = matches.length > limit ? matches[limit - 1] : undefined;
    return {
      items: matches.slice(0, limit),
      next: last && cursorAt({ value: last.at, seq: last.seq }),
      ...coverage,
    };
  }

  /** With `viewers`, only the entries that have one of those tags. */
  async #matches(viewers: string[] | undefined, query: SearchQuery): Promise<SearchMatch[]> {
    if (!viewers) return this.#search.find(query);
    if (viewers.length <= MOST_VIEWERS_IN_QUERY)
      return this.#search.find({ ...query, wanted: [...query.wanted, viewers.map(inTags)] });
    const theirs = new Set(viewers);
    const found: SearchMatch[] = [];
    for (let { before } = query; ; await nextTurn()) {
      const some = await this.#search.find({ ...query, before, limit: SIFTED_AT_ONCE });
      found.push(...some.filter((match) => tagsIn(match.tags).some((tag) => theirs.has(tag))));
      const last = some[SIFTED_AT_ONCE - 1];
      if (!last || found.length >= query.limit) return found.slice(0, query.limit);
      before = last;
    }
  }
}

async function viewInTurns<View>(
  reader: ActorReader,
  matches: SearchMatch[],
  viewOf: (match: SearchMatch) => Promise<View | undefined>,
): Promise<View[]> {
  const views: View[] = [];
  for (let start = 0; start < matches.length; start += VIEWS_AT_ONCE, await nextTurn())
    views.push(...(await viewEach(reader, matches.slice(start, start + VIEWS_AT_ONCE), viewOf)));
  return views;
}
