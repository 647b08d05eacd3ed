import { Hono, type Context } from 'hono';
import * as z from 'zod';
import type { Handraise } from '../../index.js';
import { nameArgument, textArgument, type Remote } from '../../internal.js';
import { errorAsJson } from '../../text/describe.js';
import { closedTo, type Authenticated } from '../access.js';
import { confirmToken, withinSessions } from '../agent-scope.js';
import { found } from '../api-error.js';
import { checkedBody, durationField, longPoll } from '../request.js';

/** The library checks the rest. */
const request = z.looseObject({
  wait: durationField,
  expiresIn: durationField,
  lapsesIn: durationField,
  // A schema is compiled and run as code, and one pattern in it could stall the human's server.
  schema: z.undefined('is not taken over HTTP. Check an edited input yourself').optional(),
});
const withToken = z.strictObject({ token: nameArgument });

/** Asking, and the one run of a guarded call. */
export function agentSessionRoutes(hr: Handraise, remote: Remote): Hono<Authenticated> {
  const routes = new Hono<Authenticated>().use(closedTo('person')).use('/:session/*', withinSessions(hr));
  for (const kind of ['ask', 'question', 'guard'] as const) {
    routes.post(`/:session/${kind}`, async (c) => {
      const { wait, ...fields } = await checkedBody(c, request);
      return c.json(
        await remote.session(c.req.param('session')).request(kind, fields, pollOf(c, wait)).then(asJson),
      );
    });
  }
  return routes
    .post('/:session/prompts/:id/wait', async (c) => {
      const { session, id } = c.req.param();
      const { wait } = await checkedBody(c, z.strictObject({ wait: durationField }));
      const outcome = await remote.session(session).wait(id, pollOf(c, wait));
      return c.json(asJson(found(outcome, `prompt ${id} in the session "${session}"`)));
    })
    .post('/:session/prompts/:id/withdraw', async (c) => {
      const { session, id } = c.req.param();
      await checkedBody(c, z.strictObject({}));
      return c.json(await remote.session(session).withdraw(id));
    })
    .post('/:session/prompts/:id/heartbeat', async (c) => {
      const { session, id } = c.req.param();
      const { token } = await checkedBody(c, withToken);
      return c.json(await remote.session(session).renew(id, token));
    })
    .post('/:session/prompts/:id/succeed', async (c) => {
      const { session, id } = c.req.param();
      const { token, value } = await checkedBody(c, withToken.extend({ value: z.unknown().optional() }));
      return c.json(await remote.session(session).report(id, token, { status: 'succeeded', value }));
    })
    .post('/:session/prompts/:id/fail', async (c) => {
      const { session, id } = c.req.param();
      const { token, reason } = await checkedBody(c, withToken.extend({ reason: textArgument }));
      return c.json(
        await remote.session(session).report(id, token, { status: 'failed', error: new Error(reason) }),
      );
    });
}

const pollOf = (c: Context<Authenticated>, wait: string | undefined) => ({
  ...longPoll(c, wait),
  beforeClaim: () => confirmToken(c),
});

function asJson(outcome: object): object {
  return 'error' in outcome ? { ...outcome, error: errorAsJson(outcome.error) } : outcome;
}
