import type { taskMachine } from '../../machines/task.js';
import { MOST_NOTES } from '../../machines/task-protocol.js';
import type { Sent } from '../engine/transaction.js';
import { HandraiseError } from '../error.js';
import { stateOf, type TaskState } from './task-view.js';

/** Only `recorded` changed anything. `conflict` means that the act does not fit the task as it is. */
export interface TaskReceipt {
  status: 'recorded' | 'duplicate' | 'conflict' | 'notFound';
  /** The task's state afterwards. */
  state?: TaskState;
}

/** @internal */
export function receiptOf({ actor, receipt }: Sent<typeof taskMachine>): TaskReceipt {
  if (receipt?.status === 'full') {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${MOST_NOTES} comments on a task, and ${actor.id} has that many. Go on in a new task.`,
    );
  }
  const status =
    receipt?.status === 'recorded' || receipt?.status === 'duplicate' ? receipt.status : 'conflict';
  return { status, state: stateOf(actor) };
}
