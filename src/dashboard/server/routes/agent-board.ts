import { Hono } from 'hono';
import type { Handraise } from '../../../index.js';
import { found } from '../api-error.js';
import { queryOf } from '../request.js';

export function agentBoardRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/:board/tasks', async (c) =>
      c.json(await hr.board(c.req.param('board')).list(queryOf(c, { numbers: ['limit'], lists: ['state'] }))),
    )
    .get('/:board/tasks/:id', async (c) => {
      const { board, id } = c.req.param();
      return c.json(found(await hr.board(board).get(id), `task ${id} on the board "${board}"`));
    });
}
