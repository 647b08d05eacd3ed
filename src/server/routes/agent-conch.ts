import { Hono, type Context } from 'hono';
import * as z from 'zod';
import type { Handraise } from '../../index.js';
import { nameArgument, type Remote } from '../../internal.js';
import { closedTo, type Authenticated } from '../access.js';
import { confirmToken, isScoped, requireSession } from '../agent-scope.js';
import { checkedBody, durationField, longPoll } from '../request.js';

const withSession = z.strictObject({ session: nameArgument });
const acquireFields = withSession.extend({ wait: durationField, ticket: nameArgument.optional() });
const withToken = z.strictObject({ token: z.int().positive() });

const TURN_VERBS = [
  ['heartbeat', 'renew'],
  ['hold', 'hold'],
  ['resume', 'resume'],
  ['release', 'release'],
] as const;

/** Waiting for the floor, and what its holder may do. */
export function agentConchRoutes(hr: Handraise, remote: Remote): Hono<Authenticated> {
  /** A turn's number and a ticket are in the conch's status, so showing one does not prove that it is the caller's. */
  async function requireOwn(
    c: Context<Authenticated>,
    name: string,
    place: { token?: number; ticket?: string },
  ) {
    if (!isScoped(c)) return;
    const { holder, queue } = await hr.conch(name).status();
    const waiter = queue.find(({ ticket }) => ticket === place.ticket);
    const owner = place.token !== undefined && holder?.turn === place.token ? holder : waiter;
    if (owner) await requireSession(hr, c, owner.session);
  }

  const routes = new Hono<Authenticated>()
    .use(closedTo('person'))
    .get('/:name', async (c) => c.json(await hr.conch(c.req.param('name')).status()))
    .post('/:name/acquire', async (c) => {
      const { session, wait, ticket } = await checkedBody(c, acquireFields);
      await requireSession(hr, c, session);
      await requireOwn(c, c.req.param('name'), { ticket });
      const conch = remote.conch(c.req.param('name'));
      const outcome = await conch.acquire(session, { ...longPoll(c, wait), ticket });
      await confirmToken(c).catch(async (error: unknown) => {
        // Its holder could not release it, so the others would wait out its lease.
        if ('turn' in outcome) await conch.act('release', outcome.turn.token);
        throw error;
      });
      return c.json(outcome);
    })
    .post('/:name/enqueue', async (c) => {
      const { session } = await checkedBody(c, withSession);
      await requireSession(hr, c, session);
      return c.json(await hr.conch(c.req.param('name')).enqueue(session));
    })
    .post('/:name/leave', async (c) => {
      const { ticket } = await checkedBody(c, z.strictObject({ ticket: nameArgument }));
      await requireOwn(c, c.req.param('name'), { ticket });
      return c.json(await hr.conch(c.req.param('name')).leave(ticket));
    })
    .post('/:name/turn/mark-awaiting-human', async (c) => {
      const { token, expiresIn } = await checkedBody(c, withToken.extend({ expiresIn: durationField }));
      await requireOwn(c, c.req.param('name'), { token });
      return c.json(await remote.conch(c.req.param('name')).markAwaitingHuman(token, expiresIn));
    })
    .post('/:name/turn/resolve-awaiting-human', async (c) => {
      const { token } = await checkedBody(c, withToken);
      await requireOwn(c, c.req.param('name'), { token });
      return c.json(await remote.conch(c.req.param('name')).resolveAwaitingHuman(token));
    });
  for (const [path, verb] of TURN_VERBS) {
    routes.post(`/:name/turn/${path}`, async (c) => {
      const { token } = await checkedBody(c, withToken);
      await requireOwn(c, c.req.param('name'), { token });
      return c.json(await remote.conch(c.req.param('name')).act(verb, token));
    });
  }
  return routes;
}
