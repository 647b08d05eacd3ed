import type { Board, Task, TaskReceipt } from '../../index.js';
import type { AnswerResult } from '../answer.js';
import { EXIT } from '../exit-code.js';
import { note, print, printJson } from '../output.js';
import { findTask, noSuchTask } from './find-task.js';
import type { BoardInvocation } from './with-board.js';
import { labelOf } from './wording.js';

/** What a human does to a task, from a command or from the inbox. */
export type Act =
  | { verb: 'accept' }
  | { verb: 'requestChanges'; feedback: string }
  | { verb: 'block'; reason: string }
  | { verb: 'unblock'; note?: string; approve?: boolean }
  | { verb: 'comment'; text: string }
  | { verb: 'link' | 'unlink'; after: string }
  | { verb: 'cancel'; reason?: string }
  | { verb: 'archive' };

interface ActOptions {
  by?: string;
  /** The attempt that a decision is about. */
  attempt?: number;
}

type ActReceipt = TaskReceipt & { kept?: string };

const WORDS: Record<Act['verb'], { deed: string; rule: string }> = {
  accept: { deed: 'Accepted', rule: 'Only a task in review can be accepted' },
  requestChanges: { deed: 'Requested changes to', rule: 'Only a task in review can be sent back' },
  block: { deed: 'Blocked', rule: 'A finished task cannot be blocked' },
  unblock: { deed: 'Unblocked', rule: 'Only a blocked task can be unblocked' },
  comment: { deed: 'Commented on', rule: 'It takes no comment' },
  link: { deed: 'Linked', rule: 'A finished task takes no new parent' },
  unlink: { deed: 'Unlinked', rule: 'A finished task keeps its parents' },
  cancel: { deed: 'Cancelled', rule: 'A finished task cannot be cancelled' },
  archive: { deed: 'Archived', rule: 'Only a done or cancelled task can be archived' },
};

/** As a command: finds the task, acts, reports, and gives the exit code. */
export async function actOn(
  { board, json }: BoardInvocation,
  name: string,
  act: Act,
  by?: string,
): Promise<number> {
  const task = await findTask(board, name);
  if (!task) {
    if (json) printJson({ status: 'notFound' } satisfies TaskReceipt);
    throw noSuchTask(board, name);
  }
  const { receipt, stands, account } = await sendAct(board, task, act, { by });
  if (json) printJson(receipt);
  if (!stands) note(account);
  else if (!json) print([[account]]);
  if (receipt.kept) note(receipt.kept);
  return stands ? EXIT.done : EXIT.failed;
}

export async function sendAct(
  board: Board,
  task: Task,
  act: Act,
  options: ActOptions,
): Promise<Omit<AnswerResult, 'receipt'> & { receipt: ActReceipt }> {
  const receipt = await send(board, task.id, act, options);
  return {
    receipt,
    stands: receipt.status === 'recorded' || receipt.status === 'duplicate',
    account: accountOf(receipt, act, labelOf(task)),
  };
}

function send(board: Board, id: string, act: Act, { by, attempt }: ActOptions): Promise<ActReceipt> {
  switch (act.verb) {
    case 'accept':
      return board.accept(id, { by, attempt });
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

function accountOf({ status, state }: TaskReceipt, act: Act, label: string): string {
  const { deed, rule } = WORDS[act.verb];
  const approves = act.verb === 'unblock' && act.approve;
  switch (status) {
    case 'recorded':
      return `${deed} ${label}${approves ? ', and approved its missed call once' : ''}. Its state is ${state}.`;
    case 'duplicate':
      return `Nothing has changed: ${label} was that way already. Its state is ${state}.`;
    case 'conflict':
      return approves && state === 'blocked'
        ? `${label} missed no call, so there is nothing to approve. It is still blocked.`
        : `${rule}, and the state of ${label} is ${state}.`;
    case 'notFound':
      return `There is no task ${label}.`;
  }
}
