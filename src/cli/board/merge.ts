import { EXIT } from '../exit.js';
import { note, print, printJson } from '../output/print.js';
import { requireTask, type BoardInvocation } from './lookup.js';
import { labelOf } from './wording.js';

export interface MergeFlags {
  all?: boolean;
  into?: string;
  by?: string;
}

export async function merge(
  { board, json }: BoardInvocation,
  names: string[],
  { all, into, by }: MergeFlags,
): Promise<number> {
  const tasks: string[] = [];
  for (const name of names) tasks.push((await requireTask(board, name)).id);
  const result = await board.merge(all ? { all, into, by } : { tasks, into, by });
  if (json) printJson(result);
  if (result.status !== 'merged') {
    note(...result.reason.split('\n'));
    return EXIT.failed;
  }
  if (result.tasks.length === 0) note('No done task has a branch that is still to be merged.');
  for (const { id, into: branch, ahead } of result.tasks) {
    const task = await requireTask(board, id);
    if (!json)
      print([[`Merged ${labelOf(task)} into ${branch}.${task.work?.isEmpty ? ' It changed nothing.' : ''}`]]);
    if (ahead) note(`${ahead} has commits from after the task was done. Those were not merged.`);
  }
  return EXIT.done;
}
