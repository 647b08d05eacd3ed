import type { Grant, Prompt } from '../index.js';
import { note, outputColumns, print } from './output.js';
import { coverageOf, STATE_TONES, summaryOf, timeLeft } from './text/describe.js';
import { promptDetail } from './text/detail.js';
import type { Span } from './text/line.js';
import { table } from './text/table.js';

const isUndecided = ({ state }: Prompt) => state === 'queued' || state === 'pending';

export function printPrompts(prompts: readonly Prompt[], whenEmpty = 'Nothing is waiting on a human.'): void {
  if (prompts.length === 0) return note(whenEmpty);
  const now = Date.now();
  const rows = prompts.map((prompt) => [
    prompt.id,
    { text: prompt.state, tone: STATE_TONES[prompt.state] },
    isUndecided(prompt) ? timeLeft(prompt, now) : '-',
    prompt.session,
    summaryOf(prompt),
  ]);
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
  const standing = isUndecided(prompt)
    ? `, ${timeLeft(prompt, Date.now())} left`
    : by
      ? `, decided by ${by}`
      : '';
  print([
    [
      `${id}  `,
      { text: state, tone: STATE_TONES[state] },
      state === 'queued' ? ` for the conch "${prompt.conch}"` : '',
      standing,
      { text: `  asked ${raisedAt}`, tone: 'dim' },
    ],
    ...promptDetail(prompt, outputColumns()),
    ...(answer === undefined ? [] : [[`Answer: ${answer}`]]),
    ...(reason === undefined || state === 'unknown' ? [] : [[`Reason: ${reason}`]]),
  ]);
}

function printTable(headings: string[], rows: Span[][]): void {
  const { lines, isCut } = table(headings, rows, outputColumns());
  print(lines);
  if (isCut) note('Text that ends in … is cut. "handraise prompts ID" shows all of it.');
}
