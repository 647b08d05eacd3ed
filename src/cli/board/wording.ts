import type { Task, TaskState } from '../../index.js';
import { excerpt, oneLine, timeSince } from '../../text/describe.js';
import { gistOf, gistOfSummary, gistOfTask, nameOf, outcomeOfWork } from '../../text/describe-task.js';
import { usageInWords } from '../../text/describe-usage.js';
import { whenText } from '../../text/local-time.js';
import type { Tone } from '../output/print.js';

/** In the order in which a human wants to hear of them. */
export const BOARD_ORDER = [
  'blocked',
  'review',
  'running',
  'ready',
  'todo',
  'scheduled',
  'done',
  'cancelled',
  'archived',
] as const satisfies TaskState[];

export const TASK_TONES: Record<TaskState, Tone> = {
  blocked: 'red',
  review: 'yellow',
  running: 'cyan',
  ready: 'bold',
  todo: 'dim',
  scheduled: 'dim',
  done: 'green',
  cancelled: 'dim',
  archived: 'dim',
};

export const labelOf = (task: Task): string => `${nameOf(task)} (${excerpt(oneLine(task.title), 60)})`;

export function countsInWords(counts: Record<TaskState, number>): string {
  const parts = BOARD_ORDER.filter((state) => counts[state] > 0).map((state) => `${counts[state]} ${state}`);
  return parts.join(', ') || 'no tasks';
}

/** What a list says of a task besides its title. */
export function remarkOn(task: Task, now: number): string {
  const { state, attempt, summary, standing, assignee, pause } = task;
  const used = usageInWords(task.usage);
  const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(' · ');
  if (attempt) {
    const progress = `${attempt.worker}, attempt ${attempt.number}, ${timeSince(attempt.startedAt, now)}`;
    if (attempt.prompts.length > 0) return joined(`asks ${attempt.prompts.join(', ')}, ${progress}`, used);
    return attempt.overdue ? joined(`${progress}, overdue`, used) : joined(progress, standing?.why, used);
  }
  if (!standing || state === 'review')
    return joined(outcomeOfWork(task), used, summary && gistOfSummary(summary));
  if (state === 'ready' && !pause) return joined(assignee && `for ${assignee}`, used);
  const why = gistOf(standing.why);
  return joined(standing.until ? `until ${whenText(standing.until, now)}  ${why}` : why, used);
}

/** One line on a task that waits on a human. */
export function taskSummary(task: Task): string {
  return [oneLine(task.title), gistOfTask(task)].filter(Boolean).join(' · ');
}
