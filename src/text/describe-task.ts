import type { Task } from '../index.js';
import { excerpt } from './describe.js';

/** Changes whenever what the task wants of a human does. */
export function questionOf({ id, state, block, attempts }: Task): string {
  return JSON.stringify([id, state, block, attempts.at(-1)?.number]);
}

/** A plan's task that has no key of its own is keyed by its title, which is no handy name. */
export const nameOf = ({ id, key, title }: Task): string => (key === undefined || key === title ? id : key);

export function waitsOnHuman({ state, block, attempt }: Task): boolean {
  return state === 'review' || (block ? block.kind !== 'breaker' : Boolean(attempt?.prompts.length));
}

/** Names a task where those of several boards stand together. */
export function sourceOf(task: Task): string {
  return task.board === 'default' ? nameOf(task) : `${task.board}/${nameOf(task)}`;
}

export function gistOf(text: string): string {
  return excerpt(text.trim().replaceAll(/[ \n]+/g, ' '), 200);
}

/** What has become of a worktree's work, if there is anything to say. */
export function outcomeOfWork({ work, merging, merged, state }: Task): string | undefined {
  if (merging) return `being merged by ${merging.by}`;
  if (work?.isEmpty) return 'changed nothing';
  if (merged) return `merged into ${merged.into}`;
  return work && state === 'done' ? 'not merged' : undefined;
}
