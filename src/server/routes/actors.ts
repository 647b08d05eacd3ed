import { Hono } from 'hono';
import type { ActorFilter } from '../../index.js';
import { Handraise } from '../../internal.js';
import { ApiError, found } from '../api-error.js';
import { bodyOf, queryOf } from '../request.js';

/** The actors of users' machines, which the server need not have. A child machine's slash is `%2F`. */
export function actorRoutes(hr: Handraise): Hono {
  async function adminFor(machine: string | undefined) {
    const admin = await Handraise.actorAdminOf(hr);
    if (machine === undefined || (await admin.machines()).includes(machine)) return admin;
    throw new ApiError('not_found', `There is no machine "${machine}".`);
  }
  return new Hono()
    .get('/', async (c) => {
      const filter = queryOf<ActorFilter & { machine?: string }>(c, { numbers: ['after', 'limit'] });
      return c.json(await (await adminFor(filter.machine)).list(filter));
    })
    .get('/:machine/:id', async (c) => {
      const { machine, id } = c.req.param();
      return c.json(found(await (await adminFor(machine)).show(machine, id), `${machine} ${id}`));
    })
    .post('/:machine/:id/send', async (c) => {
      const { machine, id } = c.req.param();
      const { event, ...options } = await bodyOf<{ event: { type: string } }>(c);
      return c.json(await (await adminFor(machine)).send(machine, id, event, options));
    })
    .post('/:machine/:id/delete', async (c) => {
      const { machine, id } = c.req.param();
      return c.json(await (await adminFor(machine)).delete(machine, id, await bodyOf(c)));
    });
}
