import type { Task } from '../index.js';
import { countedInDigits } from './counts.js';
import { excerpt, oneLine } from './describe.js';
import { whenText } from './local-time.js';
import { lastWordsOf, withoutEscapes } from './program-output.js';

/** Changes whenever what the task wants of a human does. */
export function questionOf({ id, state, block, attempts }: Task): string {
  return JSON.stringify([id, state, block, attempts.at(-1)?.number]);
}

/** A plan's task that has no key of its own is keyed by its title, which is no handy name. */
export const nameOf = ({ id, key, title }: Task): string => (key === undefined || key === title ? id : key);

/** What came of loading a plan. `known` counts its tasks that the board had before. */
export function loadedText({ added, known }: { added: number; known: number }): string {
  const others = known > 0 ? ` The board had ${countedInDigits(known, 'task')} of this plan already.` : '';
  return `Added ${countedInDigits(added, 'task')}.${others}`;
}

export function waitsOnHuman({ state, block, attempt }: Task): boolean {
  return state === 'review' || (block ? block.kind !== 'breaker' : Boolean(attempt?.prompts.length));
}

/** Names a task where those of several boards stand together. */
export function sourceOf(task: Task): string {
  return task.board === 'default' ? nameOf(task) : `${task.board}/${nameOf(task)}`;
}

export function gistOf(text: string): string {
  return excerpt(oneLine(withoutEscapes(text)), 200);
}

/** A longer summary is more often a worker's output than its report. */
const MOST_WRITTEN_LINES = 40;

/** How a written summary starts, or the last line of one that is a worker's output. */
export function gistOfSummary(summary: string): string {
  const lines = withoutEscapes(summary).trimEnd().split('\n');
  const isOutput = lastWordsOf(summary) !== undefined || lines.length > MOST_WRITTEN_LINES;
  return gistOf(isOutput ? (lines.at(-1) ?? '') : summary);
}

/** For a row of the inbox, which has room for a worker's errors or for the sentence before them, and not both. */
export function gistOfTask(task: Task): string {
  const cause = causeOfBlock(task);
  return gistOfSummary(cause?.output ?? cause?.reason ?? task.summary ?? '');
}

/** Why it is blocked, apart from what the worker or the check that tripped the breaker printed. */
export function causeOfBlock({ block, attempts }: Task): { reason: string; output?: string } | undefined {
  if (block?.kind !== 'breaker' && block?.kind !== 'escalated') return block && { reason: block.reason };
  const [reason = '', ...errors] = block.reason.split('\n');
  // A test runner, for one, prints its failures to stdout, which only the attempt has.
  const [ending, ...printed] = attempts.at(-1)?.text?.split('\n') ?? [];
  const isOfAttempt = ending && reason.endsWith(ending);
  return { reason, output: (errors.length === 0 && isOfAttempt ? printed : errors).join('\n') || undefined };
}

/** What would move the task, with its time on the reader's own clock. */
export function nextStepOf({ next, until }: NonNullable<Task['standing']>, now: number): string {
  return until ? next.replace(until, whenText(until, now)) : next;
}

export const hasUnmergedWork = ({ state, work, merged }: Task): boolean =>
  state === 'done' && work?.isEmpty === false && !merged;

/** What has become of a worktree's work, if there is anything to say. */
export function outcomeOfWork({ work, merging, merged, state }: Task): string | undefined {
  if (merging) return `being merged by ${merging.by}`;
  if (work?.isEmpty) return 'changed nothing';
  if (merged) return `merged into ${merged.into}`;
  return work && state === 'done' ? 'not merged' : undefined;
}
