import { Hono, type Context } from 'hono';
import type { AnswerOptions, Handraise, SettleOptions } from '../../index.js';
import type { Authenticated } from '../access.js';
import { found } from '../api-error.js';
import { bodyOf, queryOf } from '../request.js';
import { viewerOf } from '../viewer.js';

const NOT_FOUND = { status: 'notFound' } as const;

const TASK_ANSWERS = [
  ['unblock', 'unblock'],
  ['accept', 'accept'],
  ['request-changes', 'requestChanges'],
] as const;

/** The inbox, and answering what is in it. Each route is one verb of the library, with its options as the body. */
export function answerRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/inbox', async (c) => c.json(await viewerOf(hr, c).inbox()))
    .route('/prompts', promptRoutes(hr))
    .route('/grants', grantRoutes(hr))
    .route('/boards', taskRoutes(hr));
}

/** A person's name comes from their token, whatever the body says. */
async function signedBody<Fields extends object>(c: Context<Authenticated>): Promise<Fields> {
  const [body, caller] = [await bodyOf<Fields>(c), c.get('caller')];
  return caller.role === 'person' ? { ...body, by: caller.by } : body;
}

/** So do their groups. The chart takes no vote that comes by the shared token. */
async function answerBody<Fields extends AnswerOptions>(c: Context<Authenticated>): Promise<Fields> {
  const [body, caller] = [await signedBody<Fields>(c), c.get('caller')];
  return caller.role === 'person'
    ? { ...body, groups: caller.groups ?? [], via: 'http' }
    : { ...body, groups: undefined, via: 'sharedToken' };
}

function promptRoutes(hr: Handraise): Hono<Authenticated> {
  const routes = new Hono<Authenticated>()
    .get('/', async (c) =>
      c.json(await viewerOf(hr, c).prompts(queryOf(c, { numbers: ['limit'], lists: ['state'] }))),
    )
    .get('/:id', async (c) =>
      c.json(found(await viewerOf(hr, c).prompt(c.req.param('id')), `prompt ${c.req.param('id')}`)),
    )
    .post('/:id/reply', async (c) => {
      const { text, ...options } = await answerBody<{ text: string } & AnswerOptions>(c);
      const id = c.req.param('id');
      return c.json(await viewerOf(hr, c).answer(id, () => hr.prompts.reply(id, text, options)));
    });
  for (const verb of ['approve', 'deny', 'settle'] as const) {
    routes.post(`/:id/${verb}`, async (c) => {
      const [id, options] = [c.req.param('id'), await answerBody<SettleOptions>(c)];
      return c.json(await viewerOf(hr, c).answer(id, () => hr.prompts[verb](id, options)));
    });
  }
  return routes;
}

function grantRoutes(hr: Handraise): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .get('/', async (c) => c.json(await viewerOf(hr, c).grants()))
    .post('/:id/revoke', async (c) => {
      const [id, viewer] = [c.req.param('id'), viewerOf(hr, c)];
      if (viewer.person && !(await viewer.grants()).some((grant) => grant.id === id))
        return c.json(NOT_FOUND);
      return c.json(await hr.grants.revoke(id, await signedBody(c)));
    });
}

function taskRoutes(hr: Handraise): Hono<Authenticated> {
  const routes = new Hono<Authenticated>()
    .get('/:board/tasks/:id/diff', async (c) => {
      const { board, id } = c.req.param();
      const diff = (await viewerOf(hr, c).seesTask(board, id)) ? await hr.board(board).diff(id) : undefined;
      return c.json(found(diff, `branch of task ${id}`));
    })
    .post('/:board/tasks/:id/comment', async (c) => {
      const { board, id } = c.req.param();
      const { text, ...options } = await signedBody<{ text: string }>(c);
      if (!(await viewerOf(hr, c).seesTask(board, id))) return c.json(NOT_FOUND);
      return c.json(await hr.board(board).comment(id, text, options));
    });
  for (const [path, verb] of TASK_ANSWERS) {
    routes.post(`/:board/tasks/:id/${path}`, async (c) => {
      const { board, id } = c.req.param();
      if (!(await viewerOf(hr, c).seesTask(board, id))) return c.json(NOT_FOUND);
      return c.json(await hr.board(board)[verb](id, await signedBody(c)));
    });
  }
  return routes;
}
