import { Hono } from 'hono';
import * as z from 'zod';
import type { Handraise } from '../../index.js';
import { Board, nameArgument, taskRequest, withAlias, withoutCommands, type Remote } from '../../internal.js';
import { closedTo, type Authenticated } from '../access.js';
import { withinBoards } from '../agent-scope.js';
import { found } from '../api-error.js';
import { bodyOf, checkedBody, durationField, queryOf } from '../request.js';

const newTask = taskRequest.extend({
  // Any other would have a dispatcher work in, and commit to, a place on this machine that the agent chose.
  workspace: z.literal('scratch', 'must be "scratch": no path on this machine is taken over HTTP').optional(),
  timeLimit: durationField,
});
const claimFields = z.strictObject({ worker: nameArgument, assignee: nameArgument.optional() });

const REPORTS = [
  ['complete', 'complete'],
  ['request-review', 'requestReview'],
  ['fail', 'fail'],
  ['block', 'block'],
] as const;

/** Adding and working tasks. An agent changes a task only through an attempt, whose token it must show. */
export function agentBoardRoutes(hr: Handraise, remote: Remote): Hono<Authenticated> {
  const routes = new Hono<Authenticated>();
  // A person answers tasks under these same paths, so each is closed by name.
  for (const path of ['/:board/tasks', '/:board/tasks/:id', '/:board/claim', '/:board/tasks/:id/attempt/*'])
    routes.use(path, closedTo('person'));
  routes
    .use('/:board/*', withinBoards)
    .get('/:board/tasks', async (c) =>
      c.json(await hr.board(c.req.param('board')).list(queryOf(c, { numbers: ['limit'], lists: ['state'] }))),
    )
    .get('/:board/tasks/:id', async (c) => {
      const { board, id } = c.req.param();
      return c.json(found(await hr.board(board).get(id), `task ${id} on the board "${board}"`));
    })
    .post('/:board/tasks', async (c) => {
      const board = hr.board(c.req.param('board'));
      const caller = c.get('caller');
      const asSender =
        caller.role === 'agent' ? Board.forAgent(board, withAlias('agent', caller.name)) : board;
      return c.json(await asSender.add(await checkedBody(c, newTask)));
    })
    .post('/:board/claim', async (c) => {
      const fields = await checkedBody(c, claimFields);
      const claim = await hr.board(c.req.param('board')).claim({ ...fields, detached: true });
      if (claim.status === 'empty') return c.json(claim);
      const { task, token } = claim.attempt;
      const briefing = withoutCommands(await claim.attempt.briefing());
      return c.json({
        status: claim.status,
        attempt: { token, leaseMs: remote.attemptLeaseMs, task, briefing },
      });
    })
    .post('/:board/tasks/:id/attempt/heartbeat', async (c) => {
      const { board, id } = c.req.param();
      const { token } = await checkedBody(c, z.strictObject({ token: nameArgument }));
      return c.json(await (await hr.board(board).attempt(id, token)).heartbeat());
    });
  for (const [path, verb] of REPORTS) {
    routes.post(`/:board/tasks/:id/attempt/${path}`, async (c) => {
      const { board, id } = c.req.param();
      const { token, ...options } = await bodyOf<{ token: string; reason: string; summary?: string }>(c);
      return c.json(await (await hr.board(board).attempt(id, token))[verb](options));
    });
  }
  return routes;
}
