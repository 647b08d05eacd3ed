import { Hono } from 'hono';
import * as z from 'zod';
import { MOST_LISTED } from '../../dashboard/view/lists.js';
import { cardOf, jobOutput, taskDetail, type BoardSummary } from '../../dashboard/view/task-views.js';
import type { Handraise } from '../../index.js';
import { TASK_STATES } from '../../internal.js';
import { found } from '../api-error.js';
import { checkedQuery } from '../request.js';

const text = z.string();
const count = z.coerce.number().int().nonnegative();

/** What the page reads of boards and tasks. */
export function boardViewRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/boards', async (c) => {
      const boards: BoardSummary[] = [];
      for (const board of await hr.boards()) boards.push({ name: board.name, counts: await board.counts() });
      return c.json(boards);
    })
    .get('/usage', async (c) =>
      c.json((await hr.board(checkedQuery(c, { board: text }).board).usage()) ?? {}),
    )
    .get('/column', async (c) => {
      const { board, ...filter } = checkedQuery(c, {
        board: text,
        state: z.enum(TASK_STATES),
        limit: count.max(MOST_LISTED),
      });
      const newestFirst = filter.state === 'done' || filter.state === 'cancelled';
      return c.json((await hr.board(board).list({ ...filter, newestFirst })).map(cardOf));
    })
    .get('/task', async (c) => {
      const { board: name, id } = checkedQuery(c, { board: text, id: text });
      const board = hr.board(name);
      return c.json(await taskDetail(board, found(await board.get(id), `task ${id} on this board`)));
    })
    .get('/output', async (c) => {
      const { board, job } = checkedQuery(c, { board: text, job: text });
      return c.json(await jobOutput(hr.board(board), job));
    });
}
