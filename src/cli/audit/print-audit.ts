import { once } from 'node:events';
import type { AuditEntry, Prompt } from '../../index.js';
import { visibleJson } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { storyOf } from '../../text/story.js';
import { table, widthOf, wrap, wrapWords } from '../output/columns.js';
import {
  note,
  outputColumns,
  print,
  stdoutClosed,
  textOf,
  type Line,
  type Span,
  type Tone,
} from '../output/print.js';
import { STATE_TONES } from '../prompts/state-tones.js';
import { csvHeader, csvRow } from './csv.js';

type Entries = AsyncIterable<AuditEntry>;

/** Columns are as wide as their widest cell, so a long record comes as several tables. */
const ROWS_PER_TABLE = 5000;
/** With less room than this beside the other columns, what happened goes below them. */
const LEAST_STORY_COLUMNS = 36;

const TONES: Partial<Record<AuditEntry['type'], Tone>> = {
  approve: 'green',
  deny: 'red',
  fail: 'red',
  unknown: 'red',
  refuse: 'yellow',
  escalate: 'yellow',
};

export async function printAsCsv(entries: Entries): Promise<void> {
  // The header waits for the first read, so that a refused filter leaves no file that looks like an empty record.
  let header = csvHeader();
  for await (const entry of entries) {
    if (!(await write(header + csvRow(entry)))) return;
    header = '';
  }
  await write(header);
}

/** One array, with an entry on each line. */
export async function printAsJson(entries: Entries): Promise<void> {
  let isFirst = true;
  for await (const entry of entries) {
    if (!(await write(`${isFirst ? '[' : ','}\n${visibleJson(JSON.stringify(entry))}`))) return;
    isFirst = false;
  }
  await write(isFirst ? '[]\n' : '\n]\n');
}

/** With `prompt`, its name stands once, above the table. */
export async function printAsTable(entries: Entries, prompt: Prompt | undefined): Promise<void> {
  const headings = ['TIME (UTC)', ...(prompt ? [] : ['PROMPT', 'SESSION', 'TOOL']), 'BY', 'WHAT'];
  const rows: Span[][] = [];
  let isEmpty = true;
  for await (const entry of entries) {
    if (stdoutClosed.aborted) return;
    if (isEmpty && prompt) print([...headingOf(prompt), []]);
    isEmpty = false;
    if (rows.length === ROWS_PER_TABLE) print([...layOut(headings, rows.splice(0)), []]);
    const { at, id, session, tool = '-', by = '-' } = entry;
    rows.push([
      at.slice(0, 19).replace('T', ' '),
      ...(prompt ? [] : [id, session, tool]),
      by,
      { text: storyOf(entry), tone: TONES[entry.type] },
    ]);
  }
  if (isEmpty) note('Nothing on the record matches.');
  else print(layOut(headings, rows));
}

function headingOf({ id, state, session, tool, title }: Prompt): Line[] {
  const what = tool === undefined || tool === title ? title : `${tool}: ${title}`;
  return wrap(
    [`${id}  `, { text: state, tone: STATE_TONES[state] }, `  ${session}  ${excerpt(what, 200)}`],
    outputColumns(),
  );
}

/** The last column wraps, since a reason that is cut would leave part of the story out. */
function layOut(headings: string[], rows: Span[][]): Line[] {
  const width = outputColumns();
  const { lines } = table(headings, rows, Infinity);
  if (width === Infinity) return lines;
  const isCramped = width - widthOf(lines[0]?.slice(0, -1) ?? []) < LEAST_STORY_COLUMNS;
  return lines.flatMap((line) => {
    const [start, story = ''] = [line.slice(0, -1), line.at(-1)];
    const tone = typeof story === 'string' ? undefined : story.tone;
    const isBelow = isCramped || width - widthOf(start) < LEAST_STORY_COLUMNS / 2;
    const margin = ' '.repeat(isBelow ? 4 : widthOf(start));
    const storyRows = wrapWords(textOf(story), width - margin.length, tone);
    return [
      ...(isBelow ? wrap(start, width) : []),
      ...storyRows.map((row, index) => [...(index === 0 && !isBelow ? start : [margin]), ...row]),
    ];
  });
}

/** Waits for a slow reader. Gives whether anybody still reads. */
async function write(text: string): Promise<boolean> {
  if (!stdoutClosed.aborted && !process.stdout.write(text))
    await once(process.stdout, 'drain', { signal: stdoutClosed }).catch(() => {});
  return !stdoutClosed.aborted;
}
