import type { Prompt } from '../../index.js';
import { tallyText } from '../../text/approvers.js';
import { oneLine, summaryOf, timeLeft } from '../../text/describe.js';
import { sourceOf } from '../../text/describe-task.js';
import { countedInDigits } from '../../text/counts.js';
import { TASK_TONES, taskSummary } from '../board/wording.js';
import { fit, flow, pad, widthOf, wrap } from '../output/columns.js';
import type { Line, Tone } from '../output/print.js';
import { bindingsOf, wantsText } from './bindings.js';
import { layOut, type Layout } from './layout.js';
import { positionOf, type Cursor, type InboxState, type Item } from './state.js';

const URGENT_MS = 30_000;
const TIME_COLUMNS = 'unknown'.length;
const TYPING_LABELS = {
  approve: 'Approve, because: ',
  deny: 'Reason: ',
  reply: 'Reply: ',
  requestChanges: 'Changes: ',
  unblock: 'Note: ',
};

/** The whole screen, a line for each row. */
export function render(state: InboxState): Line[] {
  const { columns, rows } = state.size;
  const lines = state.cursor ? itemScreen(state, state.cursor) : emptyScreen(state);
  return fill(lines, rows).map((line) => fit(line, columns));
}

function itemScreen(state: InboxState, cursor: Cursor): Line[] {
  const layout = layOut(state, cursor);
  if (!layout) {
    const words = 'This window is too small to show a prompt. Enlarge it, or quit with q.'.split(' ');
    return flow(
      words.map((word) => [word]),
      state.size.columns,
      ' ',
    );
  }
  const { detail, scroll, detailRows, legend } = layout;
  return [
    heading(state),
    ...list(state, layout),
    upperRule(state, cursor, layout),
    ...fill(detail.slice(scroll, scroll + detailRows), detailRows),
    lowerRule(state, layout),
    statusLine(state, cursor),
    ...legend,
  ];
}

function emptyScreen(state: InboxState): Line[] {
  const text = state.items ? 'Nothing is waiting. The bell rings when an agent asks.' : '';
  return [
    ...fill([heading(state), [], [{ text, tone: 'dim' }]], state.size.rows - 2),
    [state.notice ?? ''],
    [{ text: 'q', tone: 'bold' }, ' quit'],
  ];
}

function heading(state: InboxState): Line {
  const count = state.items?.length ?? 0;
  const position = positionOf(state);
  const place = count > 1 && position !== -1 ? `${position + 1} of ` : '';
  return [{ text: 'Inbox', tone: 'bold' }, count > 0 ? `  ${place}${count} waiting` : ''];
}

function list(state: InboxState, { listRows }: Layout): Line[] {
  const { items = [], size } = state;
  const position = positionOf(state);
  const first = Math.max(0, Math.min(position - Math.floor(listRows / 2), items.length - listRows));
  const shown = items.slice(first, first + listRows);
  const sessionColumns = Math.min(
    Math.floor(size.columns / 5),
    Math.max(...shown.map((item) => widthOf([askerOf(item)]))),
  );

  return shown.map((item, index) => {
    const tone = first + index === position ? 'bold' : undefined;
    return [
      { text: tone ? '❯ ' : '  ', tone },
      ...pad([urgency(item, state.now)], TIME_COLUMNS),
      ' ',
      ...pad([{ text: askerOf(item), tone: 'cyan' }], sessionColumns),
      { text: `  ${cachedSummaryOf(item)}`, tone },
    ];
  });
}

const askerOf = (item: Item) =>
  item.kind === 'task' ? sourceOf(item) : oneLine(item.forTask?.title ?? '') || item.session;

const summaries = new WeakMap<Item, string>();

/** Every tick draws the list, and an input can be megabytes. */
function cachedSummaryOf(item: Item): string {
  const summary = summaries.get(item) ?? (item.kind === 'task' ? taskSummary(item) : promptSummary(item));
  summaries.set(item, summary);
  return summary;
}

function promptSummary(prompt: Prompt): string {
  const tally = tallyText(prompt);
  return tally ? `[${tally}] ${summaryOf(prompt)}` : summaryOf(prompt);
}

function urgency(item: Item, now: number): { text: string; tone: Tone } {
  if (item.kind === 'task') return { text: item.state, tone: TASK_TONES[item.state] };
  if (item.state === 'unknown') return { text: 'unknown', tone: 'red' };
  if (item.notRun) return { text: 'not run', tone: 'red' };
  return {
    text: timeLeft(item, now),
    tone: Date.parse(item.expiresAt) - now < URGENT_MS ? 'red' : 'yellow',
  };
}

function upperRule(state: InboxState, { item }: Cursor, { scroll }: Layout): Line {
  const { text, tone } = urgency(item, state.now);
  const status: Line =
    positionOf(state) === -1
      ? [{ text: 'no longer waiting', tone: 'red' }]
      : [{ text: item.state === 'pending' ? `${text} left` : text, tone }];
  const above: Line[] =
    scroll > 0 ? [[{ text: `▲ ${countedInDigits(scroll, 'line')} above`, tone: 'inverse' }]] : [];
  return rule([...above, status, [{ text: item.id, tone: 'dim' }]], state.size.columns);
}

function lowerRule({ size }: InboxState, { scroll, scrollMax }: Layout): Line {
  if (scroll === scrollMax) return rule([], size.columns);
  const below: Line = [{ text: `▼ ${countedInDigits(scrollMax - scroll, 'line')} below`, tone: 'inverse' }];
  return rule([below, ['space: more'], ['G: end']], size.columns);
}

/** The labels come in order of weight, and those that do not fit are left off. */
function rule(labels: readonly Line[], columns: number): Line {
  let line: Line = [];
  for (const label of labels) {
    const longer: Line = [...line, { text: '─ ', tone: 'dim' }, ...label, ' '];
    if (line.length === 0 || widthOf(longer) <= columns) line = longer;
  }
  return [...line, { text: '─'.repeat(Math.max(0, columns - widthOf(line))), tone: 'dim' }];
}

function statusLine({ notice, size, keystrokes }: InboxState, cursor: Cursor): Line {
  const { mode, item } = cursor;
  const binding = bindingsOf(cursor).find(({ key }) => key === keystrokes.waiting?.key);
  if (binding) {
    const what = binding.label ?? `pick ${binding.key}`;
    const hint = `${wantsText(item) ? 'type on to reply' : 'enter: now'}, esc: call it off`;
    return [
      { text: `${what}…`, tone: 'bold' },
      { text: `  ${hint}`, tone: 'dim' },
    ];
  }
  if (mode.name === 'browsing') return [notice ?? ''];
  if (mode.name === 'remembering')
    return [notice ?? { text: 'Approve, and stop asking about this tool for:', tone: 'bold' }];
  const label = { text: TYPING_LABELS[mode.verb], tone: 'bold' } as const;
  // The end of a long text is where the typing happens.
  const end = wrap([`${mode.text}▏`], size.columns - label.text.length).at(-1) ?? [];
  return [label, ...end];
}

function fill(lines: readonly Line[], rows: number): Line[] {
  return Array.from({ length: Math.max(0, rows) }, (_, row) => lines[row] ?? []);
}
