import { useEffect, useRef, useState } from 'preact/hooks';
import type { TaskState, UsageSum } from '../../../index.js';
import { usageInWords } from '../../../text/describe-usage.js';
import type { BoardSummary } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { FoundTasks, TaskSearchField, useSoughtWords } from '../history/task-search.js';
import { useLoadingWhile } from '../live/loading.js';
import { useValue } from '../live/store.js';
import { useLive } from '../live/use-live.js';
import { toneOf } from '../parts/badge.js';
import { Empty, Missing } from '../parts/empty.js';
import { Icon } from '../parts/icon.js';
import { Tabs } from '../parts/tabs.js';
import { Text } from '../parts/text.js';
import { hrefOf, query, setQuery } from '../route.js';
import { AddDrawer } from './add-drawer.js';
import { boardHref } from './address.js';
import { Column } from './column.js';
import { DispatcherNotice } from './dispatcher-notice.js';
import { MergeDrawer } from './merge-drawer.js';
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
const MOST_TABS = 5;

/** The one that this tab showed last, to which the link to the section leads back. */
let lastBoard: string | undefined;

export function Board({ name, task }: { name?: string; task?: string }) {
  const { value: names, refusal } = useLive(() => read<string[]>('view/boards'), {
    topics: [topics.kind('task')],
  });
  if (!names) return <Missing refusal={refusal} />;
  const board =
    name ?? [lastBoard, 'default'].find((one) => one && names.includes(one)) ?? names[0] ?? 'default';
  if (names.includes(board)) lastBoard = board;
  return <NamedBoard key={board} board={board} names={names} task={task} />;
}

function NamedBoard({ board, names, task }: { board: string; names: string[]; task?: string }) {
  const { add, merge, archived } = useValue(query);
  const { value: summary, refusal } = useLive(() => read<BoardSummary>('view/board', { board }), {
    topics: [topics.kind('task')],
  });
  const panel = merge ? (
    <MergeDrawer key={merge} board={board} task={merge === 'all' ? undefined : merge} />
  ) : add ? (
    <AddDrawer board={board} what={add === 'plan' ? 'plan' : 'task'} />
  ) : (
    task && <TaskDrawer key={task} board={board} id={task} />
  );
  const words = useSoughtWords();
  const exists = names.includes(board);
  return (
    <>
      <div class="board" inert={Boolean(panel)}>
        <header>
          <h1>Board</h1>
          {names.some((name) => name !== board) && <BoardPicker names={names} current={board} />}
          <div class="tools">
            {names.length > 0 && <TaskSearchField />}
            {exists && (
              <a class="button primary" href={boardHref(board, { add: 'task' })}>
                <Icon name="add" />
                Add tasks
              </a>
            )}
          </div>
        </header>
        {words ? (
          <FoundTasks words={words} />
        ) : !exists ? (
          <NoTasks board={board} isOnly={names.length === 0} />
        ) : summary ? (
          <>
            <Totals board={board} summary={summary} showsArchive={Boolean(archived)} />
            <Columns board={board} counts={summary.counts} showsArchive={Boolean(archived)} />
            <DispatcherNotice board={board} counts={summary.counts} />
          </>
        ) : (
          <Missing refusal={refusal} />
        )}
      </div>
      {panel}
    </>
  );
}

function BoardPicker({ names, current }: { names: string[]; current: string }) {
  if (names.length <= MOST_TABS) return <Tabs section="board" names={names} current={current} />;
  return (
    <select
      aria-label="Board"
      value={current}
      onChange={({ currentTarget }) => location.assign(hrefOf('board', currentTarget.value))}
    >
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

function NoTasks({ board, isOnly }: { board: string; isOnly: boolean }) {
  return (
    <Empty icon="board" title={isOnly ? 'No tasks yet' : 'There is no such board'}>
      {isOnly ? (
        'Each task goes to an agent once those before it are done, and comes back to you for review.'
      ) : (
        <Text>{`No board is named "${board}". Choose one above, or begin this one with its first task.`}</Text>
      )}
      <a class={isOnly ? 'button primary' : 'button'} href={boardHref(board, { add: 'task' })}>
        <Icon name="add" />
        Add tasks
      </a>
    </Empty>
  );
}

interface TotalsProps {
  board: string;
  summary: BoardSummary;
  showsArchive: boolean;
}

function Totals({ board, summary: { counts, progress }, showsArchive }: TotalsProps) {
  // The usage takes 0.3 s for 10,000 tasks, so it is asked for after the columns.
  const [isDrawn, setDrawn] = useState(false);
  useEffect(() => setDrawn(true), []);
  useLoadingWhile(!isDrawn);
  return (
    <div class="totals faint">
      <label>
        <progress value={progress.done} max={progress.total || 1} />
        {progress.done.toLocaleString('en')} of {progress.total.toLocaleString('en')} done
      </label>
      {isDrawn && <BoardUsage board={board} />}
      {counts.archived > 0 && (
        <button
          class="quiet"
          aria-pressed={showsArchive}
          onClick={() => setQuery({ archived: showsArchive ? undefined : 'yes' })}
        >
          {showsArchive ? 'Hide' : 'Show'} {counts.archived.toLocaleString('en')} archived
        </button>
      )}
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
  return used ? <p>{used}</p> : null;
}

interface ColumnsProps {
  board: string;
  counts: BoardSummary['counts'];
  showsArchive: boolean;
}

function Columns({ board, counts, showsArchive }: ColumnsProps) {
  const states = COLUMNS.filter((state) => counts[state] > 0 || !RARE.includes(state));
  if (showsArchive) states.push('archived');
  const columns = useRef<HTMLDivElement>(null);
  return (
    <>
      <div class="shortcuts" role="group" aria-label="Go to a column">
        {states.map(
          (state, index) =>
            counts[state] > 0 && (
              <button
                key={state}
                onClick={() =>
                  columns.current?.children[index]?.scrollIntoView({ block: 'nearest', inline: 'start' })
                }
              >
                <span class={`dot ${toneOf(state)}`} />
                {state} {counts[state].toLocaleString('en')}
              </button>
            ),
        )}
      </div>
      <div class="columns" ref={columns}>
        {states.map((state) => (
          <Column key={state} board={board} state={state} count={counts[state]} />
        ))}
      </div>
    </>
  );
}
