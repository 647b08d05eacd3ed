import { Hono } from 'hono';
import * as z from 'zod';
import { PAGE_SIZE } from '../../dashboard/view/page.js';
import { foundTaskOf, pastRowOf } from '../../dashboard/view/past.js';
import { Handraise } from '../../internal.js';
import type { Authenticated } from '../access.js';
import { ApiError } from '../api-error.js';
import { checkedQuery } from '../request.js';
import { viewerOf } from '../viewer.js';

const text = z.string().optional();

const NOT_THERE =
  'This is not in the store, or is not yours to see. If its link once worked, it has since been pruned.';

/** A person gets only what is theirs to see. */
export function historyRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/past', async (c) => {
      const { cursor, ...filter } = checkedQuery(c, {
        words: text,
        since: text,
        until: text,
        by: text,
        tool: text,
        session: text,
        cursor: text,
      });
      const finder = await Handraise.finderOf(hr);
      const found = await finder.history(filter, { cursor, limit: PAGE_SIZE }, viewerOf(hr, c).person);
      return c.json({ ...found, items: found.items.map(pastRowOf) });
    })
    .get('/ended', async (c) => {
      const item = await viewerOf(hr, c).ended(checkedQuery(c, { id: z.string() }).id);
      if (!item) throw new ApiError('not_found', NOT_THERE);
      return c.json(item);
    });
}

export function taskSearchRoutes(hr: Handraise): Hono {
  return new Hono().get('/tasks', async (c) => {
    const { words, cursor } = checkedQuery(c, { words: z.string(), cursor: text });
    const found = await (await Handraise.finderOf(hr)).tasks(words, { cursor, limit: PAGE_SIZE });
    return c.json({ ...found, items: found.items.map(foundTaskOf) });
  });
}
