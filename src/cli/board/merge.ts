import { nameOf } from '../../text/describe-task.js';
import { EXIT } from '../exit.js';
import { note, print, printJson } from '../output/print.js';
import { boardLine, requireTask, type BoardInvocation } from './lookup.js';
import { countsInWords, labelOf } from './wording.js';

export interface MergeFlags {
  all?: boolean;
  into?: string;
  by?: string;
}

export async function merge(
  invocation: BoardInvocation,
  names: string[],
  { all, into, by }: MergeFlags,
): Promise<number> {
  const { board, json } = invocation;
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
  if (result.missing) await noteMissing(invocation, result.missing, into);
  if (all) await noteUnfinished(invocation);
  return EXIT.done;
}

async function noteMissing(invocation: BoardInvocation, ids: string[], into?: string): Promise<void> {
  const names: string[] = [];
  for (const id of ids) names.push(nameOf(await requireTask(invocation.board, id)));
  note(
    `Merged before, and left out, though the branch no longer has their commits: ${names.join(', ')}.`,
    'After a rebase or a squash, that is as it should be. After a reset, merge them again:',
    `  ${boardLine(invocation, 'task', 'merge', ...ids, ...(into === undefined ? [] : ['--into', into]))}`,
  );
}

/** Or "all" would be taken to mean that the whole plan has arrived. */
async function noteUnfinished({ board }: BoardInvocation): Promise<void> {
  const counts = { ...(await board.counts()), done: 0, cancelled: 0, archived: 0 };
  if (Object.values(counts).some(Boolean)) note(`Not done, so not merged: ${countsInWords(counts)}.`);
}
