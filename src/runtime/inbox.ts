import { tasksNeedingHuman } from './board/board.js';
import type { Task } from './board/task-view.js';
import type { Engine } from './engine/engine.js';
import type { Prompt } from './prompts/prompt-view.js';
import { promptsNeedingHuman } from './prompts/prompts.js';

/** Something that waits on a human. Its `kind` tells a task from a prompt. */
export type InboxItem = Prompt | (Task & { kind: 'task' });

export async function readInbox(engine: Engine): Promise<InboxItem[]> {
  const prompts = await promptsNeedingHuman(engine);
  const tasks = (await tasksNeedingHuman(engine)).map((task) => ({ kind: 'task' as const, ...task }));
  return [...prompts, ...tasks].toSorted((one, other) => ageMark(one) - ageMark(other));
}

/** A task most often comes to a human as an attempt ends. */
function ageMark(item: InboxItem): number {
  return Date.parse(item.kind === 'task' ? (item.attempts.at(-1)?.endedAt ?? item.addedAt) : item.raisedAt);
}
