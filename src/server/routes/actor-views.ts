import { Hono } from 'hono';
import { createMachine } from 'xstate';
import * as z from 'zod';
import { summaryOfActor } from '../../dashboard/view/actor-summary.js';
import { actorDetail, actorTree, kindSummaries } from '../../dashboard/view/actor-views.js';
import { chartOf } from '../../dashboard/view/chart-of.js';
import { PAGE_SIZE, pageOf } from '../../dashboard/view/page.js';
import { Handraise } from '../../internal.js';
import { found } from '../api-error.js';
import { checkedQuery } from '../request.js';

const kindOnly = { kind: z.string() };
const actorName = { ...kindOnly, id: z.string() };

/** What the page reads of actors of any kind. */
export function actorViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/kinds', async (c) => c.json(await kindSummaries(hr)))
    .get('/actors', async (c) => {
      const { kind, cursor } = checkedQuery(c, { ...kindOnly, cursor: z.string().optional() });
      const { items, next } = await (await Handraise.finderOf(hr)).actors(kind, { cursor, limit: PAGE_SIZE });
      return c.json({
        items: await Promise.all(items.map((one) => summaryOfActor(hr.snapshots, one))),
        next,
      });
    })
    .get('/actor', async (c) => {
      const { kind, id } = checkedQuery(c, actorName);
      return c.json(found(await actorDetail(hr, kind, id), `${kind} ${id}`));
    })
    .get('/tree', async (c) => {
      const { kind, id } = checkedQuery(c, actorName);
      return c.json(found(await actorTree(hr, kind, id), `${kind} ${id} of yours`));
    })
    .get('/chart', async (c) => {
      const { kind } = checkedQuery(c, kindOnly);
      return c.json(chartOf(createMachine(found(await hr.snapshots.chart(kind), `chart "${kind}"`)).root));
    })
    .get('/actor-history', async (c) => {
      const { cursor, ...name } = checkedQuery(c, {
        ...actorName,
        cursor: z.coerce.number().int().optional(),
      });
      const survey = await Handraise.surveyOf(hr);
      const events = await survey.history(name, { before: cursor, limit: PAGE_SIZE + 1 });
      return c.json(pageOf(events, PAGE_SIZE, ({ seq }) => seq));
    });
}
