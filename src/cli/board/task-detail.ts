import type { Prompt, Task, WorkspaceLocation } from '../../index.js';
import { outcomeOfWork } from '../../text/describe-task.js';
import { whenText } from '../../text/local-time.js';
import { withoutEscapes } from '../../text/program-output.js';
import { wrap, wrapWords } from '../output/columns.js';
import type { Line } from '../output/print.js';
import { promptDetail } from '../prompts/detail.js';

const INDENT = '  ';
const NOTE_VERBS = { comment: 'commented', unblock: 'unblocked it', feedback: 'requested changes' };

export function section(heading: string, lines: readonly Line[], width: number): Line[] {
  return lines.length > 0 ? [[], ...wrapWords(heading, width, 'bold'), ...lines] : [];
}

/** Each line is marked, so that none can pass for one of ours. */
export function quoted(text: string | undefined, width: number): Line[] {
  if (!text?.trim()) return [];
  const margin = { text: `${INDENT}│ `, tone: 'dim' } as const;
  return withoutEscapes(text)
    .trimEnd()
    .split('\n')
    .flatMap((line) => wrapWords(line, width - margin.text.length).map((row) => [margin, ...row]));
}

export const indented = (line: Line, width: number): Line[] => wrap([INDENT, ...line], width, INDENT.length);

/** Everything that a human decides on, with nothing left out. `missed` is the prompt that nobody answered. */
export function taskDetail(
  task: Task,
  { missed, place }: { missed?: Prompt; place?: WorkspaceLocation },
  width: number,
): Line[] {
  const { title, body, block, summary, comments } = task;
  const notes = comments.flatMap(({ kind, by, at, text }) => [
    ...indented([`${by} ${NOTE_VERBS[kind]}`, { text: `  ${at}`, tone: 'dim' }], width),
    ...quoted(text, width),
  ]);
  const call = missed ? promptDetail(missed, width - INDENT.length).map((line) => [INDENT, ...line]) : [];
  const where = [place?.folder, place?.branch && `on the branch ${place.branch}`, outcomeOfWork(task)].filter(
    (line) => line !== undefined,
  );
  return [
    ...wrapWords(title, width, 'bold'),
    ...quoted(body, width),
    ...section(blockHeading(task), missed && !block?.by ? [] : quoted(block?.reason, width), width),
    ...section('Blocked, because nobody answered this in time', call, width),
    ...section('Summary', quoted(summary, width), width),
    ...section(
      'Its work',
      where.flatMap((line) => indented([line], width)),
      width,
    ),
    ...section('Comments', notes, width),
  ];
}

function blockHeading({ block, pause }: Task): string {
  if (block?.kind === 'breaker') return 'Blocked by the breaker';
  if (block?.kind === 'paused')
    return `Paused by a usage limit${pause?.until ? `, until ${whenText(pause.until, Date.now())}` : ''}`;
  if (block?.kind === 'escalated') return 'Blocked by the breaker, with no tries left';
  return block?.by ? `Blocked by ${block.by}` : 'Blocked';
}
