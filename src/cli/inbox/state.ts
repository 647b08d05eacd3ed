import type { Prompt, Task, TaskDiff, WorkspaceLocation } from '../../index.js';
import { questionOf } from '../../text/describe-task.js';
import { ALONE_MS, ARMING_MS, type Keystrokes } from '../../text/keystrokes.js';
import type { ShownPrompt } from '../prompts/detail.js';

/** A longer gap between two ticks means that the process was busy or stopped. */
const STALL_MS = 400;

export interface Size {
  columns: number;
  rows: number;
}

/** What the next key means. */
export type Mode =
  | { name: 'browsing' }
  | { name: 'remembering' }
  | { name: 'typing'; verb: 'approve' | 'deny' | 'reply' | 'requestChanges' | 'unblock'; text: string };

/** The item that keys act on. Each item gets a new cursor, so nothing carries over to the next. */
export interface Cursor {
  /** It outlives its place in the list while the human is in the middle of an answer. */
  item: Item;
  mode: Mode;
  /** `Infinity` keeps the end in sight when the room for it shrinks. */
  scroll: number;
  hasShownEnd: boolean;
  /** When it starts to take answers, by the monotonic clock. Never, until it has been drawn. */
  armsAt?: number;
}

export interface Notice {
  text: string;
  tone: 'green' | 'yellow' | 'red';
}

export interface InboxState {
  /** Absent until the first read. */
  items?: readonly Item[];
  cursor?: Cursor;
  notice?: Notice;
  keystrokes: Keystrokes;
  /** What was typed and has not been recorded, by item and verb. */
  drafts: Readonly<Record<string, string | undefined>>;
  size: Size;
  now: number;
  monotonicNow: number;
}

export type Time = Pick<InboxState, 'now' | 'monotonicNow'>;

export const QUIT_KEY = 'q';

export const BROWSING: Mode = { name: 'browsing' };

export function cursorOn(item: Item): Cursor {
  return { item, mode: BROWSING, scroll: 0, hasShownEnd: false };
}

/** The cursor's place in the list, or -1. */
export function positionOf({ items = [], cursor }: InboxState): number {
  return items.findIndex((item) => item.id === cursor?.item.id && entryOf(item) === entryOf(cursor.item));
}

export function isArmed({ cursor, monotonicNow }: InboxState): boolean {
  return monotonicNow >= (cursor?.armsAt ?? Infinity);
}

/** Starts the wait before an answer again, if it has begun. */
export function disarm(state: InboxState): InboxState {
  const { cursor, monotonicNow } = state;
  return cursor?.armsAt === undefined
    ? state
    : { ...state, cursor: { ...cursor, armsAt: monotonicNow + ARMING_MS } };
}

/** A stall counts as no wait, neither before a key nor after one: a key read after it may have been pressed before. */
export function withTime(state: InboxState, time: Time): InboxState {
  const next = { ...state, ...time };
  if (time.monotonicNow - state.monotonicNow <= STALL_MS) return next;
  const { keystrokes } = state;
  const waiting = keystrokes.waiting && {
    ...keystrokes.waiting,
    dueAt: Math.max(keystrokes.waiting.dueAt, time.monotonicNow + ALONE_MS),
  };
  return { ...(isArmed(state) ? next : disarm(next)), keystrokes: { ...keystrokes, waiting } };
}

export function withoutWaitingKey(state: InboxState): InboxState {
  return { ...state, keystrokes: { ...state.keystrokes, waiting: undefined } };
}

/** Keeps the cursor on its item wherever that has moved to. If it has gone, the next one takes its place. */
export function withItems(state: InboxState, items: readonly Item[]): InboxState {
  const next = { ...state, items };
  const same = items[positionOf(next)];
  // The same request may have more votes by now.
  if (state.cursor && same && same.kind !== 'task' && same.approvers)
    return { ...next, cursor: { ...state.cursor, item: same } };
  // The rest of a half-typed answer must not land on another item as commands.
  if (same || (state.cursor && state.cursor.mode.name !== 'browsing')) return next;
  // By those before it and not by their number, since some of them may have gone with it.
  const earlier = new Set(state.items?.slice(0, Math.max(0, positionOf(state))).map(({ id }) => id));
  const nextItem = items.find(({ id }) => !earlier.has(id)) ?? items.at(-1);
  const isQuitting = state.keystrokes.waiting?.key === QUIT_KEY;
  return { ...(isQuitting ? next : withoutWaitingKey(next)), cursor: nextItem && cursorOn(nextItem) };
}

export interface TaskItem extends Task {
  kind: 'task';
  /** The prompt that nobody answered, whose call an unblock can approve. */
  missed?: Prompt;
  place?: WorkspaceLocation;
  /** Of a review in a worktree, or why that could not be read. */
  diff?: TaskDiff | Error;
  /** How often it has left the inbox while we watched, perhaps too briefly for any read to notice. */
  departures: number;
}

/** One row of the inbox. */
export type Item = ShownPrompt | TaskItem;

/**
 * Identifies what an item asks. A prompt that is edited, or comes back as an unknown call, asks something new,
 * and so does a task that is blocked again, or is back for another review.
 */
export function entryOf(item: Item): string {
  return item.kind === 'task'
    ? `${questionOf(item)} ${item.departures} ${shownCommit(item)}`
    : `${item.id} ${item.state} ${item.run} ${item.digest}`;
}

export const shownCommit = ({ diff }: TaskItem): string | undefined =>
  diff instanceof Error ? undefined : diff?.commit;

export const choicesOf = (item: Item): readonly string[] =>
  item.kind === 'task' ? [] : (item.choices ?? []);
