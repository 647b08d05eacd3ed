import type { Answer } from '../answer.js';
import { bindingsOf, isRefusal } from './bindings.js';
import type { Key } from './keyboard.js';
import { layOut, type Layout } from './layout.js';
import {
  BROWSING,
  cursorOn,
  disarm,
  isArmed,
  positionOf,
  withPrompts,
  type Cursor,
  type InboxState,
  type Mode,
} from './state.js';

/** What a key leads to. An answer names its prompt, so it cannot reach any other. */
export interface Pressed {
  state: InboxState;
  send?: { id: string; answer: Answer };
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
  return act(state, cursor, key);
}

function act(state: InboxState, cursor: Cursor, key: Key): Pressed {
  const binding = bindingsOf(cursor).find((candidate) => candidate.key === key.name);
  if (!isArmed(state)) {
    // Each early key starts the moment again, so a key that is held down never outlasts it.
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
  if (mode.verb === 'deny') return send(state, cursor, { verb: 'deny', reason: text });
  const { choices = [] } = cursor.prompt;
  const reply = (/^\d+$/.test(text) && choices[Number(text) - 1]) || text;
  return reply ? send(state, cursor, { verb: 'reply', text: reply }) : { state };
}

function send(state: InboxState, cursor: Cursor, answer: Answer): Pressed {
  return { state: disarm(backToList(state, cursor)), send: { id: cursor.prompt.id, answer } };
}

/** The prompt may have left the list meanwhile. */
function backToList(state: InboxState, cursor: Cursor): InboxState {
  return withPrompts(
    { ...state, notice: undefined, cursor: { ...cursor, mode: BROWSING } },
    state.prompts ?? [],
  );
}

function move(state: InboxState, step: number): InboxState {
  const prompt = state.prompts?.[positionOf(state) + step];
  return prompt ? { ...state, notice: undefined, cursor: cursorOn(prompt) } : state;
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
