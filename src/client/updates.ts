import type { Identity } from '../index.js';

/** One message of `/api/inbox/live`, which is sent each time that something has changed. Its fields are promised. */
export interface InboxUpdate<Item> {
  /** The items replace the whole list. */
  isSnapshot?: true;
  /** With a snapshot: who is signed in, unless it is by the shared token. */
  person?: Identity;
  /** New or changed, oldest first. */
  items: Item[];
  gone: string[];
  /** More waits than the list has room for. */
  hasMore: boolean;
}

/** The same on the page's own stream. After a snapshot, anything may have changed. */
export interface OverviewUpdate<Row> extends InboxUpdate<Row> {
  /** The page's topics. */
  touched: string[];
  /** The server's clock, by which prompts expire. */
  now: number;
}

/** In order of arrival, so that nothing new pushes an item down. With no change, it is the same array. */
export function itemsAfter<Item extends { id: string }>(
  before: Item[],
  { isSnapshot, items, gone }: InboxUpdate<Item>,
): Item[] {
  if (!isSnapshot && items.length + gone.length === 0) return before;
  const listed = new Set(items.map(({ id }) => id));
  const stays = ({ id }: Item) => (isSnapshot ? listed.has(id) : !gone.includes(id));
  return [...new Map([...before.filter(stays), ...items].map((item) => [item.id, item])).values()];
}
