import { Hono } from 'hono';
import type { Handraise } from '../../../index.js';

export function agentConchRoutes(hr: Handraise): Hono {
  return new Hono().get('/:name', async (c) => c.json(await hr.conch(c.req.param('name')).status()));
}
