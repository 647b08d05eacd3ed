import type { JournalEvent } from '../../index.js';
import { isTaskSession, taskOfSession } from '../../internal.js';
import { gistOf } from '../../text/describe-task.js';
import type { Line, Tone } from '../text/line.js';
import type { BoardInvocation } from './with-board.js';
import { BOARD_ORDER, labelOf, TASK_TONES } from './wording.js';

interface News {
  word: string;
  tone: Tone;
  remark?: string;
}

const WORD_COLUMNS = 'scheduled'.length;

/** Gives a line for each change on the board, in order. Returns the way to stop, once all have been given. */
export function narrateChanges(
  { hr, board }: BoardInvocation,
  observer: { next: (line: Line) => void; error: (error: unknown) => void },
): () => Promise<void> {
  const narrate = async (event: JournalEvent) => {
    const { at, session = '' } = event;
    const news = isTaskSession(session) ? newsOf(event) : undefined;
    // Another board's task is not found.
    const task = news && (await board.get(taskOfSession(session)));
    if (!task) return;
    observer.next([
      { text: `${at}  `, tone: 'dim' },
      { text: news.word.padEnd(WORD_COLUMNS), tone: news.tone },
      ` ${labelOf(task)}`,
      { text: news.remark ? `  ${gistOf(news.remark)}` : '', tone: 'dim' },
    ]);
  };

  let narrated = Promise.resolve();
  const events = hr.events().subscribe({
    next: (event) => void (narrated = narrated.then(() => narrate(event)).catch(observer.error)),
    error: observer.error,
  });
  return () => {
    events.unsubscribe();
    return narrated;
  };
}

function newsOf({ kind, id, event, from, to, by, reason, title = '' }: JournalEvent): News | undefined {
  if (from === to) return undefined;
  if (kind === 'prompt' && to === 'pending')
    return { word: 'asks', tone: 'yellow', remark: `${id} ${title}` };
  if (kind === 'prompt' && from === 'pending')
    return { word: 'goes on', tone: 'cyan', remark: `${id} ${to}` };
  const state = kind === 'task' ? BOARD_ORDER.find((name) => name === to) : undefined;
  return state && { word: state, tone: TASK_TONES[state], remark: event === 'claim' ? `by ${by}` : reason };
}
