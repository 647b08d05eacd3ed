import type { NotificationSubject } from '../../machines/notification/machine.js';
import { taskKind } from '../board/task-kind.js';
import { viewTask } from '../board/task-view.js';
import type { Audience } from '../config/channels.js';
import { namePattern } from '../config/policy/compile-rule.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { InboxItem } from '../inbox.js';
import { promptKind, type StoredPrompt } from '../prompts/prompt-kind.js';
import { viewPrompt } from '../prompts/prompt-view.js';
import { sessionOfTask } from '../prompts/task-session.js';

export type ItemAddress = Pick<NotificationSubject, 'kind' | 'id'>;

/** Whose business an item is. */
interface Concern {
  session: string;
  /** The groups that were asked at first, and then those of each later time that more people were. */
  rounds: string[][];
}

/** An item while it is in the inbox, as far as that can be told without reading its input. */
export interface WaitingItem extends Concern {
  /** Rises each time that the item comes back. */
  occurrence: number;
  edits: number | undefined;
  /** The `seq` of its last change. */
  revision: number;
  /** The item as it was found. An input may be megabytes, so it is read later, outside the write lock. */
  view(reader: ActorReader): Promise<InboxItem>;
}

/** Gives nothing unless the prompt or the task is in the inbox. */
export async function findWaitingItem(
  reader: ActorReader,
  { kind, id }: ItemAddress,
): Promise<WaitingItem | undefined> {
  if (kind === 'prompt') {
    const prompt = await reader.get(promptKind, id);
    if (!prompt?.snapshot.hasTag('needsHuman')) return undefined;
    const { timesUnknown = 0, timesNotRun = 0 } = prompt.snapshot.context;
    return {
      ...concernOf(prompt),
      occurrence: timesUnknown + timesNotRun,
      edits: editsOf(prompt),
      revision: prompt.row.changedSeq,
      view: (later) => viewPrompt(later, prompt),
    };
  }
  const task = await reader.get(taskKind, id);
  if (!task?.snapshot.hasTag('needsHuman')) return undefined;
  return {
    session: sessionOfTask(id),
    rounds: [[]],
    occurrence: task.snapshot.context.handovers ?? 0,
    edits: undefined,
    revision: task.row.changedSeq,
    view: async (later) => ({ kind, ...(await viewTask(later, task)) }),
  };
}

/** More people are asked at an escalation, and when an edit or a request that joins adds approvers. */
export function concernOf({ snapshot }: StoredPrompt): Concern {
  const { request, raisedAt, floor, quorums = [] } = snapshot.context;
  const askings = quorums.flatMap(({ wanted, since, escalatedAt }) => [
    { at: since, group: wanted.group },
    ...escalatedAt.map((at, index) => ({ at, group: wanted.escalate[index]?.group })),
  ]);
  const askedAt = floor?.givenAt ?? raisedAt;
  // A tenant's people are the group of its name.
  if (quorums.length === 0) askings.push({ at: askedAt, group: request.tenant });
  const times = new Set([askedAt, ...askings.map(({ at }) => at)]);
  const groupsAt = (time: number) => askings.flatMap(({ at, group }) => (at === time && group) || []);
  return { session: request.session, rounds: [...times].toSorted((one, other) => one - other).map(groupsAt) };
}

/** Absent for none. */
export const editsOf = ({ snapshot }: StoredPrompt): number | undefined => snapshot.context.edit?.number;

/** The number of the latest round that the audience is to hear of, from 0, or -1 if the item is not theirs. */
export function escalationFor({ groups, sessions }: Audience, { session, rounds }: Concern): number {
  if (sessions && !sessions.some((pattern) => namePattern(pattern)(session))) return -1;
  return rounds.findLastIndex((asked) => !groups || asked.some((group) => groups.includes(group)));
}

export const isFor = (audience: Audience, item: Concern): boolean => escalationFor(audience, item) >= 0;
