import { isTaskSession, taskOfSession } from '../prompts/task-session.js';
import type { Board } from './board.js';
import type { Task } from './task-view.js';

interface Boards {
  boards(): Promise<Board[]>;
}

export type TaskName = Pick<Task, 'id' | 'board' | 'title'>;

/** An id is unique across boards, so a link needs no more. */
export async function findTask(hr: Boards, id: string): Promise<Task | undefined> {
  for (const board of await hr.boards()) {
    const task = await board.get(id);
    if (task?.id === id) return task;
  }
  return undefined;
}

/** The task whose worker raised the prompt. */
export async function taskThatAsks(
  hr: Boards,
  { session }: { session: string },
): Promise<TaskName | undefined> {
  // A prompt must stay answerable if its task is damaged, or if a user's session only looks like a task's.
  const task = isTaskSession(session) && (await findTask(hr, taskOfSession(session)).catch(() => undefined));
  return task ? { id: task.id, board: task.board, title: task.title } : undefined;
}
