import type { Paged } from '../live/use-pages.js';

/** Ends a list that goes on. `of` names its items, such as `tasks`, since a screen may have several lists. */
export function More({ list, of }: { list: Pick<Paged<unknown>, 'hasMore' | 'showMore'>; of: string }) {
  if (!list.hasMore) return null;
  return (
    <button class="quiet more" onClick={list.showMore}>
      Show more {of}
    </button>
  );
}
