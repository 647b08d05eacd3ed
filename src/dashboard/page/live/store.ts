import { createStore, type Readable } from '@xstate/store';
import { useLayoutEffect, useState } from 'preact/hooks';
import { itemsAfter, type OverviewUpdate } from '../../../client/updates.js';
import type { Identity } from '../../../index.js';
import type { InboxRow } from '../../view/inbox-item.js';

type Connection = 'connecting' | 'live' | 'lost' | 'refused';

interface LiveView {
  connection: Connection;
  /** Why the server turned the connection down, if it could be reached. */
  reason?: string;
  /** In order of arrival, so that nothing new pushes a row down. Absent until the first snapshot. */
  rows?: InboxRow[];
  hasMore: boolean;
  /** Absent under the shared token. */
  person?: Identity;
  /** What to add to this device's clock to have the server's. */
  skewMs: number;
}

type Events = {
  updated: { update: OverviewUpdate<InboxRow>; at: number };
  changedToken: object;
  /** The page has itself changed something that the journal does not announce. */
  touch: { topics: string[] };
  refused: { reason?: string };
  changedConnection: Pick<LiveView, 'connection' | 'reason'>;
};

/** With no topics, anything may have changed. */
type Emitted = { touched: { topics?: string[] }; arrived: { rows: InboxRow[] } };

export const live = createStore<LiveView, Events, Emitted>({
  context: { connection: 'connecting', hasMore: false, skewMs: 0 },
  on: {
    // What the last person saw is not for the next.
    changedToken: ({ skewMs }) => ({ connection: 'connecting' as const, hasMore: false, skewMs }),
    refused: ({ skewMs }, { reason }) => ({ connection: 'refused' as const, reason, hasMore: false, skewMs }),
    changedConnection: (view, { connection, reason }) => ({ ...view, connection, reason }),
    touch: (_, { topics }, enqueue) => enqueue.emit.touched({ topics }),

    updated(view, { update, at }, enqueue) {
      const { isSnapshot, hasMore, touched, now } = update;
      if (view.rows) {
        const asked = new Map(view.rows.map(({ id, question }) => [id, question]));
        const rows = update.items.filter(({ id, question }) => asked.get(id) !== question);
        if (rows.length > 0) enqueue.emit.arrived({ rows });
      }
      enqueue.emit.touched({ topics: isSnapshot ? undefined : touched });
      const person = isSnapshot ? update.person : view.person;
      return {
        connection: 'live',
        rows: itemsAfter(view.rows ?? [], update),
        hasMore,
        person,
        skewMs: now - at,
      };
    },
  },
});

export const connection = live.select((view) => view.connection);
export const connectionReason = live.select((view) => view.reason);
export const signedIn = live.select((view) => view.person);
export const inboxRows = live.select((view) => view.rows);
export const inboxHasMore = live.select((view) => view.hasMore);

/** The value of an atom or a selection, which draws the component again when it changes. */
export function useValue<T>(source: Readable<T>): T {
  const [, setSeen] = useState(source.get());
  useLayoutEffect(() => {
    const subscription = source.subscribe((value) => setSeen(() => value));
    setSeen(() => source.get());
    return () => subscription.unsubscribe();
  }, [source]);
  return source.get();
}
