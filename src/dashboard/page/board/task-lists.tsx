import { useState } from 'preact/hooks';
import type { Task } from '../../../index.js';
import type { Page } from '../../view/page.js';
import type { ListedTask } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { perform } from '../action.js';
import { read } from '../api.js';
import { usePages } from '../live/use-pages.js';
import { ActionButton } from '../parts/arming.js';
import { Badge } from '../parts/badge.js';
import { useDraft } from '../parts/drafts.js';
import { More } from '../parts/more.js';
import { Text } from '../parts/text.js';
import { boardHref } from './address.js';
import { Field } from './fields.js';
import { actOn, Confirm, isFinished } from './steering.js';
import { Note } from './task-parts.js';
import { TaskPicker, useLatestTasks } from './task-picker.js';

export function TaskLine({ board, task }: { board: string; task: ListedTask }) {
  return (
    <a class="line" href={boardHref(board, { task: task.id })}>
      <span class="grow">
        <Text>{task.title}</Text>
      </span>
      <Badge state={task.state} />
    </a>
  );
}

const useRelatives = ({ board, id }: Task, side: 'parents' | 'children') =>
  usePages((cursor) => read<Page<ListedTask>>('view/relatives', { board, id, side, cursor }), {
    topics: [topics.kind('task')],
  });

export function Parents({ task }: { task: Task }) {
  const list = useRelatives(task, 'parents');
  const { items: parents } = list;
  if (!parents || (parents.length === 0 && isFinished(task))) return null;
  return (
    <>
      <h2>Comes after</h2>
      {parents.map((parent) => (
        <div key={parent.id} class="parent">
          <TaskLine board={task.board} task={parent} />
          {!isFinished(task) && (
            <Confirm
              label="Unlink"
              name={`Unlink ${parent.title}`}
              warning="With no other parent to wait for, it may start at once, and without this one's work."
              submit="Stop waiting for it"
              act={() => actOn(task, 'unlink', 'Unlinked', { after: parent.id })}
            />
          )}
        </div>
      ))}
      <More list={list} of="parents" />
      {!isFinished(task) && <NewParent task={task} others={parents} />}
    </>
  );
}

function NewParent({ task, others }: { task: Task; others: ListedTask[] }) {
  const [after, setAfter] = useState('');
  const tasks = useLatestTasks(task.board).filter(
    ({ id }) => ![task, ...others].some((one) => one.id === id),
  );
  return (
    <div class="fields">
      <TaskPicker label="Make it wait for" tasks={tasks} value={after} onChange={setAfter} />
      {after && (
        <div class="buttons">
          <ActionButton act={actOn(task, 'link', 'Linked', { after })} onDone={() => setAfter('')}>
            Link
          </ActionButton>
        </div>
      )}
    </div>
  );
}

export function Children({ task }: { task: Task }) {
  const list = useRelatives(task, 'children');
  if (!list.items?.length && !list.hasMore) return null;
  return (
    <>
      <h2>Comes before</h2>
      {list.items?.map((child) => (
        <TaskLine key={child.id} board={task.board} task={child} />
      ))}
      <More list={list} of="children" />
    </>
  );
}

/** The latest first, under the field for another. */
export function Notes({ task }: { task: Task }) {
  const { board, id } = task;
  const list = usePages(
    (cursor) => read<Page<Task['comments'][number]>>('view/notes', { board, id, cursor }),
    {
      topics: [topics.actor('task', id)],
    },
  );
  const [text, setText] = useDraft(`${id}/comment`);
  const [isSending, setSending] = useState(false);
  const comment = async () => {
    if (isSending) return;
    setSending(true);
    if (await perform(actOn(task, 'comment', 'Commented', { text }))) setText('');
    setSending(false);
  };
  return (
    <>
      <h2>Notes</h2>
      <div class="fields comment">
        <Field
          label={isFinished(task) ? 'A comment' : 'A comment, which its next worker reads'}
          type="lines"
          draft={[text, setText]}
        />
        {text.trim() && (
          <div class="buttons">
            <button aria-disabled={isSending} onClick={() => void comment()}>
              Comment
            </button>
          </div>
        )}
      </div>
      {list.items?.map((note) => (
        <Note {...note} />
      ))}
      <More list={list} of="notes" />
    </>
  );
}
