import { useEffect, useState } from 'preact/hooks';
import type { TaskState, UsageSum } from '../../../index.js';
import { usageInWords } from '../../../text/describe-usage.js';
import { MOST_LISTED } from '../../view/lists.js';
import type { BoardSummary, Card } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { toneOf } from '../parts/badge.js';
import { Empty, Missing } from '../parts/empty.js';
import { Tabs } from '../parts/tabs.js';
import { Text } from '../parts/text.js';
import { Elapsed } from '../parts/time.js';
import { hrefOf } from '../route.js';
import { TaskDrawer } from './task-drawer.js';

const COLUMNS: TaskState[] = [
  'scheduled',
  'todo',
  'ready',
  'running',
  'blocked',
  'review',
  'done',
  'cancelled',
];
/** These get a column only while they have a task. */
const RARE: TaskState[] = ['scheduled', 'cancelled'];
const CARDS_PER_PAGE = 25;

export function Board({ name, task }: { name?: string; task?: string }) {
  const { value: boards, refusal } = useLive(() => read<BoardSummary[]>('view/boards'), {
    topics: [topics.kind('task')],
  });
  if (!boards) return <Missing refusal={refusal} />;
  const board = boards.find((each) => each.name === (name ?? 'default')) ?? (name ? undefined : boards[0]);
  if (!board) {
    return (
      <Empty icon="board" title="No tasks yet">
        Add one with <code>handraise task add</code>, and start workers with <code>handraise work</code>
      </Empty>
    );
  }
  const { counts } = board;
  const total = COLUMNS.reduce((sum, state) => sum + counts[state], -counts.cancelled);
  return (
    <div class="board">
      <header>
        <h1>Board</h1>
        {boards.length > 1 && (
          <Tabs section="board" names={boards.map((each) => each.name)} current={board.name} />
        )}
        <BoardUsage key={board.name} board={board.name} />
        <label class="faint">
          {counts.done.toLocaleString('en')} of {total.toLocaleString('en')} done
          <progress value={counts.done} max={total || 1} />
        </label>
      </header>
      <div class="columns" key={board.name}>
        {COLUMNS.filter((state) => counts[state] > 0 || !RARE.includes(state)).map((state) => (
          <Column key={state} board={board.name} state={state} count={counts[state]} />
        ))}
      </div>
      {task && <TaskDrawer key={task} board={board.name} id={task} />}
    </div>
  );
}

function BoardUsage({ board }: { board: string }) {
  // The sum reads every task, so a board whose workers report no usage is not read again at each change.
  const [isReported, setReported] = useState(false);
  const { value } = useLive(() => read<UsageSum>('view/usage', { board }), {
    topics: [isReported ? topics.kind('task') : topics.usage(board)],
  });
  const used = usageInWords(value);
  useEffect(() => setReported(used !== undefined), [used]);
  return used ? <p class="faint">{used}</p> : null;
}

function Column({ board, state, count }: { board: string; state: TaskState; count: number }) {
  const [limit, setLimit] = useState(CARDS_PER_PAGE);
  // What a card says may hang on its worker's prompts, its parents, or the task that has paused its agent.
  const neighbours: Partial<Record<TaskState, string[]>> = {
    running: [topics.kind('prompt')],
    todo: [topics.kind('task')],
    ready: [topics.column(board, 'scheduled'), topics.column(board, 'blocked')],
  };
  const { value: cards = [] } = useLive(() => read<Card[]>('view/column', { board, state, limit }), {
    topics: [topics.column(board, state), ...(neighbours[state] ?? [])],
    inputs: [limit],
  });
  return (
    <section class={count === 0 ? 'column vacant' : 'column'} aria-label={state}>
      <h2>
        <span class={`dot ${toneOf(state)}`} />
        {state}
        <span class="faint">{count.toLocaleString('en')}</span>
      </h2>
      <div class="cards">
        {cards.map((card) => (
          <CardView key={card.id} board={board} card={card} />
        ))}
        {count > limit &&
          (limit < MOST_LISTED ? (
            <button class="quiet" onClick={() => setLimit(Math.min(MOST_LISTED, 2 * limit))}>
              Show more
            </button>
          ) : (
            <p class="faint">
              For the rest, run <code>handraise task list</code>
            </p>
          ))}
      </div>
    </section>
  );
}

function CardView({ board, card }: { board: string; card: Card }) {
  const { id, name, title, remark, usage, priority, assignee, needsHuman, isPaused, runningSince } = card;
  return (
    <a class="card" href={hrefOf('board', board, id)}>
      <b>
        <Text>{title}</Text>
      </b>
      {remark && (
        <p>
          <Text>{remark}</Text>
        </p>
      )}
      {usage && <p>{usage}</p>}
      <footer>
        <span class="code grow">
          <Text>{name}</Text>
        </span>
        {priority !== 0 && <span>priority {priority}</span>}
        {assignee && <Text>{`@${assignee}`}</Text>}
        {needsHuman ? (
          <span class="badge amber">needs you</span>
        ) : isPaused ? (
          <span class="badge amber">paused</span>
        ) : (
          runningSince && <Elapsed since={runningSince} />
        )}
      </footer>
    </a>
  );
}
