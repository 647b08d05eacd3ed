import { HandraiseError, type Handraise } from '../../index.js';
import { questionOf } from '../../text/describe-task.js';
import { sendAnswer, type Answer } from '../answer.js';
import { sendAct, type Act } from '../board/act.js';
import { labelOf } from '../board/wording.js';
import type { TaskItem } from './item.js';
import type { Notice } from './state.js';

/** It names its prompt or its task, so it cannot reach any other. */
export type Delivery = { id: string; answer: Answer } | { task: TaskItem; act: Act };

export const tooLateFor = (task: TaskItem): string =>
  `Too late: ${labelOf(task)} has changed since it was shown. Nothing was sent.`;

/** A fault of the store is shown like a refusal, so that the human can try again. */
export async function deliver(hr: Handraise, delivery: Delivery, by: string | undefined): Promise<Notice> {
  try {
    const { stands, account } = await ('task' in delivery
      ? actIfUnchanged(hr, delivery.task, delivery.act, by)
      : sendAnswer(hr, delivery.id, delivery.answer, { by }));
    return { text: account, tone: stands ? 'green' : 'red' };
  } catch (error) {
    if (!(error instanceof HandraiseError)) throw error;
    return { text: error.message, tone: 'red' };
  }
}

/** A prompt asks one thing for life. A task may ask something else by now, and the screen may lag. */
async function actIfUnchanged(hr: Handraise, seen: TaskItem, act: Act, by: string | undefined) {
  const board = hr.board(seen.board);
  const task = await board.get(seen.id);
  const tooLate = { stands: false, account: tooLateFor(seen) };
  // The read sees a block that was replaced. Only the chart can see an attempt that comes after the read.
  if (!task || questionOf(task) !== questionOf(seen)) return tooLate;
  const result = await sendAct(board, task, act, { by, attempt: seen.attempts.at(-1)?.number ?? 0 });
  return result.receipt.status === 'conflict' ? tooLate : result;
}
