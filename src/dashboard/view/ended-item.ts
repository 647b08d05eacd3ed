import type { Handraise, JournalEvent } from '../../index.js';
import { storyOf } from '../../text/story.js';
import type { ItemDetail } from './inbox-item.js';
import { outcomeOf } from './past.js';

/** What an item's link shows once nothing is to be answered. */
export interface EndedItem {
  title: string;
  /** Absent for a task that a person may no longer look at. */
  detail?: ItemDetail;
  /** Oldest first. */
  story: StoryLine[];
  /** How many lines are left out before those. */
  earlier: number;
}

interface StoryLine {
  at: string;
  by?: string;
  text: string;
}

/** Refused answers are on the record too, and nothing limits their number. */
const MOST_LINES = 200;

const ARRIVALS: Record<string, string | undefined> = { review: 'asked for a review', blocked: 'blocked' };

/** The events by which a task comes to a human, or leaves. */
export const isHandover = ({ from, to }: JournalEvent): boolean => from in ARRIVALS || to in ARRIVALS;

class LatestLines {
  readonly story: StoryLine[] = [];
  earlier = 0;

  add(line: StoryLine): void {
    if (this.story.push(line) <= MOST_LINES) return;
    this.story.shift();
    this.earlier++;
  }
}

export async function endedPrompt(hr: Handraise, detail: ItemDetail): Promise<EndedItem> {
  const { id, title } = detail.item;
  const lines = new LatestLines();
  for await (const entry of hr.audit({ id })) {
    const { at, type, by, session, input } = entry;
    // The request and the result stand beside the story, and whole.
    const text = storyOf({ ...entry, input: type === 'ask' ? undefined : input, result: undefined });
    lines.add({ at, by: by ?? (type === 'ask' ? session : undefined), text });
  }
  return { title, detail, story: lines.story, earlier: lines.earlier };
}

/** Nothing, unless there is a `detail` or the task has been in the inbox. */
export async function endedTask(
  hr: Handraise,
  id: string,
  detail?: ItemDetail,
): Promise<EndedItem | undefined> {
  if (!(await hr.snapshots.get('task', id))) return undefined;
  const lines = new LatestLines();
  let title = detail?.item.title;
  await hr.events({ kind: 'task', id, live: false }).forEach((event) => {
    const { at, by, from, to, reason } = event;
    title ??= event.title;
    if (from === to || !isHandover(event)) return;
    const what = ARRIVALS[to] ?? outcomeOf(event);
    lines.add({ at, by, text: reason ? `${what}: ${reason}` : what });
  });
  const { story, earlier } = lines;
  return detail || story.length > 0 ? { title: title ?? id, detail, story, earlier } : undefined;
}
