import { createStore } from '@xstate/store';
import type { Prompt } from '../../index.js';
import type { Answer } from '../answer.js';
import type { Key } from './keyboard.js';
import { layOut } from './layout.js';
import { press } from './press.js';
import {
  ARMING_MS,
  entryOf,
  withPrompts,
  withTime,
  type InboxState,
  type Notice,
  type Size,
  type Time,
} from './state.js';

export interface InboxEffects {
  send(id: string, answer: Answer): void;
  ring(): void;
  quit(): void;
}

/** The store reads no clock: the events that need the time bring it. */
export function createInboxStore(context: InboxState, effects: InboxEffects) {
  return createStore({
    context,
    on: {
      listed(state, { prompts }: { prompts: readonly Prompt[] }, enqueue) {
        const known = new Set((state.prompts ?? prompts).map(entryOf));
        if (prompts.some((prompt) => !known.has(entryOf(prompt)))) enqueue.effect(() => effects.ring());
        return withPrompts(state, prompts);
      },

      pressed(before, { key, time }: { key: Key; time: Time }, enqueue) {
        const { state, send, quits } = press(withTime(before, time), key);
        if (send) enqueue.effect(() => effects.send(send.id, send.answer));
        if (quits) enqueue.effect(() => effects.quit());
        return state;
      },

      /** Only what has really been on the screen counts as seen. */
      drawn(state, { time }: { time: Time }) {
        const { cursor } = state;
        const layout = cursor && layOut(state, cursor);
        if (!layout) return state;
        const armsAt = cursor.armsAt ?? time.monotonicNow + ARMING_MS;
        const hasShownEnd = cursor.hasShownEnd || layout.scroll === layout.scrollMax;
        const isNews = armsAt !== cursor.armsAt || hasShownEnd !== cursor.hasShownEnd;
        return isNews ? { ...state, cursor: { ...cursor, armsAt, hasShownEnd } } : state;
      },

      screenReset: (state, { size }: { size: Size }) => ({
        ...state,
        size,
        cursor: state.cursor && { ...state.cursor, armsAt: undefined },
      }),

      ticked: (state, { time }: { time: Time }) => withTime(state, time),

      told: (state, { notice }: { notice: Notice }) => ({ ...state, notice }),
    },
  });
}
