import type { Board, Task, TaskReceipt } from '../../index.js';
import { hasUnmergedWork } from '../../text/describe-task.js';
import { EXIT } from '../exit.js';
import { note, print, printJson } from '../output/print.js';
import type { AnswerResult } from '../prompts/answer.js';
import { boardLine, findTask, noSuchTask, type BoardInvocation } from './lookup.js';
import { labelOf } from './wording.js';

/** What a human does to a task, from a command or from the inbox. */
export type TaskAction =
  | { verb: 'accept'; commit?: string }
  | { verb: 'requestChanges'; feedback: string }
  | { verb: 'block'; reason: string }
  | { verb: 'unblock'; note?: string; approve?: boolean }
  | { verb: 'comment'; text: string }
  | { verb: 'link' | 'unlink'; after: string }
  | { verb: 'cancel'; reason?: string }
  | { verb: 'archive' };

interface ActionOptions {
  by?: string;
  /** The attempt that a decision is about. */
  attempt?: number;
}

type ActionReceipt = TaskReceipt & { kept?: string };

const WORDS: Record<TaskAction['verb'], { confirmation: string; rule: string }> = {
  accept: { confirmation: 'Accepted', rule: 'Only a task in review can be accepted' },
  requestChanges: { confirmation: 'Requested changes to', rule: 'Only a task in review can be sent back' },
  block: { confirmation: 'Blocked', rule: 'A finished task cannot be blocked' },
  unblock: {
    confirmation: 'Unblocked',
    rule: 'Only a blocked or paused task can be unblocked',
  },
  comment: { confirmation: 'Commented on', rule: 'It takes no comment' },
  link: { confirmation: 'Linked', rule: 'A finished task takes no new parent' },
  unlink: { confirmation: 'Unlinked', rule: 'A finished task keeps its parents' },
  cancel: { confirmation: 'Cancelled', rule: 'A finished task cannot be cancelled' },
  archive: { confirmation: 'Archived', rule: 'Only a done or cancelled task can be archived' },
};

/** As a command: finds the task, acts, reports, and gives the exit code. */
export async function actOn(
  invocation: BoardInvocation,
  name: string,
  act: TaskAction,
  by?: string,
): Promise<number> {
  const { board, json } = invocation;
  const task = await findTask(board, name);
  if (!task) {
    if (json) printJson({ status: 'notFound' } satisfies TaskReceipt);
    throw noSuchTask(board, name);
  }
  const { receipt, isRecorded, message } = await sendAction(board, task, act, { by });
  if (json) printJson(receipt);
  if (!isRecorded) note(message);
  else if (!json) print([[message]]);
  if (receipt.kept) note(receipt.kept);
  if (act.verb === 'archive' && isRecorded && hasUnmergedWork(task))
    note(
      'handraise has not merged its work, and "merge --all" leaves out what is archived. To merge it:',
      `  ${boardLine(invocation, 'task', 'merge', task.id)}`,
    );
  return isRecorded ? EXIT.done : EXIT.failed;
}

export async function sendAction(
  board: Board,
  task: Task,
  act: TaskAction,
  options: ActionOptions,
): Promise<Omit<AnswerResult, 'receipt'> & { receipt: ActionReceipt }> {
  const receipt = await send(board, task.id, act, options);
  return {
    receipt,
    isRecorded: receipt.status === 'recorded' || receipt.status === 'duplicate',
    message: describeReceipt(receipt, act, task),
  };
}

function send(
  board: Board,
  id: string,
  act: TaskAction,
  { by, attempt }: ActionOptions,
): Promise<ActionReceipt> {
  switch (act.verb) {
    case 'accept':
      return board.accept(id, { by, attempt, commit: act.commit });
    case 'archive':
      return board.archive(id, { by });
    case 'requestChanges':
      return board.requestChanges(id, { by, attempt, feedback: act.feedback });
    case 'block':
      return board.block(id, { by, reason: act.reason });
    case 'unblock':
      return board.unblock(id, { by, attempt, note: act.note, approve: act.approve });
    case 'comment':
      return board.comment(id, act.text, { by });
    case 'link':
      return board.link(id, { by, after: act.after });
    case 'unlink':
      return board.unlink(id, { by, after: act.after });
    case 'cancel':
      return board.cancel(id, { by, reason: act.reason });
  }
}

function describeReceipt({ status, state }: TaskReceipt, act: TaskAction, task: Task): string {
  const label = labelOf(task);
  const { confirmation, rule } = WORDS[act.verb];
  const approves = act.verb === 'unblock' && act.approve;
  switch (status) {
    case 'recorded':
      return `${confirmation} ${label}${approves ? ', and approved its missed call once' : ''}. Its state is ${state}.`;
    case 'duplicate':
      return `Nothing has changed: ${label} was that way already. Its state is ${state}.`;
    case 'conflict':
      if (act.verb === 'accept' && state === 'review')
        return `${label} is still in review: its branch is at another commit. "handraise task diff" shows that one, and how to accept it.`;
      if (act.verb === 'archive' && state === 'done')
        return `${label} is being merged. Archive it once that is over.`;
      if (act.verb === 'unblock' && task.pause && task.pause.task !== task.id)
        return `${label} waits out a usage limit that another task met. To end the pause, unblock ${task.pause.task}.`;
      return approves && state === 'blocked'
        ? `${label} missed no call that an unblock can approve. It is still blocked: unblock it without --approve.`
        : `${rule}, and the state of ${label} is ${state}.`;
    case 'notFound':
      return `There is no task ${label}.`;
  }
}
