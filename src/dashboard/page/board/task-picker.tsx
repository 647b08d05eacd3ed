import { useState } from 'preact/hooks';
import { visible } from '../../../base/visible.js';
import { excerpt } from '../../../text/describe.js';
import type { ListedTask } from '../../view/task-views.js';
import { topics } from '../../view/topics.js';
import { read } from '../api.js';
import { useLive } from '../live/use-live.js';
import { Field } from './fields.js';

/** No task's id or key is blank. */
const BY_NAME = ' ';

export const useLatestTasks = (board: string): ListedTask[] =>
  useLive(() => read<ListedTask[]>('view/latest-tasks', { board }), { topics: [topics.kind('task')] })
    .value ?? [];

interface PickerProps {
  label: string;
  tasks: ListedTask[];
  /** An id, a key, or nothing. */
  value: string;
  onChange: (task: string) => void;
}

/** Offers the latest tasks, and takes the key or id of any other. */
export function TaskPicker({ label, tasks, value, onChange }: PickerProps) {
  const [wantsName, setWantsName] = useState(false);
  const isByName = wantsName || (value !== '' && !tasks.some(({ id }) => id === value));
  const choose = (chosen: string) => {
    setWantsName(chosen === BY_NAME);
    onChange(chosen.trim());
  };
  return (
    <>
      <label>
        {label}
        <select
          value={isByName ? BY_NAME : value}
          onChange={({ currentTarget }) => choose(currentTarget.value)}
        >
          <option value="">Nothing</option>
          {tasks.map(({ id, title }) => (
            <option key={id} value={id}>
              {visible(excerpt(title, 80))}
            </option>
          ))}
          <option value={BY_NAME}>An earlier task, by its key or id</option>
        </select>
      </label>
      {isByName && <Field label="Its key or id" isCode draft={[value, onChange]} />}
    </>
  );
}
