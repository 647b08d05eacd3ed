import { useLayoutEffect, useState } from 'preact/hooks';
import type { Task } from '../../../index.js';
import { nextStepOf, outcomeOfWork, questionOf } from '../../../text/describe-task.js';
import type { TaskChangesView, TaskDetail } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useValue } from '../live/store.js';
import { useLive } from '../live/use-live.js';
import { Badge } from '../parts/badge.js';
import { Missing } from '../parts/empty.js';
import { useReadToEnd } from '../parts/read-to-end.js';
import { Prose, Text } from '../parts/text.js';
import { LocalTime, useNow } from '../parts/time.js';
import { hrefOf, query, setQuery } from '../route.js';
import { Attempts } from './attempts.js';
import { PROBE_MS } from './column.js';
import { Decision } from './decision.js';
import { Drawer } from './drawer.js';
import { Output } from './output.js';
import { NextSteps, OtherSteps } from './steering.js';
import { Children, Notes, Parents } from './task-lists.js';
import { Workspace, workspaceInWords } from './task-parts.js';
import { TaskWork } from './task-work.js';

const TABS = [
  ['overview', 'Overview'],
  ['attempts', 'Attempts'],
  ['details', 'Details'],
] as const;

const setTab = (tab: string) => setQuery({ tab: tab === 'overview' ? undefined : tab });

export function TaskDrawer({ board, id }: { board: string; id: string }) {
  const [isRunning, setRunning] = useState(false);
  const { value, refusal } = useLive(() => read<TaskDetail>('view/task', { board, id }), {
    // Its parents' states and its worker's prompts are shown too.
    topics: [topics.kind('task'), topics.kind('prompt')],
    everyMs: isRunning ? PROBE_MS : undefined,
  });
  useLayoutEffect(() => setRunning(value?.task.state === 'running'), [value]);
  return (
    <Drawer board={board} name="Task">
      {value ? <TaskView {...value} /> : <Missing refusal={refusal} />}
    </Drawer>
  );
}

function TaskView(detail: TaskDetail) {
  const { task, place, check } = detail;
  const { board, state, attempt, checking } = task;
  const asked = useValue(query).tab;
  const tab = TABS.find(([name]) => name === asked)?.[0] ?? 'overview';
  const changes = useChanges(task);
  const reading = useReadToEnd(JSON.stringify([questionOf(task), changes && (changes.diff?.commit ?? '')]));
  useLayoutEffect(() => reading.scroller.current?.scrollTo({ top: 0 }), [tab]);
  const showMore = (pages?: number) =>
    tab === 'overview' || reading.hasShownEnd ? reading.showMore(pages) : setTab('overview');
  const job = attempt?.job ?? (check && checking?.job);
  return (
    <>
      <div class="tabs" role="group" aria-label="Parts of the task">
        {TABS.map(([name, label]) => (
          <button key={name} aria-pressed={name === tab} onClick={() => setTab(name)}>
            {label}
          </button>
        ))}
      </div>
      <div class="reading" ref={reading.scroller} tabIndex={0}>
        <Heading task={task} />
        <div class="overview" hidden={tab !== 'overview'}>
          <Standing task={task} />
          {job && tab === 'overview' && (
            <Output key={job} board={board} job={job} name={attempt ? 'Transcript' : 'Its check'} isRunning />
          )}
          <TaskWork {...detail} {...changes} />
          <Notes task={task} />
          <div ref={reading.end} class="end" />
        </div>
        {tab === 'attempts' && <Attempts {...detail} />}
        {tab === 'details' && (
          <>
            <Parents task={task} />
            <Children task={task} />
            <Workspace place={place} />
            <Settings task={task} />
            <OtherSteps key={questionOf(task)} task={task} hasPlace={place !== undefined} />
          </>
        )}
      </div>
      <footer key={`${questionOf(task)} ${attempt?.number}`}>
        {state === 'review' || state === 'blocked' ? (
          <Decision {...detail} changes={changes} reading={{ ...reading, showMore }} />
        ) : (
          <NextSteps task={task} canMerge={detail.canMerge} />
        )}
      </footer>
    </>
  );
}

/** Absent until those of the task as it is now have come. They take git's time, so no other task's change reads them again. */
function useChanges(task: Task): TaskChangesView | undefined {
  const { board, id } = task;
  const question = questionOf(task);
  const { value } = useLive(
    async () => ({ question, changes: await read<TaskChangesView>('view/changes', { board, id }) }),
    { topics: [topics.actor('task', id)], inputs: [question] },
  );
  return value?.question === question ? value.changes : undefined;
}

function Heading({ task }: { task: Task }) {
  const { id, key, title, state, priority, assignee } = task;
  const facts = [
    key === title ? undefined : key,
    id,
    assignee && `for ${assignee}`,
    priority !== 0 && `priority ${priority}`,
    outcomeOfWork(task),
  ];
  return (
    <>
      <p class="eyebrow">
        <Badge state={state} />
        <a href={hrefOf('actors', 'task', id)}>Chart and history</a>
      </p>
      <h1 class="paragraphs">
        <Text>{title}</Text>
      </h1>
      <p class="byline">
        <Text>{facts.filter(Boolean).join(' · ')}</Text>
      </p>
    </>
  );
}

/** A block's reason and a review's buttons speak for themselves. */
function Standing({ task: { standing, state, block } }: { task: Task }) {
  const now = useNow();
  if (!standing || state === 'review' || (block && !standing.until)) return null;
  const next = nextStepOf(standing, now);
  return <Prose class="callout grey">{block ? next : `${standing.why}\n${next}`}</Prose>;
}

function Settings({ task: { workspace, review, addedAt } }: { task: Task }) {
  return (
    <dl class="facts">
      <dt>Added</dt>
      <dd>
        <LocalTime at={addedAt} />
      </dd>
      <dt>Works in</dt>
      <dd>
        <Text>{workspaceInWords(workspace)}</Text>
      </dd>
      {review && (
        <>
          <dt>Review</dt>
          <dd>Always</dd>
        </>
      )}
    </dl>
  );
}
