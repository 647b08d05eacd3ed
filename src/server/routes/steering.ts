import { Hono } from 'hono';
import type { Handraise } from '../../index.js';
import { bodyOf } from '../request.js';
import { actorRoutes } from './actors.js';

/** What reaches beyond one person's inbox. Each route is one verb of the library, with its options as the body. */
export function steeringRoutes(hr: Handraise): Hono {
  return new Hono()
    .route('/conches', conchRoutes(hr))
    .route('/actors', actorRoutes(hr))
    .route('/boards', taskRoutes(hr));
}

function conchRoutes(hr: Handraise): Hono {
  const routes = new Hono().post('/:name/give', async (c) => {
    const { waiter, ...options } = await bodyOf<{ waiter: string }>(c);
    return c.json(await hr.conch(c.req.param('name')).give(waiter, options));
  });
  for (const verb of ['bump', 'clear'] as const)
    routes.post(`/:name/${verb}`, async (c) =>
      c.json(await hr.conch(c.req.param('name'))[verb](await bodyOf(c))),
    );
  return routes;
}

function taskRoutes(hr: Handraise): Hono {
  const routes = new Hono().post('/:board/merge', async (c) =>
    c.json(await hr.board(c.req.param('board')).merge(await bodyOf(c))),
  );
  for (const verb of ['block', 'cancel', 'archive', 'link', 'unlink'] as const) {
    routes.post(`/:board/tasks/:id/${verb}`, async (c) => {
      const { board, id } = c.req.param();
      return c.json(await hr.board(board)[verb](id, await bodyOf(c)));
    });
  }
  return routes;
}
