import { Hono } from 'hono';
import * as z from 'zod';
import type { ConchSummary } from '../../dashboard/view/conches.js';
import { PAGE_SIZE, pageOf, type Page } from '../../dashboard/view/page.js';
import type { Conch, ConchWaiter, Handraise } from '../../index.js';
import { checkedQuery } from '../request.js';

/** What the page reads of conches. */
export function conchViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/conches', async (c) => {
      const { cursor = '' } = checkedQuery(c, { cursor: z.string().optional() });
      const later = (await hr.conches()).filter(({ name }) => name > cursor);
      const { items, next } = pageOf(later, PAGE_SIZE, ({ name }) => name);
      return c.json({ items: await Promise.all(items.map(summaryOf)), next });
    })
    .get('/queue', async (c) => {
      const { conch, cursor } = checkedQuery(c, {
        conch: z.string(),
        cursor: z.coerce.number().int().nonnegative(),
      });
      return c.json(waitersFrom((await hr.conch(conch).status()).queue, cursor));
    });
}

async function summaryOf(conch: Conch): Promise<ConchSummary> {
  const { queue, ...status } = await conch.status();
  return { ...status, name: conch.name, queue: waitersFrom(queue, 0) };
}

const waitersFrom = (queue: ConchWaiter[], start: number): Page<ConchWaiter> =>
  pageOf(queue.slice(start), PAGE_SIZE, () => start + PAGE_SIZE);
