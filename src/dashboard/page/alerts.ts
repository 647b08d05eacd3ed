import { createAtom } from '@xstate/store';
import { visible } from '../../base/visible.js';
import type { InboxRow } from '../view/inbox-item.js';
import { inboxHasMore, inboxRows, live } from './live/store.js';
import { hrefOf } from './route.js';

/** Such as `3` or `2,000+`, and empty when nothing waits. */
export const waiting = createAtom(() => {
  const count = inboxRows.get()?.length;
  return count ? `${count.toLocaleString('en')}${inboxHasMore.get() ? '+' : ''}` : '';
});

/** Safari on a phone has no notifications, outside an installed app. */
export const permission = createAtom('Notification' in window ? Notification.permission : 'denied');

export async function askToNotify(): Promise<void> {
  permission.set(await Notification.requestPermission());
}

/** Keeps the count in the title, and tells a human who is looking elsewhere of what is new. */
export function startAlerts(): void {
  waiting.subscribe((count) => (document.title = count ? `(${count}) handraise` : 'handraise'));
  live.on('arrived', ({ rows }) => {
    if (permission.get() !== 'granted' || document.hasFocus()) return;
    try {
      notify(rows);
    } catch {
      // Chrome on Android grants the permission, and then shows only a service worker's.
      permission.set('denied');
    }
  });
}

function notify([first, ...others]: InboxRow[]): void {
  if (!first) return;
  const more = others.length > 0 ? `\nand ${others.length} more` : '';
  const notification = new Notification(visible(`${first.source}: ${first.title}`), {
    body: visible(first.gist) + more,
    icon: 'icon.svg',
    // Two windows then show one notification between them.
    tag: `${first.id} ${first.question}`,
  });
  notification.addEventListener('click', () => {
    focus();
    location.hash = hrefOf('inbox', first.id);
    notification.close();
  });
}
