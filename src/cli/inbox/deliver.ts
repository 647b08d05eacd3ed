import { HandraiseError, type Handraise } from '../../index.js';
import { questionOf } from '../../text/describe-task.js';
import { sendAction, type TaskAction } from '../board/actions.js';
import { labelOf } from '../board/wording.js';
import { sendAnswer, type Answer } from '../prompts/answer.js';
import type { Notice, TaskItem } from './state.js';

/** An answer with the prompt or the task that was shown, so that it cannot reach any other. */
export type Delivery = { id: string; digest?: string; answer: Answer } | { task: TaskItem; act: TaskAction };

export const tooLateFor = (task: TaskItem): string =>
  `Too late: ${labelOf(task)} has changed since it was shown. Nothing was sent.`;

/** A fault of the store is shown like a refusal, so that the human can try again. */
export async function deliver(hr: Handraise, delivery: Delivery, by: string | undefined): Promise<Notice> {
  try {
    const { isRecorded, message } = await ('task' in delivery
      ? actIfUnchanged(hr, delivery.task, delivery.act, by)
      : sendAnswer(hr, delivery.id, delivery.answer, { by, digest: delivery.digest, via: 'inbox' }));
    return { text: message, tone: isRecorded ? 'green' : 'red' };
  } catch (error) {
    if (!(error instanceof HandraiseError)) throw error;
    return { text: error.message, tone: 'red' };
  }
}

/** A prompt's chart checks the digest. A task may ask something else by now, and the screen may lag. */
async function actIfUnchanged(hr: Handraise, seen: TaskItem, act: TaskAction, by: string | undefined) {
  const board = hr.board(seen.board);
  const task = await board.get(seen.id);
  const tooLate = { isRecorded: false, message: tooLateFor(seen) };
  // The read sees a block that was replaced. Only the chart can see an attempt that comes after the read.
  if (!task || questionOf(task) !== questionOf(seen)) return tooLate;
  const result = await sendAction(board, task, act, { by, attempt: seen.attempts.at(-1)?.number ?? 0 });
  return result.receipt.status === 'conflict' ? tooLate : result;
}
