import { Hono } from 'hono';
import * as z from 'zod';
import { sectionsInUse, type Frame } from '../../dashboard/view/frame.js';
import { PAGE_SIZE, pageOf } from '../../dashboard/view/page.js';
import { Handraise, isAway, switchAway } from '../../internal.js';
import type { Authenticated } from '../access.js';
import { checkedBody, checkedQuery } from '../request.js';
import { viewerOf } from '../viewer.js';

/** What the page's navigation reads. A person learns nothing of the rest of the store. */
export function frameRoutes(hr: Handraise, home: string | undefined): Hono<Authenticated> {
  return new Hono<Authenticated>().get('/frame', async (c) => {
    const viewer = viewerOf(hr, c);
    const frame: Frame = viewer.person
      ? {
          inUse: (await viewer.pageOfGrants()).items.length > 0 ? ['history', 'grants'] : ['history'],
          isAway: false,
        }
      : { inUse: await sectionsInUse(hr), isAway: home !== undefined && isAway(home) };
    return c.json(frame);
  });
}

/** The connected coding agents, and `away`, which holds for those that use this server's home. */
export function deskRoutes(hr: Handraise, home: string): Hono {
  const sessions = Handraise.agentSessionsOf(hr);
  return new Hono()
    .get('/agents', async (c) => {
      const { cursor } = checkedQuery(c, { cursor: z.coerce.number().int().nonnegative().default(0) });
      // Every live session is read anyway, to see whether its process still runs.
      const rest = (await sessions.list()).slice(cursor);
      return c.json(pageOf(rest, PAGE_SIZE, () => cursor + PAGE_SIZE));
    })
    .post('/away', async (c) => {
      const { away } = await checkedBody(c, z.strictObject({ away: z.boolean() }));
      return c.json({ status: 'recorded', released: await switchAway(home, sessions, away) });
    });
}
