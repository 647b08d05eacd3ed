import type { Grant, Handraise, InboxItem, Prompt } from '../../index.js';
import { taskThatAsks, type Location } from '../../internal.js';
import { decisionText, tallyText } from '../../text/approvers.js';
import { coverageOf, excerpt, oneLine, prefixText, summaryOf, timeLeft } from '../../text/describe.js';
import { sourceOf } from '../../text/describe-task.js';
import { TASK_TONES, taskSummary } from '../board/wording.js';
import { pasteableLine } from '../invocation.js';
import { table } from '../output/columns.js';
import { note, outputColumns, print, type Line, type Span } from '../output/print.js';
import { promptDetail, type ShownPrompt } from './detail.js';
import { STATE_TONES } from './state-tones.js';

const isUndecided = ({ state }: Prompt) => state === 'queued' || state === 'pending';

const TASK_TITLE_CHARACTERS = 30;

export async function printItems(
  hr: Handraise,
  items: readonly InboxItem[],
  whenEmpty = 'Nothing is waiting on a human.',
): Promise<void> {
  if (items.length === 0) return note(whenEmpty);
  const askers = await workersOf(hr, items);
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
          { text: stateText(item), tone: item.notRun ? 'red' : STATE_TONES[item.state] },
          isUndecided(item) || item.notRun ? timeLeft(item, now) : '-',
          askers.get(item.session) ?? item.session,
          summaryOf(item),
        ],
  );
  printTable(['ID', 'STATE', 'LEFT', 'SESSION', 'REQUEST'], rows);
}

/** The sessions of workers, which are mere ids, each as the title of its task. */
async function workersOf(hr: Handraise, items: readonly InboxItem[]): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const session of new Set(items.flatMap((item) => (item.kind === 'task' ? [] : item.session)))) {
    const task = await taskThatAsks(hr, { session });
    if (task) names.set(session, `task ${excerpt(oneLine(task.title), TASK_TITLE_CHARACTERS)}`);
  }
  return names;
}

function stateText(prompt: Prompt): string {
  if (prompt.notRun) return 'approved, not run';
  const tally = isUndecided(prompt) && tallyText(prompt);
  return tally ? `${prompt.state} ${tally}` : prompt.state;
}

export function printGrants(grants: readonly Grant[]): void {
  if (grants.length === 0) return note('There are no grants.');
  const rows = grants.map((grant): Span[] => [
    grant.id,
    grant.session ?? {
      text: grant.tenant === undefined ? '(every)' : `(every of ${grant.tenant})`,
      tone: 'yellow',
    },
    grant.by,
    coverageOf(grant),
  ]);
  printTable(['ID', 'SESSION', 'BY', 'COVERS'], rows);
}

export function printPrompt(prompt: ShownPrompt, location: Location): void {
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
    ...resultLines(prompt),
    ...recordLines(prompt),
  ]);
  if (prompt.notRun)
    note(
      `The approval lapses in ${timeLeft(prompt, Date.now())}. To take it back: ${pasteableLine(location, 'deny', id)}`,
    );
  if (isUndecided(prompt) && prompt.decisions.some(({ edited }) => edited))
    note(`To approve this input: ${pasteableLine(location, 'approve', id, `--digest=${prompt.digest}`)}`);
}

/** A failure's message is its reason, which is shown already. */
function resultLines({ result }: Prompt): Line[] {
  const value = result?.status === 'succeeded' ? result.value : undefined;
  return value === undefined ? [] : [[`Result: ${excerpt(JSON.stringify(value), 2000)}`]];
}

function recordLines({ decisions }: Prompt): Line[] {
  const lines = decisions.map((one): Line => [{ text: `${one.at}  `, tone: 'dim' }, decisionText(one)]);
  return lines.length > 0 ? [[], ...lines] : [];
}

function printTable(headings: string[], rows: Span[][]): void {
  const { lines, isCut } = table(headings, rows, outputColumns());
  print(lines);
  if (isCut) note('Text that ends in … is cut. "handraise prompts ID" shows all of it.');
}
