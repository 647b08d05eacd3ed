import * as z from 'zod';
import { parseArgument } from './arguments.js';
import { tasksNeedingHuman } from './board/board.js';
import type { Task } from './board/task-view.js';
import type { Engine } from './engine/engine.js';
import type { Prompt } from './prompts/prompt-view.js';
import { promptsNeedingHuman } from './prompts/prompts.js';

/** Something that waits on a human. Its `kind` tells a task from a prompt. */
export type InboxItem = Prompt | (Task & { kind: 'task' });

export interface InboxOptions {
  /** At most this many prompts, and as many tasks, so that a flood of one hides none of the other. */
  limit?: number;
}

const inboxOptions = z.strictObject({ limit: z.int().nonnegative().optional() });

/** @internal */
export async function readInbox(engine: Engine, options: InboxOptions): Promise<InboxItem[]> {
  const { limit } = parseArgument(inboxOptions, options, 'options');
  const prompts = await promptsNeedingHuman(engine, limit);
  const tasks = (await tasksNeedingHuman(engine, limit)).map((task) => ({ kind: 'task' as const, ...task }));
  return [...prompts, ...tasks].toSorted((one, other) => ageMark(one) - ageMark(other));
}

/** A task most often comes to a human as an attempt ends. */
function ageMark(item: InboxItem): number {
  return Date.parse(item.kind === 'task' ? (item.attempts.at(-1)?.endedAt ?? item.addedAt) : item.raisedAt);
}
