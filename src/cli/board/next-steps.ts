import type { Prompt, Task } from '../../index.js';
import { canBeApprovedByUnblock } from '../../text/missed-call.js';
import { pasteableLine } from '../invocation.js';
import { boardLine, type BoardInvocation } from './lookup.js';

/** The lines that would move a task, ready to paste. `missed` is its unanswered call, if that is shown too. */
export function nextSteps(invocation: BoardInvocation, task: Task, missed?: Prompt): string[] {
  const { id, state, block, attempt, waitingOn, assignee, work, merging, merged, pause } = task;
  const line = (verb: string, ...flags: string[]) => boardLine(invocation, 'task', verb, id, ...flags);

  if (state === 'review')
    return [...(work ? [line('diff')] : []), line('accept'), line('request-changes', '--feedback', 'TEXT')];
  if (state === 'done' && work && !work.isEmpty && !merged && !merging) return [line('diff'), line('merge')];
  if (pause) return [boardLine(invocation, 'task', 'unblock', pause.task)];
  if (block?.missed?.isQuestion) return [line('unblock', '--note', 'ANSWER')];
  if (canBeApprovedByUnblock(missed))
    return [line('unblock', '--approve'), line('unblock', '--note', 'TEXT')];
  if (block) return [line('unblock'), line('unblock', '--note', 'TEXT')];
  if (attempt?.prompts.length) return [pasteableLine(invocation.location, 'inbox')];
  if (attempt?.overdue) return [line('block', '--reason', 'TEXT')];
  if (state === 'ready')
    return [boardLine(invocation, 'work', ...(assignee ? ['--assignee', assignee] : []), '--', 'COMMAND')];
  return waitingOn
    .filter((parent) => parent.state === 'cancelled' || parent.state === 'archived')
    .map((parent) => line('unlink', '--after', parent.id));
}
