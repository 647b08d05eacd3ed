import type { Identity } from '../index.js';

/** What the server streams to a follower of the inbox, each time that something has changed. */
export interface InboxUpdate<Row> {
  /** The rows replace the whole list, and anything else may have changed too. */
  isSnapshot?: true;
  /** With a snapshot: who is signed in, unless it is by the shared token. */
  person?: Identity;
  /** New or changed, oldest first. */
  rows: Row[];
  gone: string[];
  /** The page's topics. */
  touched: string[];
  /** More waits than the list has room for. */
  hasMore: boolean;
  /** The server's clock, by which prompts expire. */
  now: number;
}

/** In order of arrival, so that nothing new pushes a row down. With no change, it is the same array. */
export function rowsAfter<Row extends { id: string }>(
  before: Row[],
  { isSnapshot, rows, gone }: InboxUpdate<Row>,
): Row[] {
  if (!isSnapshot && rows.length + gone.length === 0) return before;
  const listed = new Set(rows.map(({ id }) => id));
  const stays = ({ id }: Row) => (isSnapshot ? listed.has(id) : !gone.includes(id));
  return [...new Map([...before.filter(stays), ...rows].map((row) => [row.id, row])).values()];
}
