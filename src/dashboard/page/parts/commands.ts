import { createAtom } from '@xstate/store';
import { useLayoutEffect, useRef } from 'preact/hooks';
import {
  hear,
  isTyping,
  NO_KEYSTROKES,
  PAUSE_MS,
  type Situation,
  type Slip,
} from '../../../text/keystrokes.js';
import { isInField } from './use-keys.js';

/** What a letter, a digit or the space bar does. */
export interface Command {
  role: NonNullable<Situation['role']>;
  /** False while it is too early to mean it. */
  isArmed?: boolean;
  run: () => void;
}

interface Commands {
  /** What they act on. A change to it calls off a key that is waiting. */
  subject?: string;
  commandOf: (key: string, event: KeyboardEvent) => Command | undefined;
  /** Takes what is typed outside any field, which is otherwise a slip. */
  onText?: (text: string) => void;
  onSlip?: (slip: Slip) => void;
}

const MODIFIERS = new Set(['Shift', 'Control', 'Alt', 'AltGraph', 'Meta', 'CapsLock']);

const ERASERS = new Set(['Backspace', 'Delete']);

/** What a browser calls a key whose character has yet to be composed. */
const UNFINISHED = new Set(['Dead', 'Process']);

/** The key that acts once it has stood alone, and the latest that did nothing. */
export const waitingKey = createAtom<{ key: string; waitMs: number } | undefined>(undefined);
export const latestSlip = createAtom<Slip | undefined>(undefined);

const offers = new Set<{ current: Commands }>();
let keystrokes = NO_KEYSTROKES;
let waiting: { timer: number; run: () => void; offer: object } | undefined;
let slipTimer: number | undefined;

/** Offers commands of one character each, which typed words do not set off. */
export function useCommands(commands: Commands): void {
  const offer = useRef(commands);
  offer.current = commands;
  useLayoutEffect(() => {
    offers.add(offer);
    return () => {
      offers.delete(offer);
      if (waiting?.offer === offer) tellOf('calledOff');
    };
  }, [commands.subject]);
}

addEventListener('keydown', onKeyDown, { capture: true });
addEventListener('pointerdown', () => waiting && tellOf('calledOff'), { capture: true });
addEventListener('paste', (event) => {
  const onText = isInField(event) ? undefined : takerOfText();
  if (!onText) return;
  event.preventDefault();
  onText(event.clipboardData?.getData('text') ?? '');
});

function onKeyDown(event: KeyboardEvent): void {
  const { key, repeat, ctrlKey, metaKey, altKey, target } = event;
  if (MODIFIERS.has(key)) return;
  const now = performance.now();
  const isShortcut = (ctrlKey || metaKey || altKey) && !event.getModifierState('AltGraph');
  const presses =
    key === 'Enter' || (key === ' ' && target instanceof Element && target.matches('button, summary'));

  if (isInField(event)) {
    // What goes on being typed after a field has sent its text is for no other item.
    keystrokes = { ...NO_KEYSTROKES, lastAt: key === 'Enter' ? now : -Infinity };
  } else if ((presses || ERASERS.has(key)) && isTyping(keystrokes, now)) {
    swallow(event);
    keystrokes = { ...keystrokes, lastAt: now };
    tellOf('typing');
  } else if (presses && repeat) swallow(event);
  else if (!isShortcut && (/^.$/u.test(key) || UNFINISHED.has(key))) {
    if (!presses || waiting) onCharacter(event, now);
  } else if (waiting) {
    if (!isShortcut) swallow(event);
    if (key === 'Enter') hurry();
    else tellOf('calledOff');
  }
}

function onCharacter(event: KeyboardEvent, now: number): void {
  const text = UNFINISHED.has(event.key) ? '' : event.key;
  // Only Shift makes a capital, or Caps Lock would turn "this input" into "any input".
  const key = !event.getModifierState('CapsLock')
    ? text
    : event.shiftKey
      ? text.toUpperCase()
      : text.toLowerCase();
  const offer = [...offers].find(({ current }) => current.commandOf(key, event));
  const command = offer?.current.commandOf(key, event);
  if (event.repeat && command && command.role !== 'looks') return;

  const onText = takerOfText();
  const situation = {
    role: command?.role,
    isArmed: command?.isArmed ?? true,
    takesText: onText !== undefined,
  };
  const [after, verdict] = hear(keystrokes, text, now, situation);
  if (text && (command || onText || waiting)) event.preventDefault();
  stopWaiting();
  keystrokes = after;

  if (verdict.type === 'slip') return tellOf(verdict.slip);
  latestSlip.set(undefined);
  if (verdict.type === 'text') onText?.(verdict.text);
  else if (verdict.type === 'act') for (let time = 0; time < verdict.times; time++) command?.run();
  else if (offer && after.waiting) {
    const run = () => {
      stopWaiting();
      // By now the key may do nothing, as when its item has been answered elsewhere.
      offer.current.commandOf(key, event)?.run();
    };
    const waitMs = after.waiting.dueAt - now;
    waiting = { run, offer, timer: window.setTimeout(run, waitMs) };
    waitingKey.set({ key, waitMs });
  }
}

/** Enter says that the waiting key was meant. Where a reply is wanted, it was meant as that. */
function hurry(): void {
  const [onText, text] = [takerOfText(), keystrokes.waiting?.key];
  if (!onText || !text) return waiting?.run();
  stopWaiting();
  onText(text);
}

const takerOfText = () => [...offers].find(({ current }) => current.onText)?.current.onText;

function tellOf(slip: Slip): void {
  stopWaiting();
  latestSlip.set(slip);
  clearTimeout(slipTimer);
  slipTimer = window.setTimeout(() => latestSlip.set(undefined), PAUSE_MS);
  for (const { current } of offers) current.onSlip?.(slip);
}

function stopWaiting(): void {
  clearTimeout(waiting?.timer);
  waiting = undefined;
  keystrokes = { ...keystrokes, waiting: undefined };
  waitingKey.set(undefined);
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
