import { diffDetail } from '../board/diff-detail.js';
import { quoted, section, taskDetail } from '../board/task-detail.js';
import { flow } from '../output/columns.js';
import type { Line } from '../output/print.js';
import { promptDetail } from '../prompts/detail.js';
import { bindingsOf, wantsText } from './bindings.js';
import { choicesOf, isArmed, type Cursor, type InboxState, type Item, type TaskItem } from './state.js';

const COLUMNS_MIN = 24;
/** The heading, the rules above and below the detail, and the status line. */
const FRAME_ROWS = 4;
const DETAIL_ROWS_MIN = 2;

/** How the screen is shared out. Drawing and the keys both go by it, so they agree on what is in sight. */
export interface Layout {
  listRows: number;
  detail: readonly Line[];
  detailRows: number;
  /** The first row of the detail that is in sight. */
  scroll: number;
  scrollMax: number;
  legend: Line[];
}

/** Gives nothing if the screen is too small to show a prompt. */
export function layOut(state: InboxState, cursor: Cursor): Layout | undefined {
  const { columns, rows } = state.size;
  if (columns < COLUMNS_MIN) return undefined;
  const legend = flow(legendOf(state, cursor), columns, '  ');
  const spare = rows - FRAME_ROWS - legend.length;
  if (spare < DETAIL_ROWS_MIN) return undefined;

  const listRows = Math.min(state.items?.length ?? 0, Math.floor(spare / 3));
  const detailRows = spare - listRows;
  const detail = detailOf(cursor.item, columns);
  const scrollMax = Math.max(0, detail.length - detailRows);
  return { listRows, detail, detailRows, scroll: Math.min(cursor.scroll, scrollMax), scrollMax, legend };
}

const details = new WeakMap<Item, { columns: number; lines: Line[] }>();

/** Cached, because an input can be megabytes. */
function detailOf(item: Item, columns: number): Line[] {
  const known = details.get(item);
  if (known?.columns === columns) return known.lines;
  const lines =
    item.kind === 'task'
      ? [...taskDetail(item, item, columns), ...diffOf(item, columns)]
      : promptDetail(item, columns);
  details.set(item, { columns, lines });
  return lines;
}

function diffOf({ diff }: TaskItem, columns: number): Line[] {
  if (diff instanceof Error)
    return section('Its changes could not be read', quoted(diff.message, columns), columns);
  return diff ? diffDetail(diff, columns) : [];
}

function legendOf(state: InboxState, cursor: Cursor): Line[] {
  const hint = (key: string, label: string, isLive = true): Line => [
    { text: key, tone: isLive ? 'bold' : 'dim' },
    { text: ` ${label}`, tone: isLive ? undefined : 'dim' },
  ];
  const { mode, item } = cursor;
  if (mode.name === 'typing')
    return [
      hint('enter', mode.verb === 'requestChanges' ? 'request changes' : mode.verb, isArmed(state)),
      hint('esc', 'back'),
    ];

  const bindings = bindingsOf(cursor);
  const answers = bindings.flatMap(({ key, label }) => (label ? [hint(key, label, isArmed(state))] : []));
  if (mode.name === 'remembering') return [...answers, hint('esc', 'back')];
  const picks =
    answers.length < bindings.length ? [hint(`1-${choicesOf(item).length}`, 'pick', isArmed(state))] : [];
  const typed = wantsText(item)
    ? [hint('type', item.kind === 'question' && item.choices ? 'a number' : 'a reply', isArmed(state))]
    : [];
  return [...typed, ...picks, ...answers, hint('↑↓', 'move'), hint('q', 'quit')];
}
