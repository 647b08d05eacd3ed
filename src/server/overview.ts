import type { Context } from 'hono';
import type { InboxUpdate, OverviewUpdate } from '../client/updates.js';
import { topics, topicsOf } from '../dashboard/view/topics.js';
import type { InboxItem, JournalEvent } from '../index.js';
import { Handraise, type InboxChange } from '../internal.js';
import type { Authenticated } from './access.js';
import { eventStream, StreamSleeper } from './event-stream.js';
import { viewerOf, type Viewer } from './viewer.js';

/** Of prompts, and of tasks. */
const MOST_ROWS = 2000;
/** Past this many changes a snapshot is cheaper, and so a slow reader's backlog has a bound. */
const MOST_TOUCHED = 2000;

/** What a client is sent of an item. */
type RowOf<Row> = (item: InboxItem) => Row | undefined | Promise<Row | undefined>;

const frameOf = (update: InboxUpdate<unknown>) => `data: ${JSON.stringify(update)}\n\n`;

/** Answers with the caller's inbox, and keeps it up to date. */
export function followInbox(hr: Handraise, c: Context<Authenticated>): Promise<Response> {
  return eventStream(
    c,
    (ended) => new Overview(hr, viewerOf(hr, c), (item) => item, { withTopics: false }).updates(ended),
    ({ isSnapshot, person, items, gone, hasMore }) => frameOf({ isSnapshot, person, items, gone, hasMore }),
  );
}

/** The same for the page, which also hears what else it should read again. */
export function followOverview<Row extends { id: string }>(
  hr: Handraise,
  c: Context<Authenticated>,
  rowOf: RowOf<Row>,
): Promise<Response> {
  return eventStream(c, (ended) => new Overview(hr, viewerOf(hr, c), rowOf).updates(ended), frameOf);
}

/** One client's view of the store: a snapshot, and then what changed while the last update was being sent. */
export class Overview<Row extends { id: string }> {
  readonly #hr: Handraise;
  readonly #viewer: Viewer;
  readonly #rowOf: RowOf<Row>;
  readonly #mostRows: number;
  readonly #withTopics: boolean;
  readonly #listed = new Set<string>();
  readonly #touched = new Set<string>();
  /** The items that have entered, left or changed since the last update, by id. */
  readonly #changed = new Map<string, InboxChange>();
  #hasMore = false;
  #needsSnapshot = true;

  constructor(
    hr: Handraise,
    viewer: Viewer,
    rowOf: RowOf<Row>,
    { mostRows = MOST_ROWS, withTopics = true } = {},
  ) {
    this.#hr = hr;
    this.#viewer = viewer;
    this.#rowOf = rowOf;
    this.#mostRows = mostRows;
    this.#withTopics = withTopics;
  }

  async *updates(disconnected: AbortSignal): AsyncGenerator<OverviewUpdate<Row>, void> {
    // From before the snapshot, so that no change falls between the two.
    const after = await this.#hr.lastSeq();
    const sleeper = new StreamSleeper(disconnected);
    const touch = (event: JournalEvent) => {
      if (this.#touch(event)) sleeper.wake();
      // After a change to a person the stream sends something, and so ends if the change was theirs.
      if (event.kind === 'handraise-person') sleeper.askForKeepAlive();
    };
    const next = (change: InboxChange) => {
      this.#noteChange(change);
      sleeper.wake();
    };
    const subscription = Handraise.inboxChangesOf(this.#hr, after, touch).subscribe({
      next,
      error: sleeper.end,
      complete: sleeper.end,
    });
    try {
      while (!sleeper.isOver) {
        const hadMore = this.#hasMore;
        const part = await (this.#needsSnapshot ? this.#snapshot() : this.#changes());
        const hasNews =
          'isSnapshot' in part || part.items.length + part.gone.length + part.touched.length > 0;
        if (sleeper.takeKeepAlive() || hasNews || this.#hasMore !== hadMore)
          yield { ...part, hasMore: this.#hasMore, now: Date.now() };
        if (!this.#needsSnapshot && this.#touched.size + this.#changed.size === 0) await sleeper.sleep();
      }
    } finally {
      sleeper.end();
      subscription.unsubscribe();
    }
  }

  /** Gives whether the page is to hear of it. A topic has an id, so a person gets those of their items alone, later. */
  #touch(event: JournalEvent): boolean {
    const { person } = this.#viewer;
    if (!this.#withTopics || (person && event.kind !== 'grant')) return false;
    if (this.#touched.size > MOST_TOUCHED) this.#needsSnapshot = true;
    if (!this.#needsSnapshot)
      for (const topic of person ? [topics.kind('grant')] : topicsOf(event)) this.#touched.add(topic);
    return true;
  }

  #noteChange(change: InboxChange): void {
    if (this.#changed.size > MOST_TOUCHED) this.#needsSnapshot = true;
    if (!this.#needsSnapshot) this.#changed.set(change.id, change);
  }

  async #snapshot() {
    this.#needsSnapshot = false;
    for (const collection of [this.#touched, this.#changed, this.#listed]) collection.clear();
    const items = await this.#viewer.inbox(this.#mostRows);
    const tasks = items.filter(({ kind }) => kind === 'task').length;
    this.#hasMore = Math.max(tasks, items.length - tasks) >= this.#mostRows;
    const rows: Row[] = [];
    for (const item of items) {
      const row = await this.#rowOf(item);
      if (row) rows.push(row);
    }
    for (const { id } of rows) this.#listed.add(id);
    return { isSnapshot: true as const, person: this.#viewer.person, items: rows, gone: [], touched: [] };
  }

  async #changes() {
    const [touched, changed] = [[...this.#touched], [...this.#changed.values()]];
    this.#touched.clear();
    this.#changed.clear();
    const rows: Row[] = [];
    const gone: string[] = [];
    for (const change of changed) {
      const { row, isVisible } = await this.#look(change);
      if (this.#withTopics && this.#viewer.person && (isVisible || this.#listed.has(change.id)))
        touched.push(topics.actor(change.kind, change.id));
      if (!row) {
        if (this.#listed.delete(change.id)) gone.push(change.id);
      } else if (this.#listed.has(row.id) || this.#listed.size < 2 * this.#mostRows) {
        this.#listed.add(row.id);
        rows.push(row);
      } else this.#hasMore = true;
    }
    // What had no room comes in once the list has drained.
    if (this.#hasMore && this.#listed.size < this.#mostRows / 2) this.#needsSnapshot = true;
    return { items: rows, gone, touched };
  }

  async #look({ kind, id, board }: InboxChange): Promise<{ row?: Row; isVisible: boolean }> {
    const item = await (kind === 'prompt' ? this.#viewer.inboxPrompt(id) : this.#viewer.inboxTask(board, id));
    const row = item && (await this.#rowOf(item));
    return {
      row,
      isVisible: row !== undefined || (kind === 'prompt' && (await this.#viewer.seesPrompt(id))),
    };
  }
}
