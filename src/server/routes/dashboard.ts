import { Hono } from 'hono';
import * as z from 'zod';
import { rowOf, rowWithTaskOf } from '../../dashboard/view/inbox-item.js';
import type { Handraise } from '../../index.js';
import type { Authenticated } from '../access.js';
import { found } from '../api-error.js';
import { followOverview } from '../overview.js';
import { checkedQuery } from '../request.js';
import { viewerOf } from '../viewer.js';
import { actorViewRoutes } from './actor-views.js';
import { boardViewRoutes } from './board-view.js';
import { conchViewRoutes } from './conch-views.js';

// What the page reads. It ships with the page, and is no part of the documented API.

export function inboxViewRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/overview', (c) =>
      followOverview(hr, c, viewerOf(hr, c).person ? rowOf : (item) => rowWithTaskOf(hr, item)),
    )
    .get('/grants', async (c) => {
      const { cursor } = checkedQuery(c, { cursor: z.coerce.number().int().nonnegative().optional() });
      return c.json(await viewerOf(hr, c).pageOfGrants(cursor));
    })
    .get('/item', async (c) => {
      const { id } = checkedQuery(c, { id: z.string() });
      return c.json(found(await viewerOf(hr, c).detail(id), `prompt or task ${id}`));
    });
}

export function storeViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .route('/', conchViewRoutes(hr))
    .route('/', boardViewRoutes(hr))
    .route('/', actorViewRoutes(hr));
}
