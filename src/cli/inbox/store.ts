import { createStore } from '@xstate/store';
import { ARMING_MS } from '../../text/keystrokes.js';
import type { Delivery } from './deliver.js';
import { layOut } from './layout.js';
import { press, pressIfDue, type Pressed } from './press.js';
import {
  entryOf,
  withItems,
  withoutWaitingKey,
  withTime,
  type InboxState,
  type Item,
  type Notice,
  type Size,
  type Time,
} from './state.js';
import type { Key } from './terminal.js';

export interface InboxEffects {
  send(delivery: Delivery): void;
  ring(): void;
  quit(): void;
}

/** The store reads no clock: the events that need the time bring it. */
export function createInboxStore(context: InboxState, effects: InboxEffects) {
  const carryOut = ({ state, send, quits }: Pressed, enqueue: { effect: (run: () => void) => void }) => {
    if (send) enqueue.effect(() => effects.send(send));
    if (quits) enqueue.effect(() => effects.quit());
    return state;
  };
  return createStore({
    context,
    on: {
      listed(state, { items }: { items: readonly Item[] }, enqueue) {
        const known = new Set((state.items ?? items).map(entryOf));
        if (items.some((item) => !known.has(entryOf(item)))) enqueue.effect(() => effects.ring());
        return withItems(state, items);
      },

      pressed: (state, { key, time }: { key: Key; time: Time }, enqueue) =>
        carryOut(press(withTime(state, time), key), enqueue),

      /** Only what has really been on the screen counts as seen. */
      drawn(state, { time }: { time: Time }) {
        const { cursor } = state;
        const layout = cursor && layOut(state, cursor);
        if (!layout) return state;
        const armsAt = cursor.armsAt ?? time.monotonicNow + ARMING_MS;
        const hasShownEnd = cursor.hasShownEnd || layout.scroll === layout.scrollMax;
        const hasChanged = armsAt !== cursor.armsAt || hasShownEnd !== cursor.hasShownEnd;
        return hasChanged ? { ...state, cursor: { ...cursor, armsAt, hasShownEnd } } : state;
      },

      screenReset: (state, { size }: { size: Size }) => ({
        ...withoutWaitingKey(state),
        size,
        cursor: state.cursor && { ...state.cursor, armsAt: undefined },
      }),

      ticked: (state, { time }: { time: Time }, enqueue) =>
        carryOut(pressIfDue(withTime(state, time)), enqueue),

      sent(state, { id, notice }: { id: string; notice: Notice }) {
        const isSpent = (name: string) => notice.tone === 'green' && name.startsWith(`${id} `);
        const drafts = Object.fromEntries(Object.entries(state.drafts).filter(([name]) => !isSpent(name)));
        return { ...state, notice, drafts };
      },
    },
  });
}
