/** How many items the server sends of a list at a time. */
export const PAGE_SIZE = 50;

/** One part of a list. `next` is the `cursor` that gets the part after it, and the last part has none. */
export interface Page<T> {
  items: T[];
  next?: string;
}

/** Takes the result of asking for `limit + 1`. The extra item is not sent: it only shows that there is more. */
export function pageOf<T>(found: T[], limit: number, cursorOf: (last: T) => string | number): Page<T> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return found.length > limit && last !== undefined ? { items, next: String(cursorOf(last)) } : { items };
}
