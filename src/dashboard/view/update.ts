import type { InboxRow } from './inbox-item.js';

/** What the server streams to the page, each time that something has changed. */
export interface Update {
  /** The rows replace the whole list, and anything else may have changed too. */
  isSnapshot?: true;
  /** New or changed, oldest first. */
  rows: InboxRow[];
  gone: string[];
  touched: string[];
  /** More waits than the list has room for. */
  hasMore: boolean;
  /** The server's clock, by which prompts expire. */
  now: number;
}
