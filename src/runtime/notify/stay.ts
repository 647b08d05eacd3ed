import type { NotificationSubject } from '../../machines/notification.js';
import { taskKind } from '../board/task-kind.js';
import { viewTask } from '../board/task-view.js';
import type { ActorReader } from '../engine/actor-reader.js';
import type { InboxItem } from '../inbox.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt } from '../prompts/prompt-view.js';

export interface Stay {
  occurrence: number;
  /** The item as it was found. An input may be megabytes, so it is read later, outside the write lock. */
  view(reader: ActorReader): Promise<InboxItem>;
}

/** The stay in the inbox that a prompt or a task is on, if it is there. */
export async function currentStay(
  reader: ActorReader,
  { kind, id }: Pick<NotificationSubject, 'kind' | 'id'>,
): Promise<Stay | undefined> {
  if (kind === 'prompt') {
    const prompt = await reader.get(promptKind, id);
    if (!prompt?.snapshot.hasTag('needsHuman')) return undefined;
    return {
      occurrence: prompt.snapshot.context.timesUnknown ?? 0,
      view: (later) => viewPrompt(later, prompt),
    };
  }
  const task = await reader.get(taskKind, id);
  if (!task?.snapshot.hasTag('needsHuman')) return undefined;
  return {
    occurrence: task.snapshot.context.handovers ?? 0,
    view: async (later) => ({ kind, ...(await viewTask(later, task)) }),
  };
}
