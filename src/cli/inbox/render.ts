import type { Prompt } from '../../index.js';
import { fit, flow, pad, widthOf, wrap } from '../text/columns.js';
import { summaryOf, timeLeft } from '../text/describe.js';
import type { Line, Tone } from '../text/line.js';
import { layOut, type Layout } from './layout.js';
import { positionOf, type Cursor, type InboxState } from './state.js';

const URGENT_MS = 30_000;
const TIME_COLUMNS = 'unknown'.length;

/** The whole screen, a line for each row. */
export function render(state: InboxState): Line[] {
  const { columns, rows } = state.size;
  const lines = state.cursor ? promptScreen(state, state.cursor) : emptyScreen(state);
  return fill(lines, rows).map((line) => fit(line, columns));
}

function promptScreen(state: InboxState, cursor: Cursor): Line[] {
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
  const text = state.prompts ? 'Nothing is waiting. The bell rings when an agent asks.' : '';
  return [
    ...fill([heading(state), [], [{ text, tone: 'dim' }]], state.size.rows - 2),
    [state.notice ?? ''],
    [{ text: 'q', tone: 'bold' }, ' quit'],
  ];
}

function heading(state: InboxState): Line {
  const count = state.prompts?.length ?? 0;
  const position = positionOf(state);
  const place = count > 1 && position !== -1 ? `${position + 1} of ` : '';
  return [{ text: 'Inbox', tone: 'bold' }, count > 0 ? `  ${place}${count} waiting` : ''];
}

function list(state: InboxState, { listRows }: Layout): Line[] {
  const { prompts = [], size } = state;
  const position = positionOf(state);
  const first = Math.max(0, Math.min(position - Math.floor(listRows / 2), prompts.length - listRows));
  const shown = prompts.slice(first, first + listRows);
  const sessionColumns = Math.min(
    Math.floor(size.columns / 5),
    Math.max(...shown.map(({ session }) => widthOf([session]))),
  );

  return shown.map((prompt, index) => {
    const tone = first + index === position ? 'bold' : undefined;
    return [
      { text: tone ? '❯ ' : '  ', tone },
      ...pad([urgency(prompt, state.now)], TIME_COLUMNS),
      ' ',
      ...pad([{ text: prompt.session, tone: 'cyan' }], sessionColumns),
      { text: `  ${rememberedSummaryOf(prompt)}`, tone },
    ];
  });
}

const summaries = new WeakMap<Prompt, string>();

/** Every tick draws the list, and an input can be megabytes. */
function rememberedSummaryOf(prompt: Prompt): string {
  const summary = summaries.get(prompt) ?? summaryOf(prompt);
  summaries.set(prompt, summary);
  return summary;
}

function urgency(prompt: Prompt, now: number): { text: string; tone: Tone } {
  if (prompt.state === 'unknown') return { text: 'unknown', tone: 'red' };
  return {
    text: timeLeft(prompt, now),
    tone: Date.parse(prompt.expiresAt) - now < URGENT_MS ? 'red' : 'yellow',
  };
}

function upperRule(state: InboxState, { prompt }: Cursor, { scroll }: Layout): Line {
  const { text, tone } = urgency(prompt, state.now);
  const standing: Line =
    positionOf(state) === -1
      ? [{ text: 'no longer waiting', tone: 'red' }]
      : [{ text: prompt.state === 'unknown' ? text : `${text} left`, tone }];
  const above: Line[] = scroll > 0 ? [[{ text: `▲ ${countLines(scroll)} above`, tone: 'inverse' }]] : [];
  return rule([...above, standing, [{ text: prompt.id, tone: 'dim' }]], state.size.columns);
}

function lowerRule({ size }: InboxState, { scroll, scrollMax }: Layout): Line {
  if (scroll === scrollMax) return rule([], size.columns);
  const below: Line = [{ text: `▼ ${countLines(scrollMax - scroll)} below`, tone: 'inverse' }];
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

function statusLine({ notice, size }: InboxState, { mode }: Cursor): Line {
  if (mode.name === 'browsing') return [notice ?? ''];
  if (mode.name === 'remembering')
    return [notice ?? { text: 'Approve, and stop asking about this tool for:', tone: 'bold' }];
  const label = { text: mode.verb === 'deny' ? 'Reason: ' : 'Reply: ', tone: 'bold' } as const;
  // The end of a long text is where the typing happens.
  const end = wrap([`${mode.text}▏`], size.columns - label.text.length).at(-1) ?? [];
  return [label, ...end];
}

function countLines(count: number): string {
  return count === 1 ? '1 line' : `${count} lines`;
}

function fill(lines: readonly Line[], rows: number): Line[] {
  return Array.from({ length: Math.max(0, rows) }, (_, row) => lines[row] ?? []);
}
