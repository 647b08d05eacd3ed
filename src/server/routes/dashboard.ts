import { Hono } from 'hono';
import { createMachine } from 'xstate';
import * as z from 'zod';
import { chartOf } from '../../dashboard/view/chart-of.js';
import { rowOf, rowWithTaskOf } from '../../dashboard/view/inbox-item.js';
import { MOST_HISTORY, MOST_LISTED, type ActorSummary } from '../../dashboard/view/lists.js';
import type { Handraise, JournalEvent } from '../../index.js';
import type { Authenticated } from '../access.js';
import { found } from '../api-error.js';
import { followInbox } from '../overview.js';
import { checkedQuery } from '../request.js';
import { viewerOf } from '../viewer.js';
import { boardViewRoutes } from './board-view.js';
import { conchViewRoutes } from './conch-views.js';

const text = z.string();
const count = z.coerce.number().int().nonnegative();

// What the page reads. It ships with the page, and is no part of the documented API.

export function inboxViewRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/overview', (c) =>
      followInbox(hr, c, viewerOf(hr, c).person ? rowOf : (item) => rowWithTaskOf(hr, item)),
    )
    .get('/grants', async (c) => {
      const { cursor } = checkedQuery(c, { cursor: z.coerce.number().int().nonnegative().optional() });
      return c.json(await viewerOf(hr, c).pageOfGrants(cursor));
    })
    .get('/item', async (c) => {
      const { id } = checkedQuery(c, { id: text });
      return c.json(found(await viewerOf(hr, c).detail(id), `prompt or task ${id}`));
    });
}

export function storeViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .route('/', conchViewRoutes(hr))
    .route('/', boardViewRoutes(hr))
    .route('/', actorRoutes(hr));
}

function actorRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/kinds', async (c) => c.json(await hr.snapshots.kinds()))
    .get('/actors', async (c) => {
      const filter = checkedQuery(c, { kind: text, limit: count.max(MOST_LISTED) });
      const actors = await hr.snapshots.list({ ...filter, newestFirst: true });
      return c.json(actors.map(({ id, state, session }): ActorSummary => ({ id, state, session })));
    })
    .get('/actor', async (c) => {
      const { kind, id } = checkedQuery(c, { kind: text, id: text });
      return c.json(found(await hr.snapshots.get(kind, id), `${kind} ${id}`));
    })
    .get('/chart', async (c) => {
      const { kind } = checkedQuery(c, { kind: text });
      return c.json(chartOf(createMachine(found(await hr.snapshots.chart(kind), `chart "${kind}"`)).root));
    })
    .get('/history', async (c) => {
      const latest: JournalEvent[] = [];
      await hr
        .events({ ...checkedQuery(c, { kind: text, id: text, after: count }), live: false })
        .forEach((event) => {
          if (latest.push(event) > MOST_HISTORY) latest.shift();
        });
      return c.json(latest);
    });
}
