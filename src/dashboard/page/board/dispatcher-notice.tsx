import { useEffect, useState } from 'preact/hooks';
import { counted } from '../../../text/counts.js';
import { shellLine } from '../../../text/shell-line.js';
import type { BoardSummary, Unattended } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Text } from '../parts/text.js';
import { PROBE_MS } from './column.js';

/** A dispatcher takes a task within moments, so one that still waits after this long has none. */
const TAKEN_WITHIN_MS = 3000;

/** Says when work stands still for want of a dispatcher. It lies below the columns, so that no card moves as it comes. */
export function DispatcherNotice({ board, counts }: { board: string; counts: BoardSummary['counts'] }) {
  const { value } = useLive(() => read<Unattended>('view/unattended', { board }), {
    topics: [
      topics.column(board, 'ready'),
      topics.column(board, 'running'),
      topics.column(board, 'scheduled'),
    ],
    everyMs: counts.ready + counts.running > 0 ? PROBE_MS : undefined,
  });
  const { orphaned = 0, untaken = 0, assignee, hasWorker } = value ?? {};
  const [hasLasted, setLasted] = useState(false);
  useEffect(() => {
    setLasted(false);
    const timer = untaken > 0 ? setTimeout(() => setLasted(true), TAKEN_WITHIN_MS) : undefined;
    return () => clearTimeout(timer);
    // Work so quick that it is never seen to run still changes the count.
  }, [untaken > 0, counts.done, counts.review]);

  const isShown = orphaned > 0 || (untaken > 0 && hasLasted);
  const words = ['handraise', 'work', ...(board === 'default' ? [] : ['--board', board])];
  return (
    <div class="dispatcher" role="status">
      {isShown && (
        <p class={orphaned > 0 ? 'callout red' : 'callout amber'}>
          {orphaned > 0
            ? `The dispatcher of ${counted(orphaned, 'task')} is gone. `
            : `No dispatcher is taking the ${counted(untaken, 'task')} that could go on. `}
          {orphaned === 0 && assignee && <Text>{`If one runs, it has no worker for "${assignee}". `}</Text>}
          Start one{hasWorker ? '' : ', with your agent or command'}:{' '}
          <code>
            <Text>{shellLine(hasWorker ? words : [...words, '--agent', 'claude'])}</Text>
          </code>
        </p>
      )}
    </div>
  );
}
