import type { JournalEvent } from '../../index.js';
import { sessionOfTask } from '../../runtime/board/task-session.js';
import type { Line } from '../text/line.js';
import type { BoardInvocation } from './with-board.js';
import { BOARD_ORDER, gistOf, labelOf, TASK_TONES } from './wording.js';

/** Gives a line for each change on the board, in order. Returns the way to stop, once all have been given. */
export function narrateChanges(
  { hr, board }: BoardInvocation,
  observer: { next: (line: Line) => void; error: (error: unknown) => void },
): () => Promise<void> {
  const narrate = async ({ at, kind, id, session = '', from, to, by, reason, title }: JournalEvent) => {
    const taskId = kind === 'task' ? id : session.slice(sessionOfTask('').length);
    const task = await board.get(taskId);
    if (!task) return;
    const state = BOARD_ORDER.find((name) => name === to);
    const news =
      kind === 'task' && state
        ? { text: state.padEnd(9), tone: TASK_TONES[state] }
        : ({ text: (to === 'pending' ? 'asks' : 'goes on').padEnd(9), tone: 'yellow' } as const);
    const remark = kind === 'task' ? reason : to === 'pending' ? `${id} ${title ?? ''}` : `${id} ${to}`;
    const worker = to === 'running' && from === 'ready' && by ? `by ${by}` : '';
    const said = remark ? gistOf(remark) : worker;
    observer.next([
      { text: `${at}  `, tone: 'dim' },
      news,
      ` ${labelOf(task)}`,
      { text: said && `  ${said}`, tone: 'dim' },
    ]);
  };

  let narrated = Promise.resolve();
  const events = hr.events().subscribe({
    next(event) {
      if (isNews(event, board.name)) narrated = narrated.then(() => narrate(event)).catch(observer.error);
    },
    error: observer.error,
  });
  return () => {
    events.unsubscribe();
    return narrated;
  };
}

function isNews({ kind, from, to, session, board }: JournalEvent, ourBoard: string): boolean {
  if (from === to) return false;
  if (kind === 'task') return board === ourBoard;
  const isOfTask =
    session !== undefined && session.startsWith(sessionOfTask('')) && session !== sessionOfTask('');
  return kind === 'prompt' && isOfTask && (from === 'pending' || to === 'pending');
}
