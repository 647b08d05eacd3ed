import type { Task, TaskState } from '../../index.js';
import { oneLine } from '../../text/describe.js';
import { nameOf, waitsOnHuman } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';
import { EXIT } from '../exit.js';
import { fit, pad, widthOf } from '../output/columns.js';
import { note, outputColumns, print, printJson, type Line, type Tone } from '../output/print.js';
import { requireTask, type BoardInvocation } from './lookup.js';
import { BOARD_ORDER, countsInWords, remarkOn, TASK_TONES } from './wording.js';

export interface ListOptions {
  all?: boolean;
  state?: TaskState[];
  after?: string;
  limit?: number;
}

export async function list({ board, json }: BoardInvocation, options: ListOptions): Promise<number> {
  const { all, state = all ? BOARD_ORDER : undefined, limit } = options;
  const after = options.after && (await requireTask(board, options.after)).id;
  const tasks = await board.list({ state, after, limit });
  if (json) printJson(tasks);
  else if (tasks.length > 0) {
    // The sum reads the whole board again, which one of plain commands is spared.
    const used = tasks.some(({ usage }) => usageInWords(usage)) && usageInWords(await board.usage());
    print([
      ...boardLines(tasks, Date.now(), { columns: outputColumns() }),
      ...(used ? [[], [`The board has used ${used}.`]] : []),
    ]);
  } else if (options.state || after) note(`The board "${board.name}" has no such tasks.`);
  else note(`The board "${board.name}" is empty. "handraise task add TITLE" adds a task.`);
  return EXIT.done;
}

export async function count({ board, json }: BoardInvocation): Promise<number> {
  const counts = await board.counts();
  if (json) printJson(counts);
  else print([[countsInWords(counts)]]);
  return EXIT.done;
}

const NAME_COLUMNS_MAX = 24;
const NEEDS_HUMAN = 'Waits on a human';
const COOLING = 'Cooling down';
const PAUSED = 'Paused by a usage limit';

const headingOf = (state: string) => state.charAt(0).toUpperCase() + state.slice(1);

const GROUPS: { heading: string; tone: Tone }[] = [
  { heading: NEEDS_HUMAN, tone: 'yellow' },
  { heading: headingOf('running'), tone: TASK_TONES.running },
  { heading: PAUSED, tone: 'yellow' },
  { heading: COOLING, tone: TASK_TONES.blocked },
  ...BOARD_ORDER.slice(BOARD_ORDER.indexOf('ready')).map((state) => ({
    heading: headingOf(state),
    tone: TASK_TONES[state],
  })),
];

function groupOf(task: Task): string {
  if (waitsOnHuman(task)) return NEEDS_HUMAN;
  if (task.pause) return PAUSED;
  return task.block ? COOLING : headingOf(task.state);
}

interface Space {
  columns: number;
  rowsPerGroup?: number;
}

/** Tasks by state, with what waits on a human first. */
export function boardLines(tasks: readonly Task[], now: number, space: Space): Line[] {
  const { columns, rowsPerGroup = Infinity } = space;
  const widest = (textOf: (task: Task) => string, most: number) =>
    Math.min(
      most,
      tasks.reduce((width, task) => Math.max(width, widthOf([textOf(task)])), 0),
    );
  const nameColumns = widest(nameOf, NAME_COLUMNS_MAX);
  const titleColumns = widest(({ title }) => oneLine(title), Math.min(48, Math.floor(columns * 0.3)));
  const cell = (text: string, width: number, mayCut: boolean): Line =>
    mayCut || widthOf([text]) <= width ? pad([text], width) : [text];

  const row = (task: Task): Line => {
    const [title, remark] = [oneLine(task.title), remarkOn(task, now)];
    const state = waitsOnHuman(task) ? [{ text: `  ${task.state}`, tone: TASK_TONES[task.state] }] : [];
    // A name is never cut, since it is there to be typed.
    const line: Line = [
      '  ',
      ...cell(nameOf(task), nameColumns, false),
      '  ',
      ...(remark || state.length > 0 ? cell(title, titleColumns, columns < Infinity) : [title]),
      ...state,
      { text: remark && `  ${remark}`, tone: 'dim' },
    ];
    return columns < Infinity ? fit(line, columns) : line;
  };

  return GROUPS.flatMap(({ heading, tone }): Line[] => {
    const members = tasks.filter((task) => groupOf(task) === heading);
    if (members.length === 0) return [];
    // As they will be claimed.
    if (heading === headingOf('ready')) members.sort((one, other) => other.priority - one.priority);
    const hidden = members.length - rowsPerGroup;
    return [
      [],
      [
        { text: heading, tone },
        { text: ` (${members.length})`, tone: 'dim' },
      ],
      ...members.slice(0, rowsPerGroup).map(row),
      ...(hidden > 0 ? [[{ text: `  and ${hidden} more`, tone: 'dim' } as const]] : []),
    ];
  }).slice(1);
}
