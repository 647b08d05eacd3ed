import { sumUsage, type UsageSum } from '../../machines/task/usage.js';
import type { ActorReader } from '../engine/actor-reader.js';
import { attemptIsUnderWay, groupOfBoard, taskKind, type StoredTask } from './task-kind.js';

/** Nothing before its first attempt. */
export function usageOfTask(task: StoredTask): UsageSum | undefined {
  const { earlierUsage, attempts, claim } = task.snapshot.context;
  const parts = [
    ...(earlierUsage ? [earlierUsage] : []),
    ...attempts.map(({ usage }) => usage),
    ...(attemptIsUnderWay(task) ? [claim?.usage] : []),
  ];
  return parts.length > 0 ? sumUsage(parts) : undefined;
}

/** Those that count towards a board's usage. To archive a night's tasks is to start the count again. */
export async function tasksWithUsage(reader: ActorReader, board: string): Promise<StoredTask[]> {
  const tasks = await reader.find(taskKind, { group: groupOfBoard(board) });
  return tasks.filter(({ snapshot }) => snapshot.context.attemptCount > 0 && !snapshot.matches('archived'));
}

export const usageOfTasks = (tasks: readonly StoredTask[]): UsageSum | undefined =>
  tasks.length > 0 ? sumUsage(tasks.map(usageOfTask)) : undefined;
