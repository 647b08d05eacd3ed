import type { JournalEvent, Task, TaskState } from '../../index.js';
import type { PastItem } from '../../internal.js';
import { excerpt } from '../../text/describe.js';
import { gistOf, nameOf } from '../../text/describe-task.js';
import { ROW_CHARACTERS, wordsOf } from './inbox-item.js';

export type { Found } from '../../internal.js';

/** A line of the history. It is small whatever the item holds. */
export interface PastRow {
  /** One task may have several. */
  key: string;
  id: string;
  at: string;
  title: string;
  gist: string;
  /** Who asked, or a task's board. */
  source?: string;
  isCall: boolean;
  /** A prompt's state, or how a task's review or block ended. */
  outcome: string;
  /** All who voted or decided, once each. */
  by: string[];
  session?: string;
  tool?: string;
}

export interface FoundTask {
  id: string;
  board: string;
  name: string;
  title: string;
  state: TaskState;
  assignee?: string;
}

const OUTCOMES: Record<string, string | undefined> = {
  accept: 'accepted',
  requestChanges: 'requested changes',
  unblock: 'unblocked',
};

/** How a task left its review or block. */
export const outcomeOf = ({ event, to }: JournalEvent): string => OUTCOMES[event] ?? to;

const short = (text: string) => excerpt(text, ROW_CHARACTERS);

export function pastRowOf(item: PastItem): PastRow {
  const { at } = item;
  if ('ending' in item) {
    const { seq, id, by, reason = '', session, board } = item.ending;
    const words = { title: short(item.title), gist: gistOf(reason), source: board, isCall: false };
    return {
      key: String(seq),
      id,
      at,
      ...words,
      outcome: outcomeOf(item.ending),
      by: by ? [by] : [],
      session,
    };
  }
  const { id, state, decisions, session, tool, answer, pruned } = item.prompt;
  const { title, gist, source } = wordsOf(item.prompt);
  return {
    key: id,
    id,
    at,
    title: short(title),
    gist: short(answer ?? (pruned ? 'Its input has been pruned.' : gist)),
    source: short(source),
    isCall: tool !== undefined && !pruned,
    outcome: state,
    by: [...new Set(decisions.map(({ by }) => by))],
    session,
    tool,
  };
}

export function foundTaskOf(task: Task): FoundTask {
  const { id, board, title, state, assignee } = task;
  return { id, board, name: excerpt(nameOf(task), 40), title: short(title), state, assignee };
}
