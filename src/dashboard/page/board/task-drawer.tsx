import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Task } from '../../../index.js';
import { outcomeOfWork } from '../../../text/describe-task.js';
import { usageInWords } from '../../../text/describe-usage.js';
import type { TaskDetail } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { inboxRows, useValue } from '../live/store.js';
import { useLive } from '../live/use-live.js';
import { ActionButton } from '../parts/arming.js';
import { Badge } from '../parts/badge.js';
import { Missing } from '../parts/empty.js';
import { Icon } from '../parts/icon.js';
import { Text } from '../parts/text.js';
import { Elapsed, roughly } from '../parts/time.js';
import { hrefOf, moveTo } from '../route.js';
import { Output } from './output.js';
import { Comments, Workspace } from './task-parts.js';

export function TaskDrawer({ board, id }: { board: string; id: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { value, refusal } = useLive(() => read<TaskDetail>('view/task', { board, id }), {
    // Its parents' states and its worker's prompts are shown too.
    topics: [topics.kind('task'), topics.kind('prompt')],
  });
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      class="drawer"
      aria-label="Task"
      onClose={() => moveTo('board', board)}
      onClick={({ target }) => target === dialog.current && close()}
    >
      <div class="reading">
        <button class="quiet close" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
        {value ? <TaskView {...value} /> : <Missing refusal={refusal} />}
      </div>
    </dialog>
  );
}

function TaskView({ task, parents, place }: TaskDetail) {
  const { id, board, key, title, body, state, priority, assignee, standing, summary, after } = task;
  const facts = [
    key ?? id,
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
      <h1>
        <Text>{title}</Text>
      </h1>
      <p class="byline">
        <Text>{facts.filter(Boolean).join(' · ')}</Text>
      </p>
      {(standing || summary) && (
        <p class="callout grey">
          <Text>{[summary, standing?.why, standing?.next].filter(Boolean).join('\n')}</Text>
        </p>
      )}
      <NextStep task={task} />
      {body && (
        <p class="prose">
          <Text>{body}</Text>
        </p>
      )}
      {parents.length > 0 && <h2>Comes after</h2>}
      {parents.map((parent) => (
        <a key={parent.id} class="line" href={hrefOf('board', board, parent.id)}>
          <span class="grow">
            <Text>{parent.title}</Text>
          </span>
          <Badge state={parent.state} />
        </a>
      ))}
      {after.length > parents.length && <p class="faint">and {after.length - parents.length} more</p>}
      <Attempts task={task} />
      {task.usage && (
        <>
          <h2>Usage</h2>
          <p class="prose">{usageInWords(task.usage) ?? 'Unknown: no attempt reported any.'}</p>
        </>
      )}
      <Workspace place={place} />
      <Comments comments={task.comments} />
    </>
  );
}

/** Decisions are made in the inbox, with its safeguards. A tripped breaker or a pause is not there, and asks nothing. */
function NextStep({ task: { id, board, block, pause, attempt, attempts } }: { task: Task }) {
  const item = useValue(inboxRows)?.some((row) => row.id === id) ? id : attempt?.prompts[0];
  if (item) {
    return (
      <a class="button primary" href={hrefOf('inbox', item)}>
        Answer in the inbox
      </a>
    );
  }
  if (pause && pause.task !== id) {
    return (
      <a class="button" href={hrefOf('board', board, pause.task)}>
        See the task that met the limit
      </a>
    );
  }
  if (block?.kind !== 'breaker' && !pause) return null;
  const body = { attempt: attempts.at(-1)?.number ?? 0 };
  return (
    <ActionButton
      subject={String(body.attempt)}
      act={{ path: ['boards', board, 'tasks', id, 'unblock'], body, confirmation: 'Unblocked' }}
    >
      {pause ? 'End the pause now' : 'Unblock now'}
    </ActionButton>
  );
}

function Attempts({ task: { board, attempt, attempts, usage } }: { task: Task }) {
  const all = [...(attempt ? [attempt] : []), ...attempts.toReversed()];
  const [chosen, choose] = useState<number>();
  const shown = all.find(({ number }) => number === chosen) ?? all[0];
  if (!shown) return null;
  return (
    <>
      <h2>Attempts</h2>
      {all.map((each) => (
        <button
          key={each.number}
          class="line"
          aria-pressed={each === shown}
          onClick={() => choose(each.number)}
        >
          <span class="number">{each.number}</span>
          <span class="grow">
            <Text>{'text' in each && each.text ? `${each.worker}: ${each.text}` : each.worker}</Text>
          </span>
          {'endedAt' in each ? (
            <time>{roughly(Date.parse(each.endedAt) - Date.parse(each.startedAt))}</time>
          ) : (
            <Elapsed since={each.startedAt} />
          )}
          <Badge state={'outcome' in each ? each.outcome : 'running'} />
        </button>
      ))}
      {usageInWords(usage) && (
        <p class="faint">
          Attempt {shown.number}: {usageInWords(shown.usage) ?? 'usage unknown'}
        </p>
      )}
      {shown.job ? (
        <Output key={shown.job} board={board} job={shown.job} isRunning={shown === attempt} />
      ) : (
        <p class="faint">Attempt {shown.number} has no log, since no dispatcher started it.</p>
      )}
    </>
  );
}
