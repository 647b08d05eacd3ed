import type { InboxItem } from '../../index.js';
import { Handraise } from '../../internal.js';
import { refresher } from '../refresher.js';
import type { Item } from './item.js';

/** Gives the inbox now and after every change, until `signal` aborts. */
export function watchInbox(
  hr: Handraise,
  signal: AbortSignal,
  observer: { next: (items: Item[]) => void; error: (error: unknown) => void },
): void {
  const departures = new Map<string, number>();
  const complete = async (item: InboxItem): Promise<Item> => {
    if (item.kind !== 'task') return item;
    const missed = item.block?.missed?.id;
    return {
      ...item,
      departures: departures.get(item.id) ?? 0,
      place: hr.board(item.board).workspaceOf(item),
      missed: missed ? await hr.prompts.get(missed) : undefined,
    };
  };

  const read = refresher({
    async read() {
      if (signal.aborted) return;
      const items = await Promise.all((await hr.inbox()).map(complete));
      if (!signal.aborted) observer.next(items);
    },
    // With thousands of prompts and a busy store, reading would leave no time for the keyboard.
    restRatio: 1,
    onError: observer.error,
  });

  // Before the first read, so that no change falls between the two.
  const changes = Handraise.inboxChangesOf(hr).subscribe({
    next({ kind, id, isWaiting }) {
      if (kind === 'task' && !isWaiting) departures.set(id, (departures.get(id) ?? 0) + 1);
      read();
    },
    error: observer.error,
  });
  signal.addEventListener('abort', () => changes.unsubscribe());
  read();
}
