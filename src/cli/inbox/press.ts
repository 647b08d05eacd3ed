import { hear, isTyping, SLIPS, type Situation, type Slip } from '../../text/keystrokes.js';
import type { TaskAction } from '../board/actions.js';
import type { Answer } from '../prompts/answer.js';
import { bindingsOf, isRefusal, wantsText } from './bindings.js';
import { tooLateFor, type Delivery } from './deliver.js';
import { layOut, type Layout } from './layout.js';
import {
  BROWSING,
  choicesOf,
  cursorOn,
  disarm,
  isArmed,
  positionOf,
  QUIT_KEY,
  withItems,
  withoutWaitingKey,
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

const PART_OF_TYPING = new Set(['return', 'backspace', 'delete', 'ctrl+w', 'ctrl+u']);

export function press(state: InboxState, key: Key): Pressed {
  const { cursor, keystrokes, monotonicNow } = state;
  const layout = cursor && layOut(state, cursor);
  if (layout && cursor.mode.name === 'typing') return type(state, cursor, cursor.mode, key, layout);
  const replyTo = layout && isArmed(state) && wantsText(cursor.item) ? cursor : undefined;
  const typing = { ...state, keystrokes: { lastAt: monotonicNow, wasTyped: true } };

  if (key.pasted) {
    // The wait begins again, or a paste that ends its line would send itself.
    if (replyTo && key.text && !isTyping(keystrokes, monotonicNow))
      return { state: disarm(beginReply(state, replyTo, (keystrokes.waiting?.key ?? '') + key.text)) };
    return { state: warn(disarm(typing), 'Pasted text answers nothing.') };
  }
  if (key.text) return pressCharacter(state, key.text, replyTo);
  if (PART_OF_TYPING.has(key.name) && isTyping(keystrokes, monotonicNow))
    return { state: slip(typing, 'typing') };
  if (!keystrokes.waiting) return act(state, key.name);
  if (key.name !== 'return') return { state: slip(withoutWaitingKey(state), 'calledOff') };
  // Enter says that the waiting key was meant. Where a reply is wanted, it was meant as that.
  return replyTo
    ? { state: beginReply(state, replyTo, keystrokes.waiting.key) }
    : act(withoutWaitingKey(state), keystrokes.waiting.key);
}

/** Lets the waiting key act, once it has stood alone for long enough. */
export function pressIfDue(state: InboxState): Pressed {
  const { waiting } = state.keystrokes;
  return waiting && state.monotonicNow >= waiting.dueAt
    ? act(withoutWaitingKey(state), waiting.key)
    : { state };
}

function pressCharacter(before: InboxState, key: string, replyTo: Cursor | undefined): Pressed {
  const situation = { role: roleOf(before, key), isArmed: isArmed(before), takesText: replyTo !== undefined };
  const [keystrokes, verdict] = hear(before.keystrokes, key, before.monotonicNow, situation);
  const state = { ...before, keystrokes };
  switch (verdict.type) {
    case 'wait':
      return { state };
    case 'slip':
      return { state: slip(state, verdict.slip) };
    case 'text':
      return { state: replyTo ? beginReply(state, replyTo, verdict.text) : state };
    case 'act':
      return act(verdict.times > 1 ? act(state, key).state : state, key);
  }
}

function roleOf(state: InboxState, key: string): Situation['role'] {
  const { cursor } = state;
  if (key === QUIT_KEY) return 'quits';
  if (SCROLLS.has(key) || MOVES.has(key)) return 'looks';
  const binding = cursor && bindingsOf(cursor).find((candidate) => candidate.key === key);
  if (!binding) return undefined;
  // A menu answers nothing, and nor does a key whose item has yet to be read.
  const opensMenu = 'mode' in binding && binding.mode.name === 'remembering';
  if (isArmed(state) && (opensMenu || !(cursor.hasShownEnd || isRefusal(binding)))) return 'looks';
  return cursor.mode.name === 'remembering' ? 'grants' : 'answers';
}

/** Does what a key is for, now that it is known to be meant. */
function act(state: InboxState, key: string): Pressed {
  const { cursor } = state;
  const layout = cursor && layOut(state, cursor);
  if (key === QUIT_KEY) return { state, quits: true };
  if (!layout) return { state };
  if (key === 'escape') return { state: backToList(state, cursor) };

  const pages = SCROLLS.get(key);
  if (pages) return { state: scroll(state, cursor, layout, pages) };
  const step = MOVES.get(key);
  if (step && cursor.mode.name === 'browsing') return { state: move(state, step) };

  const binding = bindingsOf(cursor).find((candidate) => candidate.key === key);
  if (!binding) return { state };
  if (!cursor.hasShownEnd && !isRefusal(binding)) {
    return { state: warn(state, 'Part of it is out of sight. Scroll to its end first.') };
  }
  if ('answer' in binding) return send(state, cursor, binding.answer);
  if ('act' in binding) return sendToTask(state, cursor, binding.act);
  return { state: enter(state, cursor, binding.mode) };
}

/** Each early key restarts the delay, so a key that is held down never answers. */
function slip(state: InboxState, kind: Slip): InboxState {
  const { cursor } = state;
  const left = kind === 'typing' && cursor?.mode.name === 'remembering' ? backToList(state, cursor) : state;
  return warn(kind === 'calledOff' ? left : disarm(left), SLIPS[kind]);
}

const draftName = ({ item }: Cursor, { verb }: Typing) => `${item.id} ${verb}`;

const beginReply = (state: InboxState, cursor: Cursor, text: string) =>
  enter(withoutWaitingKey(state), cursor, { name: 'typing', verb: 'reply', text });

/** A menu's keys wait as an item's do, and a text goes on where it was left. */
function enter(before: InboxState, cursor: Cursor, mode: Mode): InboxState {
  const state = { ...before, notice: undefined };
  if (mode.name !== 'typing') return { ...state, cursor: { ...cursor, mode, armsAt: undefined } };
  const { [draftName(cursor, mode)]: draft = '', ...drafts } = state.drafts;
  return { ...state, drafts, cursor: { ...cursor, mode: { ...mode, text: draft + mode.text } } };
}

function type(state: InboxState, cursor: Cursor, mode: Typing, key: Key, layout: Layout): Pressed {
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
      return { state: backToList(withDraft(state, cursor, mode), cursor) };
    case 'return':
      if (key.pasted) return typed(`${mode.text}\n`);
      if (mode.verb === 'reply' && !cursor.hasShownEnd) return { state: scroll(state, cursor, layout, 1) };
      if (!isArmed(state)) return { state };
      return submit(state, cursor, mode);
    default:
      return { state };
  }
}

const withDraft = (state: InboxState, cursor: Cursor, mode: Typing): InboxState => ({
  ...state,
  drafts: { ...state.drafts, [draftName(cursor, mode)]: mode.text },
});

function submit(before: InboxState, cursor: Cursor, mode: Typing): Pressed {
  // The text is kept in case it is refused, unless it is a mere number. What is typed next is for no other item.
  const kept =
    choicesOf(cursor.item).length > 0 && mode.verb === 'reply' ? before : withDraft(before, cursor, mode);
  const state = { ...kept, keystrokes: { lastAt: before.monotonicNow, wasTyped: false } };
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
