import type { TaskAction } from '../board/actions.js';
import type { Answer } from '../prompts/answer.js';
import { bindingsOf, isRefusal } from './bindings.js';
import { tooLateFor, type Delivery } from './deliver.js';
import { layOut, type Layout } from './layout.js';
import {
  BROWSING,
  choicesOf,
  cursorOn,
  disarm,
  isArmed,
  positionOf,
  withItems,
  type Cursor,
  type InboxState,
  type Mode,
} from './state.js';
import type { Key } from './terminal.js';

/** What a key leads to. */
export interface Pressed {
  state: InboxState;
  send?: Delivery;
  quits?: true;
}

type Typing = Extract<Mode, { name: 'typing' }>;

const MOVES = new Map([
  ['up', -1],
  ['k', -1],
  ['down', 1],
  ['j', 1],
]);

/** In pages. */
const SCROLLS = new Map([
  [' ', 1],
  ['pagedown', 1],
  ['b', -1],
  ['pageup', -1],
  ['G', Infinity],
  ['end', Infinity],
  ['g', -Infinity],
  ['home', -Infinity],
]);

export function press(state: InboxState, key: Key): Pressed {
  const { cursor } = state;
  const layout = cursor && layOut(state, cursor);
  if (layout && cursor.mode.name === 'typing') return type(state, cursor, cursor.mode, key);
  if (key.pasted) return { state: warn(disarm(state), 'Pasted text answers nothing.') };
  if (key.name === 'q') return { state, quits: true };
  if (!layout) return { state };
  if (key.name === 'escape') return { state: backToList(state, cursor) };

  const pages = SCROLLS.get(key.name);
  if (pages) return { state: scroll(state, cursor, layout, pages) };
  const step = MOVES.get(key.name);
  if (step && cursor.mode.name === 'browsing') return { state: move(state, step) };
  return pressBinding(state, cursor, key);
}

function pressBinding(state: InboxState, cursor: Cursor, key: Key): Pressed {
  const binding = bindingsOf(cursor).find((candidate) => candidate.key === key.name);
  if (!isArmed(state)) {
    // Each early key restarts the delay, so a key that is held down never answers.
    return {
      state: binding
        ? warn(disarm(state), 'Too soon: read this one first, then press again.')
        : disarm(state),
    };
  }
  if (!binding) return { state };
  if (!cursor.hasShownEnd && !isRefusal(binding)) {
    return { state: warn(state, 'Part of it is out of sight. Scroll to its end first.') };
  }
  if ('answer' in binding) return send(state, cursor, binding.answer);
  if ('act' in binding) return sendToTask(state, cursor, binding.act);
  return { state: { ...state, notice: undefined, cursor: { ...cursor, mode: binding.mode } } };
}

function type(state: InboxState, cursor: Cursor, mode: Typing, key: Key): Pressed {
  const typed = (text: string) => ({ state: { ...state, cursor: { ...cursor, mode: { ...mode, text } } } });
  if (key.text) return typed(mode.text + key.text);
  switch (key.name) {
    case 'backspace':
      return typed(mode.text.replace(/.$/su, ''));
    case 'ctrl+w':
      return typed(mode.text.replace(/\S*\s*$/u, ''));
    case 'ctrl+u':
      return typed('');
    case 'escape':
      return { state: backToList(state, cursor) };
    case 'return':
      return key.pasted ? typed(`${mode.text}\n`) : submit(state, cursor, mode);
    default:
      return { state };
  }
}

function submit(state: InboxState, cursor: Cursor, mode: Typing): Pressed {
  const text = mode.text.trim();
  if (mode.verb === 'approve' || mode.verb === 'deny')
    return send(state, cursor, { verb: mode.verb, reason: text });
  if (mode.verb === 'unblock') return sendToTask(state, cursor, { verb: 'unblock', note: text });
  if (mode.verb === 'requestChanges')
    return text ? sendToTask(state, cursor, { verb: 'requestChanges', feedback: text }) : { state };
  const choices = choicesOf(cursor.item);
  const reply = (/^\d+$/.test(text) && choices[Number(text) - 1]) || text;
  return reply ? send(state, cursor, { verb: 'reply', text: reply }) : { state };
}

function send(state: InboxState, cursor: Cursor, answer: Answer): Pressed {
  const { item } = cursor;
  const digest = item.kind === 'task' ? undefined : item.digest;
  return { state: disarm(backToList(state, cursor)), send: { id: item.id, digest, answer } };
}

function sendToTask(state: InboxState, cursor: Cursor, action: TaskAction): Pressed {
  const { item: task } = cursor;
  if (task.kind !== 'task') return { state };
  const next = disarm(backToList(state, cursor));
  // While the note was typed, the task may have left and come back with another question.
  return positionOf(state) === -1
    ? { state: warn(next, tooLateFor(task)) }
    : { state: next, send: { task, act: action } };
}

/** The item may have left the list meanwhile. */
function backToList(state: InboxState, cursor: Cursor): InboxState {
  return withItems({ ...state, notice: undefined, cursor: { ...cursor, mode: BROWSING } }, state.items ?? []);
}

function move(state: InboxState, step: number): InboxState {
  const item = state.items?.[positionOf(state) + step];
  return item ? { ...state, notice: undefined, cursor: cursorOn(item) } : state;
}

function scroll(state: InboxState, cursor: Cursor, layout: Layout, pages: number): InboxState {
  const wanted = layout.scroll + pages * (layout.detailRows - 1);
  return {
    ...state,
    notice: undefined,
    cursor: { ...cursor, scroll: wanted >= layout.scrollMax ? Infinity : Math.max(0, wanted) },
  };
}

function warn(state: InboxState, text: string): InboxState {
  return { ...state, notice: { text, tone: 'yellow' } };
}
