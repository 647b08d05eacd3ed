import type { Handraise, JournalEvent } from '../../index.js';
import { StreamPace } from '../server/stream-pace.js';
import { mayStirInbox, rowOf, type InboxRow } from './inbox-item.js';
import { topicsOf } from './topics.js';

export interface Update {
  /** The rows replace the whole list, and anything else may have changed too. */
  isSnapshot?: true;
  /** New or changed, oldest first. */
  rows: InboxRow[];
  gone: string[];
  touched: string[];
  /** More waits than the list has room for. */
  hasMore: boolean;
  /** The server's clock, by which prompts expire. */
  now: number;
}

/** Of prompts, and of tasks. */
const MOST_ROWS = 2000;
/** Past this many changes a snapshot is cheaper, and so a slow reader's backlog has a bound. */
const MOST_TOUCHED = 2000;

/** One page's view of the store: a snapshot, and then what changed while the last update was being sent. */
export class Overview {
  readonly #hr: Handraise;
  readonly #mostRows: number;
  readonly #listed = new Set<string>();
  readonly #touched = new Set<string>();
  /** The latest event of each actor that may have entered, left or changed in the inbox. */
  readonly #stirred = new Map<string, JournalEvent>();
  #hasMore = false;
  #needsSnapshot = true;

  constructor(hr: Handraise, mostRows = MOST_ROWS) {
    this.#hr = hr;
    this.#mostRows = mostRows;
  }

  async *updates(left: AbortSignal): AsyncGenerator<Update, void> {
    // From before the snapshot, so that no change falls between the two.
    const after = await this.#hr.lastSeq();
    const pace = new StreamPace(left);
    const events = this.#hr.events({ after }).subscribe({
      next: (event) => {
        this.#note(event);
        pace.wake();
      },
      error: pace.end,
      complete: pace.end,
    });
    try {
      while (!pace.isOver) {
        const part = await (this.#needsSnapshot ? this.#snapshot() : this.#changes());
        yield { ...part, hasMore: this.#hasMore, now: Date.now() };
        if (!this.#needsSnapshot && this.#touched.size === 0) await pace.sleep();
      }
    } finally {
      pace.end();
      events.unsubscribe();
    }
  }

  #note(event: JournalEvent): void {
    if (this.#touched.size > MOST_TOUCHED) this.#needsSnapshot = true;
    if (this.#needsSnapshot) return;
    for (const topic of topicsOf(event)) this.#touched.add(topic);
    if (mayStirInbox(event)) this.#stirred.set(event.id, event);
  }

  async #snapshot() {
    this.#needsSnapshot = false;
    for (const collection of [this.#touched, this.#stirred, this.#listed]) collection.clear();
    const items = await this.#hr.inbox({ limit: this.#mostRows });
    const tasks = items.filter(({ kind }) => kind === 'task').length;
    this.#hasMore = Math.max(tasks, items.length - tasks) >= this.#mostRows;
    const rows = items.flatMap((item) => rowOf(item) ?? []);
    for (const { id } of rows) this.#listed.add(id);
    return { isSnapshot: true as const, rows, gone: [], touched: [] };
  }

  async #changes() {
    const [touched, stirred] = [[...this.#touched], [...this.#stirred.values()]];
    this.#touched.clear();
    this.#stirred.clear();
    const rows: InboxRow[] = [];
    const gone: string[] = [];
    for (const event of stirred) {
      const row = await this.#rowNow(event);
      if (!row) {
        if (this.#listed.delete(event.id)) gone.push(event.id);
      } else if (this.#listed.has(row.id) || this.#listed.size < 2 * this.#mostRows) {
        this.#listed.add(row.id);
        rows.push(row);
      } else this.#hasMore = true;
    }
    // What had no room comes in once the list has drained.
    if (this.#hasMore && this.#listed.size < this.#mostRows / 2) this.#needsSnapshot = true;
    return { rows, gone, touched };
  }

  async #rowNow({ kind, id, board }: JournalEvent): Promise<InboxRow | undefined> {
    if (kind === 'prompt') {
      const prompt = await this.#hr.prompts.get(id);
      return prompt && rowOf(prompt);
    }
    const task = await this.#hr.board(board).get(id);
    return task && rowOf({ kind: 'task', ...task });
  }
}
