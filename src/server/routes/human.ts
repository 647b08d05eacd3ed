import { Hono } from 'hono';
import type { AnswerOptions, Handraise } from '../../index.js';
import { found } from '../api-error.js';
import { bodyOf, queryOf } from '../request.js';
import { actorRoutes } from './actors.js';

/** Deciding and steering. Each route is one verb of the library, with its options as the body. */
export function humanRoutes(hr: Handraise): Hono {
  return new Hono()
    .get('/inbox', async (c) => c.json(await hr.inbox()))
    .route('/prompts', promptRoutes(hr))
    .route('/grants', grantRoutes(hr))
    .route('/conches', conchRoutes(hr))
    .route('/actors', actorRoutes(hr))
    .route('/boards', taskRoutes(hr));
}

function promptRoutes({ prompts }: Handraise): Hono {
  const routes = new Hono()
    .get('/', async (c) => c.json(await prompts.list(queryOf(c, { numbers: ['limit'], lists: ['state'] }))))
    .get('/:id', async (c) =>
      c.json(found(await prompts.get(c.req.param('id')), `prompt ${c.req.param('id')}`)),
    )
    .post('/:id/reply', async (c) => {
      const { text, ...options } = await bodyOf<{ text: string } & AnswerOptions>(c);
      return c.json(await prompts.reply(c.req.param('id'), text, options));
    });
  for (const verb of ['approve', 'deny', 'settle'] as const)
    routes.post(`/:id/${verb}`, async (c) => c.json(await prompts[verb](c.req.param('id'), await bodyOf(c))));
  return routes;
}

function grantRoutes({ grants }: Handraise): Hono {
  return new Hono()
    .get('/', async (c) => c.json(await grants.list()))
    .post('/:id/revoke', async (c) => c.json(await grants.revoke(c.req.param('id'), await bodyOf(c))));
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

const TASK_VERBS = [
  ['block', 'block'],
  ['unblock', 'unblock'],
  ['accept', 'accept'],
  ['request-changes', 'requestChanges'],
  ['cancel', 'cancel'],
  ['archive', 'archive'],
  ['link', 'link'],
  ['unlink', 'unlink'],
] as const;

function taskRoutes(hr: Handraise): Hono {
  const routes = new Hono().post('/:board/tasks/:id/comment', async (c) => {
    const { board, id } = c.req.param();
    const { text, ...options } = await bodyOf<{ text: string }>(c);
    return c.json(await hr.board(board).comment(id, text, options));
  });
  routes
    .get('/:board/tasks/:id/diff', async (c) => {
      const { board, id } = c.req.param();
      return c.json(found(await hr.board(board).diff(id), `branch of task ${id}`));
    })
    .post('/:board/merge', async (c) => c.json(await hr.board(c.req.param('board')).merge(await bodyOf(c))));
  for (const [path, verb] of TASK_VERBS) {
    routes.post(`/:board/tasks/:id/${path}`, async (c) => {
      const { board, id } = c.req.param();
      return c.json(await hr.board(board)[verb](id, await bodyOf(c)));
    });
  }
  return routes;
}
