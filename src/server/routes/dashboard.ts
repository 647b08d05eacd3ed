import { Hono, type Context } from 'hono';
import { createMachine } from 'xstate';
import * as z from 'zod';
import { chartOf } from '../../dashboard/view/chart-of.js';
import { rowOf } from '../../dashboard/view/inbox-item.js';
import { MOST_HISTORY, MOST_LISTED, type ActorSummary, type NamedConch } from '../../dashboard/view/lists.js';
import { cardOf, jobOutput, taskDetail, type BoardSummary } from '../../dashboard/view/task-views.js';
import type { Handraise, JournalEvent } from '../../index.js';
import { parseArgument, TASK_STATES } from '../../internal.js';
import type { Authenticated } from '../access.js';
import { found } from '../api-error.js';
import { followInbox } from '../overview.js';
import { viewerOf } from '../viewer.js';

const text = z.string();
const count = z.coerce.number().int().nonnegative();

const queryOf = <Shape extends z.ZodRawShape>(c: Context, shape: Shape) =>
  parseArgument(z.strictObject(shape), c.req.query(), 'query');

// What the page reads. It ships with the page, and is no part of the documented API.

export function inboxViewRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/overview', (c) => followInbox(hr, c, rowOf))
    .get('/item', async (c) => {
      const { id } = queryOf(c, { id: text });
      return c.json(found(await viewerOf(hr, c).detail(id), `prompt or task ${id}`));
    });
}

export function storeViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/conches', async (c) => {
      const conches: NamedConch[] = [];
      for (const conch of await hr.conches()) conches.push({ name: conch.name, ...(await conch.status()) });
      return c.json(conches);
    })
    .route('/', boardRoutes(hr))
    .route('/', actorRoutes(hr));
}

function boardRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/boards', async (c) => {
      const boards: BoardSummary[] = [];
      for (const board of await hr.boards()) boards.push({ name: board.name, counts: await board.counts() });
      return c.json(boards);
    })
    .get('/usage', async (c) => c.json((await hr.board(queryOf(c, { board: text }).board).usage()) ?? {}))
    .get('/column', async (c) => {
      const { board, ...filter } = queryOf(c, {
        board: text,
        state: z.enum(TASK_STATES),
        limit: count.max(MOST_LISTED),
      });
      const newestFirst = filter.state === 'done' || filter.state === 'cancelled';
      return c.json((await hr.board(board).list({ ...filter, newestFirst })).map(cardOf));
    })
    .get('/task', async (c) => {
      const { board: name, id } = queryOf(c, { board: text, id: text });
      const board = hr.board(name);
      return c.json(await taskDetail(board, found(await board.get(id), `task ${id} on this board`)));
    })
    .get('/output', async (c) => {
      const { board, job } = queryOf(c, { board: text, job: text });
      return c.json(await jobOutput(hr.board(board), job));
    });
}

function actorRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/kinds', async (c) => c.json(await hr.snapshots.kinds()))
    .get('/actors', async (c) => {
      const filter = queryOf(c, { kind: text, limit: count.max(MOST_LISTED) });
      const actors = await hr.snapshots.list({ ...filter, newestFirst: true });
      return c.json(actors.map(({ id, state, session }): ActorSummary => ({ id, state, session })));
    })
    .get('/actor', async (c) => {
      const { kind, id } = queryOf(c, { kind: text, id: text });
      return c.json(found(await hr.snapshots.get(kind, id), `${kind} ${id}`));
    })
    .get('/chart', async (c) => {
      const { kind } = queryOf(c, { kind: text });
      return c.json(chartOf(createMachine(found(await hr.snapshots.chart(kind), `chart "${kind}"`)).root));
    })
    .get('/history', async (c) => {
      const latest: JournalEvent[] = [];
      await hr
        .events({ ...queryOf(c, { kind: text, id: text, after: count }), live: false })
        .forEach((event) => {
          if (latest.push(event) > MOST_HISTORY) latest.shift();
        });
      return c.json(latest);
    });
}
