import type { Grant, InboxItem, Prompt } from '../../index.js';
import { coverageOf, prefixText, summaryOf, timeLeft } from '../../text/describe.js';
import { sourceOf } from '../../text/describe-task.js';
import { TASK_TONES, taskSummary } from '../board/wording.js';
import { table } from '../output/columns.js';
import { note, outputColumns, print, type Span } from '../output/print.js';
import { promptDetail } from './detail.js';
import { STATE_TONES } from './state-tones.js';

const isUndecided = ({ state }: Prompt) => state === 'queued' || state === 'pending';

export function printItems(items: readonly InboxItem[], whenEmpty = 'Nothing is waiting on a human.'): void {
  if (items.length === 0) return note(whenEmpty);
  const now = Date.now();
  const rows = items.map((item): Span[] =>
    item.kind === 'task'
      ? [
          item.id,
          { text: item.state, tone: TASK_TONES[item.state] },
          '-',
          `task ${sourceOf(item)}`,
          taskSummary(item),
        ]
      : [
          item.id,
          { text: item.state, tone: STATE_TONES[item.state] },
          isUndecided(item) ? timeLeft(item, now) : '-',
          item.session,
          summaryOf(item),
        ],
  );
  printTable(['ID', 'STATE', 'LEFT', 'SESSION', 'REQUEST'], rows);
}

export function printGrants(grants: readonly Grant[]): void {
  if (grants.length === 0) return note('There are no grants.');
  const rows = grants.map((grant): Span[] => [
    grant.id,
    grant.session ?? { text: '(every)', tone: 'yellow' },
    grant.by,
    coverageOf(grant),
  ]);
  printTable(['ID', 'SESSION', 'BY', 'COVERS'], rows);
}

export function printPrompt(prompt: Prompt): void {
  const { id, state, by, reason, answer, raisedAt } = prompt;
  const progress = isUndecided(prompt)
    ? `, ${timeLeft(prompt, Date.now())} left`
    : by
      ? `, decided by ${by}`
      : '';
  print([
    [
      `${id}  `,
      { text: state, tone: STATE_TONES[state] },
      state === 'queued' ? ` for the conch "${prompt.conch}"` : '',
      progress,
      { text: `  asked ${raisedAt}`, tone: 'dim' },
    ],
    ...promptDetail(prompt, outputColumns()),
    ...(prompt.offer && isUndecided(prompt)
      ? [[], [{ text: '--remember project would grant ', tone: 'dim' } as const, prefixText(prompt.offer)]]
      : []),
    ...(answer === undefined ? [] : [[`Answer: ${answer}`]]),
    ...(reason === undefined || state === 'unknown' ? [] : [[`Reason: ${reason}`]]),
  ]);
}

function printTable(headings: string[], rows: Span[][]): void {
  const { lines, isCut } = table(headings, rows, outputColumns());
  print(lines);
  if (isCut) note('Text that ends in … is cut. "handraise prompts ID" shows all of it.');
}
