import type { Prompt, Task, WorkspaceLocation } from '../../index.js';
import { questionOf } from '../../text/describe-task.js';

export interface TaskItem extends Task {
  kind: 'task';
  /** The prompt that nobody answered, whose call an unblock can approve. */
  missed?: Prompt;
  place?: WorkspaceLocation;
  /** How often it has left the inbox while we watched, perhaps too briefly for any read to notice. */
  departures: number;
}

/** One row of the inbox. */
export type Item = Prompt | TaskItem;

/**
 * A prompt that comes back as an unknown call asks a new question, so it counts as another.
 * So does a task that is blocked again, or is back for another review.
 */
export function entryOf(item: Item): string {
  return item.kind === 'task' ? `${questionOf(item)} ${item.departures}` : `${item.id} ${item.state}`;
}

export const choicesOf = (item: Item): readonly string[] =>
  item.kind === 'task' ? [] : (item.choices ?? []);
