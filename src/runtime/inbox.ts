import { filter, map, type Observable } from 'rxjs';
import * as z from 'zod';
import { parseArgument } from '../base/arguments.js';
import { tasksNeedingHuman } from './board/queries.js';
import { taskKind } from './board/task-kind.js';
import type { Task } from './board/task-view.js';
import type { Context } from './context.js';
import { statesTagged } from './engine/actor-kind.js';
import type { Engine } from './engine/engine.js';
import { journalRows, toEvent } from './engine/events.js';
import type { JournalRow } from './engine/store.js';
import type { Identity } from './prompts/audience.js';
import { identityArgument, PersonalPrompts } from './prompts/personal-prompts.js';
import { promptKind } from './prompts/prompt-kind.js';
import type { Prompt } from './prompts/prompt-view.js';
import { promptsNeedingHuman } from './prompts/prompts.js';

/** Something that waits on a human. Its `kind` tells a task from a prompt. */
export type InboxItem = Prompt | (Task & { kind: 'task' });

export interface InboxOptions {
  /** At most this many prompts, and as many tasks, so that a flood of one hides none of the other. */
  limit?: number;
  /** Only what waits on this person. You vouch for their name and their groups. */
  for?: Identity;
}

const inboxOptions = z.lazy(() =>
  z.strictObject({
    limit: z.int().nonnegative().optional(),
    for: identityArgument.optional(),
  }),
);

/** @internal */
export async function readInbox(context: Context, options: InboxOptions): Promise<InboxItem[]> {
  const { engine } = context;
  const { limit, for: person } = parseArgument(inboxOptions, options, 'options');
  const theirs = person && new PersonalPrompts(context, person);
  const prompts = await (theirs ? theirs.waiting(limit) : promptsNeedingHuman(engine, limit));
  const tasks = !theirs || theirs.getsTheRest ? await tasksNeedingHuman(engine, limit) : [];
  return [...prompts, ...tasks.map((task) => ({ kind: 'task' as const, ...task }))].toSorted(
    (one, other) => waitingSince(one) - waitingSince(other),
  );
}

/** A task most often comes to a human as an attempt ends. */
function waitingSince(item: InboxItem): number {
  return Date.parse(item.kind === 'task' ? (item.attempts.at(-1)?.endedAt ?? item.addedAt) : item.raisedAt);
}

/** @internal A prompt or a task came into the inbox, changed there, or left it. */
export interface InboxChange {
  kind: 'prompt' | 'task';
  id: string;
  /** A task's. */
  board?: string;
  isWaiting: boolean;
}

/** @internal The charts say what waits on a human, by the tag `needsHuman`. */
export const inboxKinds = (
  [
    { name: 'prompt', kind: promptKind },
    { name: 'task', kind: taskKind },
  ] as const
).map(({ name, kind }) => ({ name, kind, states: statesTagged(kind.machine, 'needsHuman') }));

/**
 * What happens to the inbox after that `seq`, or from now on: the one stream that the terminal, the page and
 * the notifier follow. `onRow` sees every entry, for a follower that would otherwise read the journal twice.
 * It names items and holds none, since an input may be megabytes. Subscribe first, and then read.
 * @internal
 */
export function inboxChanges(
  engine: Engine,
  after?: number,
  onRow?: (row: JournalRow) => void,
): Observable<InboxChange> {
  return journalRows(engine, after).pipe(
    map((row) => {
      onRow?.(row);
      const { name, states = [] } = inboxKinds.find((one) => one.name === row.kind) ?? {};
      const isWaiting = states.includes(row.to);
      if (!name || !(isWaiting || states.includes(row.from))) return undefined;
      return {
        kind: name,
        id: row.id,
        board: name === 'task' ? toEvent(row, engine).board : undefined,
        isWaiting,
      };
    }),
    filter((change) => change !== undefined),
  );
}
