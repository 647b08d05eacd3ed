import type { RenderableProps } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from '../../../base/visible.js';
import type { Task, TaskRequest } from '../../../index.js';
import type { Places } from '../../view/task-views.js';
import type { Notice } from '../action.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { useDraft } from '../parts/drafts.js';
import { boardHref } from './address.js';
import { Field, PanelForm, type Draft } from './fields.js';
import { workspaceInWords } from './task-parts.js';
import { TaskPicker, useLatestTasks } from './task-picker.js';
import { useRequest } from './use-request.js';

interface Place {
  /** Also what the draft keeps of it. */
  label: string;
  workspace?: TaskRequest['workspace'];
}

function placeOf(where: Task['workspace']): Place {
  const label = visible(workspaceInWords(where));
  if (where?.type === 'worktree') return { label, workspace: { worktree: where.repository } };
  return { label, workspace: where?.type === 'folder' ? { folder: where.path } : where?.type };
}

const choicesOf = ({ repositories, folders }: Places): Place[] => [
  ...repositories.map((repository) => placeOf({ type: 'worktree', repository })),
  ...folders.map((path) => placeOf({ type: 'folder', path })),
  placeOf({ type: 'scratch' }),
  placeOf(undefined),
];

const given = ([text]: Draft) => text.trim() || undefined;

const outcomeOfTask = ({ title, isNew }: { title: string; isNew: boolean }): Notice => ({
  isGood: isNew,
  text: isNew ? `Added "${title}".` : `Nothing was added: "${title}" has that key.`,
});

/** Every option of `handraise task add`. After a task it stays open for the next, and keeps what tasks tend to share. */
export function TaskForm({ board, children }: RenderableProps<{ board: string }>) {
  const useField = (name: string) => useDraft(`new-task/${board}/${name}`);
  const own = {
    title: useField('title'),
    body: useField('body'),
    key: useField('key'),
    after: useField('after'),
  };
  const [where, review, check, base] = [
    useField('where'),
    useField('review'),
    useField('check'),
    useField('base'),
  ];
  const [priority, assignee, at] = [useField('priority'), useField('assignee'), useField('at')];
  const [timeLimit, otherBoard] = [useField('timeLimit'), useField('board')];
  // What is left from an earlier task must not go along unseen.
  const [hadOptions] = useState(
    [own.key, check, base, priority, assignee, at, timeLimit, otherBoard].some(given),
  );

  const { value: places, refusal } = useLive(() => read<Places>('view/places', { board }), { topics: [] });
  const choices = places ? choicesOf(places) : [];
  const { label: chosen, workspace } =
    choices.find(({ label }) => label === where[0]) ?? placeOf(places?.usual);
  const worktree = typeof workspace === 'object' && 'worktree' in workspace ? workspace : undefined;

  const { send, isSending, outcome } = useRequest('view/task', outcomeOfTask);
  const add = async () => {
    const target = given(otherBoard) ?? board;
    const task = {
      title: own.title[0].trim(),
      body: given(own.body),
      key: given(own.key),
      after: parentsIn(own.after),
      workspace: worktree ? { ...worktree, base: given(base) } : workspace,
      review: given(review) && true,
      check: given(check),
      priority: given(priority) && Number(priority[0]),
      assignee: given(assignee),
      at: given(at) && new Date(at[0]).toISOString(),
      timeLimit: given(timeLimit),
    };
    if (!places || !(await send({ board: target, task }))) return;
    for (const [, setText] of [...Object.values(own), otherBoard]) setText('');
    if (target !== board) location.replace(boardHref(target, { add: 'task' }));
  };

  return (
    <PanelForm
      submit="Add the task"
      isSending={isSending || !places}
      onSubmit={() => void add()}
      outcome={refusal === undefined ? outcome : { isGood: false, text: refusal }}
    >
      {children}
      <Field label="Title" required draft={own.title} />
      <Field label="Details, for its worker" type="lines" draft={own.body} />
      <Parents board={board} draft={own.after} />
      <label>
        Works in
        <select value={chosen} onChange={({ currentTarget }) => where[1](currentTarget.value)}>
          {choices.map(({ label }) => (
            <option key={label} value={label}>
              {label}
            </option>
          ))}
        </select>
      </label>
      {places?.repositories.length === 0 && (
        <p class="faint">
          For work that you can review and merge, start <code>handraise serve</code> in a git repository.
        </p>
      )}
      <label class="tick">
        <input
          type="checkbox"
          checked={review[0] !== ''}
          onChange={({ currentTarget }) => review[1](currentTarget.checked ? 'yes' : '')}
        />
        Always send it to review
      </label>
      {/* The browser says what is wrong with a field only if that is in sight. */}
      <details open={hadOptions} onInvalidCapture={({ currentTarget }) => (currentTarget.open = true)}>
        <summary>More options</summary>
        <div class="fields">
          <Field
            label="Check, a command that its work must pass"
            isCode
            placeholder="npm test"
            draft={check}
          />
          <Field label="Priority, where higher goes first" type="number" placeholder="0" draft={priority} />
          <Field label="Assignee" isCode draft={assignee} />
          <Field label="Key, a name for it" isCode draft={own.key} />
          <Field label="Not before" type="time" draft={at} />
          <Field label="Time limit for each attempt" isCode placeholder="30m" draft={timeLimit} />
          {worktree && <Field label="Its branch starts from" isCode placeholder="HEAD" draft={base} />}
          <Field label="On another board, or a new one" isCode placeholder={board} draft={otherBoard} />
        </div>
      </details>
    </PanelForm>
  );
}

const parentsIn = ([text]: Draft) => text.split('\n').flatMap((name) => name.trim() || []);

/** One picker for each parent, and one for the next. */
function Parents({ board, draft: [text, setText] }: { board: string; draft: Draft }) {
  const tasks = useLatestTasks(board);
  const parents = text.split('\n').filter(Boolean);
  if (tasks.length === 0 && parents.length === 0) return null;
  const all = [...parents, ''];
  return (
    <>
      {all.map((parent, index) => (
        <TaskPicker
          label={index === 0 ? 'Comes after' : 'And after'}
          tasks={tasks}
          value={parent}
          onChange={(task) => setText(all.with(index, task).filter(Boolean).join('\n'))}
        />
      ))}
    </>
  );
}
