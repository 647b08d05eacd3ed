import { filter, type Subscription } from 'rxjs';
import type { Task, TaskState } from '../../index.js';
import { isTaskSession } from '../../internal.js';
import { fit } from '../output/columns.js';
import { hasColours, paint, type Line } from '../output/print.js';
import { refreshOn } from '../output/refresh.js';
import { boardLines } from './list.js';
import type { BoardInvocation } from './lookup.js';
import { countsInWords } from './wording.js';

const TICK_MS = 1000;
const SHOWN_STATES: TaskState[] = ['running', 'review', 'blocked', 'scheduled'];
/** Each has a heading, a gap, and perhaps a line for what is left out. */
const GROUPS = { most: 5, frameRows: 3 };
const ERASE_BELOW = '\r\x1b[J';

/**
 * The board's live state, kept below the lines that have scrolled by. The cursor rests at its top,
 * so that erasing it needs no count of rows, which a resized window would spoil.
 */
export class Progress {
  readonly #refreshing: Subscription;
  readonly #redraw = () => this.#draw();
  readonly #board: string;
  #view: { tasks: Task[]; counts: Record<TaskState, number> } | undefined;
  #tick: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor({ hr, board }: BoardInvocation, onError: (error: unknown) => void) {
    this.#board = board.name;
    process.stdout.on('resize', this.#redraw);
    this.#refreshing = refreshOn(hr.events().pipe(filter(({ session = '' }) => isTaskSession(session))), {
      read: async () => ({ tasks: await board.list({ state: SHOWN_STATES }), counts: await board.counts() }),
      show: (view) => {
        this.#view = view;
        this.#draw();
      },
      // On a large and busy board, reading would leave no time for the dispatcher.
      pauseRatio: 4,
      onError,
    });
  }

  /** Prints a line that stays. */
  add(line: Line): void {
    this.#draw(`${paint(fit(line, columns()), hasColours(process.stdout))}\n`);
  }

  close(): void {
    this.#isClosed = true;
    this.#refreshing.unsubscribe();
    clearTimeout(this.#tick);
    process.stdout.off('resize', this.#redraw).write(ERASE_BELOW);
  }

  #draw(above = ''): void {
    if (this.#isClosed) return;
    const rows = this.#lines().map((line) => paint(fit(line, columns()), hasColours(process.stdout)));
    const back = rows.length > 0 ? `\x1b[${rows.length}A\r` : '';
    process.stdout.write(ERASE_BELOW + above + rows.map((row) => `\n${row}`).join('') + back);
    clearTimeout(this.#tick);
    // Only a running task shows a time that moves, so an idle board costs nothing.
    if (this.#view?.counts.running) this.#tick = setTimeout(this.#redraw, TICK_MS).unref();
  }

  #lines(): Line[] {
    if (!this.#view) return [];
    const { tasks, counts } = this.#view;
    const rows = Math.max(1, (process.stdout.rows || 24) - 4);
    const inRows = (rowsPerGroup: number) =>
      boardLines(tasks, Date.now(), { columns: columns(), rowsPerGroup });
    const all = inRows(rows);
    const lines =
      all.length <= rows ? all : inRows(Math.max(1, Math.floor(rows / GROUPS.most) - GROUPS.frameRows));
    return [
      ...(lines.length > 0 ? [...lines.slice(0, rows), []] : []),
      [
        { text: this.#board, tone: 'bold' },
        `  ${countsInWords(counts)}`,
        { text: '  Ctrl-C stops', tone: 'dim' },
      ],
    ];
  }
}

const columns = () => process.stdout.columns || 80;
