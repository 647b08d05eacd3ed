import { setImmediate as nextTurn } from 'node:timers/promises';
import { HandraiseError } from '../../base/error.js';
import { WaitLimit } from '../../base/wait-limit.js';
import type { Context } from '../context.js';
import { keyOf } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import { toEvent } from '../engine/events.js';
import type { JournalRow } from '../engine/store.js';
import type { JournalRange, SearchEntry, StoreSearch } from '../engine/store-search.js';
import type { StoreUpkeep } from '../engine/store-upkeep.js';
import { transactionContext, withUpkeep } from '../maintenance/upkeep.js';
import { endsHandover, ENTRY_OF_KIND, handoverEntry } from './entries.js';
import { viewEach } from './paging.js';

/** One commit tells the index of this many entries of the journal, or of fewer that bring this much text. */
const ENTRIES_AT_ONCE = 1000;
const CHARACTERS_AT_ONCE = 500_000;
/** Read side by side, for a server's sake. Each may bring an input of 8 MiB. */
const ACTORS_AT_ONCE = 32;
/** How long a search waits for the index, before it answers from the part that there is. */
const WAIT = { forOldest: '250ms', forNewest: '2s' } as const;

/** It is empty when a search covers the whole store. */
export interface Coverage {
  /** The part of the journal that the index has been told of, from 0 to 1. */
  searched?: number;
  /** Why it could be told of no more, such as a full disk. */
  fault?: string;
}

/** Whether the range is the whole journal, up to `head`. */
const reaches = ({ after, through }: JournalRange, head: number) => after === 0 && through >= head;

/**
 * Keeps the store's search index up to date, for as long as somebody searches. A store that has never been searched
 * is read from its newest entry back, so that the first page need not wait for the rest.
 */
export class Indexer {
  readonly #context: Context;
  readonly #search: StoreSearch;
  /** Its own, so that the engine's recent actors are not pushed out by old ones. */
  readonly #reader: ActorReader;
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;

  constructor(context: Context, search: StoreSearch) {
    this.#context = context;
    this.#search = search;
    this.#reader = new ActorReader(context.store, transactionContext(context));
  }

  /** A store that cannot be written is still searched, as far as its index goes. */
  async catchUp(): Promise<Coverage> {
    const { engine } = this.#context;
    const [head, before] = await Promise.all([engine.journalHead(), this.#search.indexed()]);
    if (before && reaches(before, head)) return {};
    const wait = before?.after === 0 ? WAIT.forNewest : WAIT.forOldest;
    const run = this.#nextRun();
    let fault: string | undefined;
    try {
      if (await WaitLimit.of(engine.clock, { wait }).race(() => run.then(() => true))) return {};
      run.catch((error: unknown) => engine.warn(error));
    } catch (error) {
      if (!(error instanceof HandraiseError)) throw error;
      fault = error.message;
    }
    const { after = 0, through = 0 } = (await this.#search.indexed()) ?? {};
    if (reaches({ after, through }, head)) return {};
    return { searched: (through - after) / Math.max(head, through), fault };
  }

  /** A run that begins after this call. Runs never overlap, and callers share one. */
  #nextRun(): Promise<void> {
    if (this.#queued) return this.#queued;
    const run = this.#running.then(() => {
      this.#queued = undefined;
      return this.#run();
    });
    this.#running = run.catch(() => {});
    return (this.#queued = run);
  }

  async #run(): Promise<void> {
    const { store } = this.#context;
    const head = await store.journalHead();
    const known = async () => (await this.#search.indexed()) ?? { after: head, through: head };
    let range = await known();
    if (reaches(range, head)) return;
    await withUpkeep(this.#context, async (upkeep) => {
      // It asks the store each time, since another process may be doing the same.
      for (; !reaches(range, head); range = await known())
        await (range.through < head
          ? this.#forward(upkeep, range.through, head)
          : this.#back(upkeep, range.after));
    });
  }

  async #forward(upkeep: StoreUpkeep, after: number, head: number): Promise<void> {
    const rows = await this.#context.store.readJournal(after, ENTRIES_AT_ONCE);
    const { entries, last } = await this.#entriesOf(rows);
    await upkeep.amend(async () => ({ indexing: { entries, range: { after, through: last ?? head } } }));
  }

  async #back(upkeep: StoreUpkeep, through: number): Promise<void> {
    const { entries, last = 1 } = await this.#entriesOf(
      await this.#search.readJournalBack(through, ENTRIES_AT_ONCE),
    );
    await upkeep.amend(async () => ({ indexing: { entries, range: { after: last - 1, through } } }));
  }

  /** They are made from the actors as they are now. `last` is the `seq` of the last row that they cover. */
  async #entriesOf(rows: JournalRow[]): Promise<{ entries: SearchEntry[]; last?: number }> {
    const seen = new Set<string>();
    const work: { seq: number; make: () => Promise<SearchEntry | undefined> }[] = [];
    for (const row of rows) {
      const { seq, kind, id } = row;
      const entryOf = ENTRY_OF_KIND.get(kind);
      if (entryOf && !seen.has(keyOf(row))) work.push({ seq, make: () => entryOf(this.#reader, id) });
      if (endsHandover(row))
        work.push({ seq, make: () => handoverEntry(this.#reader, toEvent(row, this.#context.engine)) });
      seen.add(keyOf(row));
    }

    const entries: SearchEntry[] = [];
    for (let characters = 0; work.length > 0; await nextTurn()) {
      const some = work.splice(0, ACTORS_AT_ONCE);
      for (const entry of await viewEach(this.#reader, some, ({ make }) => make())) {
        entries.push(entry);
        characters += entry.words.length;
      }
      const last = some.at(-1)?.seq;
      if (characters > CHARACTERS_AT_ONCE && work[0]?.seq !== last) return { entries, last };
    }
    return { entries, last: rows.at(-1)?.seq };
  }
}
