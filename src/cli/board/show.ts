import type { Handraise, JobUsage, JournalEvent, Task } from '../../index.js';
import { formatDuration } from '../../internal.js';
import { eventName, timeSince } from '../../text/describe.js';
import { nextStepOf } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';
import { EXIT } from '../exit.js';
import { wrapWords } from '../output/columns.js';
import { outputColumns, print, printJson, type Line } from '../output/print.js';
import { requireTask, type BoardInvocation } from './lookup.js';
import { nextSteps } from './next-steps.js';
import { indented, quoted, section, taskDetail } from './task-detail.js';
import { labelOf, TASK_TONES } from './wording.js';

const HISTORY_ROWS = 20;

const dim = (text: string) => ({ text, tone: 'dim' }) as const;

export async function show(invocation: BoardInvocation, name: string): Promise<number> {
  const { hr, board, json } = invocation;
  const task = await requireTask(board, name);
  if (json) {
    printJson(task);
    return EXIT.done;
  }
  const { id, state, block, attempt, standing } = task;
  const width = outputColumns();
  const missedId = block?.missed?.id;
  const [missed, usage, history, parents] = await Promise.all([
    missedId ? hr.prompts.get(missedId) : undefined,
    attempt?.job ? board.jobUsage(attempt.job) : undefined,
    historyOf(hr, id),
    Promise.all(task.after.map((parent) => board.get(parent))),
  ]);
  const parentLines = parents.flatMap((parent) =>
    parent ? indented([`${labelOf(parent)}  `, stateSpan(parent)], width) : [],
  );
  // A block's reason is above, in full.
  const next = standing && nextStepOf(standing, Date.now());
  const why = standing && (standing.why === block?.reason ? next : `${standing.why} ${next}`);
  const steps = nextSteps(invocation, task, missed);

  print([
    [`${id}  `, stateSpan(task), dim(`  ${factsOf(task).join(', ')}`)],
    ...taskDetail(task, { missed, place: board.workspaceOf(task) }, width),
    ...section('After', parentLines, width),
    ...section('Attempts', attemptLines(task, usage, width), width),
    ...section(
      'Usage',
      task.usage ? indented([usageInWords(task.usage) ?? 'unknown: no attempt reported any'], width) : [],
      width,
    ),
    ...section('History', historyLines(id, history), width),
    ...(why || steps.length > 0 ? [[]] : []),
    ...(why ? wrapWords(why, width, TASK_TONES[state] === 'dim' ? 'bold' : TASK_TONES[state]) : []),
    // Never wrapped, or they could not be pasted.
    ...steps.map((line) => [`  ${line}`]),
  ]);
  return EXIT.done;
}

const stateSpan = ({ state }: Task) => ({ text: state, tone: TASK_TONES[state] });

function factsOf({ board, key, title, priority, assignee, workspace, check, review }: Task): string[] {
  return [
    `board ${board}`,
    key !== title && key && `key ${key}`,
    priority !== 0 && `priority ${priority}`,
    assignee && `for ${assignee}`,
    workspace?.type === 'scratch' && 'in a scratch folder',
    workspace?.type === 'folder' && `in ${workspace.path}`,
    workspace?.type === 'worktree' && `in a worktree of ${workspace.repository}`,
    check && `checked by ${check}`,
    review && 'always reviewed',
  ].filter((fact) => typeof fact === 'string');
}

function attemptLines(task: Task, usage: JobUsage | undefined, width: number) {
  const { attempt, attempts, summary, block } = task;
  const hasUsage = usageInWords(task.usage) !== undefined;
  const recordLines = ({
    usage: used,
    conversation,
  }: Pick<Task['attempts'][number], 'usage' | 'conversation'>) =>
    [
      hasUsage && (usageInWords(used) ?? 'usage unknown'),
      conversation && `conversation ${conversation.id} of ${conversation.agent}`,
    ].flatMap((fact) => (fact ? indented([dim(`   ${fact}`)], width) : []));
  const lines = attempts.flatMap((ended, index) => {
    const { number, outcome, worker, startedAt, endedAt, text } = ended;
    const took = timeSince(startedAt, Date.parse(endedAt));
    const isShownAbove = index === attempts.length - 1 && (text === summary || text === block?.reason);
    return [
      ...indented([`${number}  ${outcome}`, dim(`  ${worker}, ${took}, began ${startedAt}`)], width),
      ...recordLines(ended),
      ...(isShownAbove ? [] : quoted(text, width)),
    ];
  });
  if (!attempt) return lines;
  const { number, worker, startedAt } = attempt;
  const facts = [worker, `${timeSince(startedAt, Date.now())} so far`, ...(usage ? usageFacts(usage) : [])];
  return [
    ...lines,
    ...indented([`${number}  running`, dim(`  ${facts.join(', ')}`)], width),
    ...recordLines(attempt),
  ];
}

function usageFacts({ cpuPercent, cpuMs, memoryBytes, processes }: JobUsage): string[] {
  return [
    `CPU ${Math.round(cpuPercent)}% (${formatDuration(Math.round(cpuMs))} in all)`,
    `memory ${Math.round(memoryBytes / 1e6)} MB`,
    processes === 1 ? '1 process' : `${processes} processes`,
  ];
}

/** The events that changed the task's state, and what people did to it. */
async function historyOf(hr: Handraise, id: string): Promise<JournalEvent[]> {
  const events: JournalEvent[] = [];
  await hr.events({ live: false, kind: 'task', id }).forEach((entry) => {
    if (entry.from !== entry.to || (entry.by && !['heartbeat', 'record'].includes(entry.event)))
      events.push(entry);
  });
  return events;
}

function historyLines(id: string, events: readonly JournalEvent[]): Line[] {
  const earlier = events.length - HISTORY_ROWS;
  const lines = events.slice(-HISTORY_ROWS).map(({ at, event, from, to, by, receipt = 'recorded' }) => {
    const result = receipt === 'recorded' ? (from === to ? '' : `→ ${to}`) : receipt;
    const words = `${eventName(event).padEnd(14)} ${result.padEnd(11)} ${by ? `by ${by}` : ''}`;
    return [dim(`  ${at}  `), words.trimEnd()];
  });
  return earlier > 0 ? [[dim(`  ${earlier} earlier: handraise log --id ${id}`)], ...lines] : lines;
}
