import { EXIT, Refusal } from '../exit.js';
import { outputColumns, print, printJson } from '../output/print.js';
import { boardLine, requireTask, type BoardInvocation } from './lookup.js';
import { diffDetail } from './diff-detail.js';
import { labelOf } from './wording.js';

export async function diff(invocation: BoardInvocation, name: string): Promise<number> {
  const { board, json } = invocation;
  const task = await requireTask(board, name);
  const changes = await board.diff(task.id);
  if (!changes) {
    const why =
      task.workspace?.type === 'worktree' ? 'has no branch on this host' : 'does not work in a worktree';
    throw new Refusal(`There is no diff: ${labelOf(task)} ${why}.`);
  }
  const accept = boardLine(invocation, 'task', 'accept', task.id, '--commit', changes.commit.slice(0, 12));
  if (json) printJson(changes);
  else {
    print([
      [{ text: labelOf(task), tone: 'bold' }],
      ...diffDetail(changes, outputColumns()),
      ...(task.state === 'review' ? [[], ['To accept just this:'], [`  ${accept}`]] : []),
    ]);
  }
  return EXIT.done;
}
