import type { Prompt } from '../../index.js';

/** Longer than the pause before a held key starts to repeat, which is 660 ms under X11. */
export const ARMING_MS = 700;

/** The clock ticks several times within this, unless the process is busy or stopped. */
const STALL_MS = 400;

export interface Size {
  columns: number;
  rows: number;
}

/** What the next key means. */
export type Mode =
  | { name: 'browsing' }
  | { name: 'remembering' }
  | { name: 'typing'; verb: 'deny' | 'reply'; text: string };

/** The prompt that keys act on. Every fact about the human's view of it starts afresh with the next one. */
export interface Cursor {
  /** It outlives its place in the list while the human is in the middle of an answer. */
  prompt: Prompt;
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
  prompts?: readonly Prompt[];
  cursor?: Cursor;
  notice?: Notice;
  size: Size;
  now: number;
  monotonicNow: number;
}

export type Time = Pick<InboxState, 'now' | 'monotonicNow'>;

export const BROWSING: Mode = { name: 'browsing' };

export function cursorOn(prompt: Prompt): Cursor {
  return { prompt, mode: BROWSING, scroll: 0, hasShownEnd: false };
}

/** A prompt that comes back as an unknown call asks a new question, so it counts as another. */
export function entryOf({ id, state }: Prompt): string {
  return `${id} ${state}`;
}

/** The cursor's place in the list, or -1. */
export function positionOf({ prompts = [], cursor }: InboxState): number {
  return prompts.findIndex(({ id, state }) => id === cursor?.prompt.id && state === cursor.prompt.state);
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

/** A stall arms nothing: a key that is read after it may have been pressed at its very start. */
export function withTime(state: InboxState, time: Time): InboxState {
  const next = { ...state, ...time };
  return !isArmed(state) && time.monotonicNow - state.monotonicNow > STALL_MS ? disarm(next) : next;
}

/** Keeps the cursor on its prompt wherever that has moved to. If it has gone, the next one takes its place. */
export function withPrompts(state: InboxState, prompts: readonly Prompt[]): InboxState {
  const next = { ...state, prompts };
  // The rest of a half-typed answer must not land on another prompt as commands.
  if (positionOf(next) !== -1 || (state.cursor && state.cursor.mode.name !== 'browsing')) return next;
  const heir = prompts[Math.max(0, positionOf(state))] ?? prompts.at(-1);
  return { ...next, cursor: heir && cursorOn(heir) };
}
