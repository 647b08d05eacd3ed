import type { Identity, InboxItem } from '../index.js';
import { isRefusal, type Connection } from './connection.js';
import { follow } from './follow.js';
import { itemsAfter, type InboxUpdate } from './updates.js';

export interface InboxState {
  /**
   * `connecting`: nothing has come yet. `live`: the items are current. `stale`: they are the last that came, and may
   * be out of date. `refused`: nobody is signed in, and there are no items. It keeps trying in each.
   */
  status: 'connecting' | 'live' | 'stale' | 'refused';
  /** In order of arrival. An item stays the same object until it changes, or the stream begins again. */
  items: InboxItem[];
  /** More waits than the 2,000 prompts and 2,000 tasks that are listed. */
  hasMore: boolean;
  /** Whose inbox this is. */
  person?: Identity;
  /** Why it is `stale` or `refused`, if something failed. */
  error?: Error;
}

export interface LiveInboxOptions {
  /** What to show until the first update, such as the items that the server rendered. */
  initial?: InboxItem[];
}

/** The three arguments of React's `useSyncExternalStore`. */
export interface LiveInbox {
  /** The first subscriber opens the stream, and the last to leave closes it. Gives the way to leave. */
  subscribe: (onChange: () => void) => () => void;
  /** The same object until something changes. */
  getSnapshot: () => InboxState;
  /** Always the state before anything came, so that hydration matches what the server rendered. */
  getServerSnapshot: () => InboxState;
}

/** @internal */
export function liveInbox(connection: Connection, { initial = [] }: LiveInboxOptions = {}): LiveInbox {
  const first: InboxState = { status: 'connecting', items: initial, hasMore: false };
  const subscribers = new Set<{ onChange: () => void }>();
  let state = first;
  let stop: (() => void) | undefined;

  function change(next: InboxState): void {
    state = next;
    // Each by itself, so that one that throws stops neither the others nor the stream.
    for (const subscriber of subscribers)
      queueMicrotask(() => subscribers.has(subscriber) && subscriber.onChange());
  }

  function interrupted(): void {
    if (state.status === 'live') change({ ...state, status: 'stale' });
  }

  const start = () =>
    follow<InboxUpdate<InboxItem>>(connection, 'inbox/live', {
      updated(update) {
        const { hasMore, isSnapshot } = update;
        const items = itemsAfter(state.items, update);
        // A keep-alive draws nothing again.
        if (items !== state.items || hasMore !== state.hasMore)
          change({ status: 'live', items, hasMore, person: isSnapshot ? update.person : state.person });
      },
      lost(error) {
        // What the last person saw is not for the next.
        if (isRefusal(error)) change({ status: 'refused', items: [], hasMore: false, error });
        else change({ ...state, status: 'stale', error });
      },
      interrupted,
    });

  return {
    subscribe(onChange) {
      const subscriber = { onChange };
      subscribers.add(subscriber);
      stop ??= start();
      return () => {
        if (!subscribers.delete(subscriber) || subscribers.size > 0) return;
        stop?.();
        stop = undefined;
        interrupted();
      };
    },
    getSnapshot: () => state,
    getServerSnapshot: () => first,
  };
}
