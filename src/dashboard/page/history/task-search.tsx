import type { FoundTask } from '../../view/past.js';
import { useValue } from '../live/store.js';
import { Badge } from '../parts/badge.js';
import { Text } from '../parts/text.js';
import { hrefOf, query, withQuery } from '../route.js';
import { AddressField } from './address-field.js';
import { Results, useSearch } from './results.js';

/** What the address asks to be found on every board, if anything. */
export const useSoughtWords = (): string | undefined => useValue(query).find?.trim() || undefined;

export function TaskSearchField() {
  return (
    <div class="task-search" role="search">
      <AddressField name="find" type="search" label="Search all boards" placeholder="Search all boards" />
    </div>
  );
}

export function FoundTasks({ words }: { words: string }) {
  const parameters = useValue(query);
  return (
    <div class="found-tasks">
      <Results
        search={useSearch<FoundTask>('view/tasks', { words })}
        of="tasks"
        none="No task on any board matches."
      >
        {({ id, board, name, title, state, assignee }) => (
          <li key={id}>
            <a class="line found" href={withQuery(hrefOf('board', board, id), parameters)}>
              <b>
                <Text>{title}</Text>
              </b>
              <Badge state={state} />
              <span class="whole-line faint">
                <Text>{[board, name, assignee].filter(Boolean).join(' · ')}</Text>
              </span>
            </a>
          </li>
        )}
      </Results>
    </div>
  );
}
