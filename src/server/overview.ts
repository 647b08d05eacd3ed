import { rowOf, type InboxRow, type Update } from '../dashboard/view/inbox-item.js';
import { topicsOf } from '../dashboard/view/topics.js';
import type { JournalEvent } from '../index.js';
import { Handraise, type InboxChange } from '../internal.js';
import { StreamSleeper } from './event-stream.js';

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
  /** The items that have entered, left or changed since the last update, by id. */
  readonly #changed = new Map<string, InboxChange>();
  #hasMore = false;
  #needsSnapshot = true;

  constructor(hr: Handraise, mostRows = MOST_ROWS) {
    this.#hr = hr;
    this.#mostRows = mostRows;
  }

  async *updates(disconnected: AbortSignal): AsyncGenerator<Update, void> {
    // From before the snapshot, so that no change falls between the two.
    const after = await this.#hr.lastSeq();
    const sleeper = new StreamSleeper(disconnected);
    const touch = (event: JournalEvent) => {
      this.#touch(event);
      sleeper.wake();
    };
    const subscription = Handraise.inboxChangesOf(this.#hr, after, touch).subscribe({
      next: (change) => this.#noteChange(change),
      error: sleeper.end,
      complete: sleeper.end,
    });
    try {
      while (!sleeper.isOver) {
        const part = await (this.#needsSnapshot ? this.#snapshot() : this.#changes());
        yield { ...part, hasMore: this.#hasMore, now: Date.now() };
        if (!this.#needsSnapshot && this.#touched.size === 0) await sleeper.sleep();
      }
    } finally {
      sleeper.end();
      subscription.unsubscribe();
    }
  }

  #touch(event: JournalEvent): void {
    if (this.#touched.size > MOST_TOUCHED) this.#needsSnapshot = true;
    if (!this.#needsSnapshot) for (const topic of topicsOf(event)) this.#touched.add(topic);
  }

  #noteChange(change: InboxChange): void {
    if (!this.#needsSnapshot) this.#changed.set(change.id, change);
  }

  async #snapshot() {
    this.#needsSnapshot = false;
    for (const collection of [this.#touched, this.#changed, this.#listed]) collection.clear();
    const items = await this.#hr.inbox({ limit: this.#mostRows });
    const tasks = items.filter(({ kind }) => kind === 'task').length;
    this.#hasMore = Math.max(tasks, items.length - tasks) >= this.#mostRows;
    const rows = items.flatMap((item) => rowOf(item) ?? []);
    for (const { id } of rows) this.#listed.add(id);
    return { isSnapshot: true as const, rows, gone: [], touched: [] };
  }

  async #changes() {
    const [touched, changed] = [[...this.#touched], [...this.#changed.values()]];
    this.#touched.clear();
    this.#changed.clear();
    const rows: InboxRow[] = [];
    const gone: string[] = [];
    for (const change of changed) {
      const row = await this.#rowNow(change);
      if (!row) {
        if (this.#listed.delete(change.id)) gone.push(change.id);
      } else if (this.#listed.has(row.id) || this.#listed.size < 2 * this.#mostRows) {
        this.#listed.add(row.id);
        rows.push(row);
      } else this.#hasMore = true;
    }
    // What had no room comes in once the list has drained.
    if (this.#hasMore && this.#listed.size < this.#mostRows / 2) this.#needsSnapshot = true;
    return { rows, gone, touched };
  }

  async #rowNow({ kind, id, board }: InboxChange): Promise<InboxRow | undefined> {
    if (kind === 'prompt') {
      const prompt = await this.#hr.prompts.get(id);
      return prompt && rowOf(prompt);
    }
    const task = await this.#hr.board(board).get(id);
    return task && rowOf({ kind: 'task', ...task });
  }
}
