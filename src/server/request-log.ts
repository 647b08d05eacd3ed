import type { MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import type { Authenticated } from './access.js';
import type { Caller } from './caller.js';

/** It has nothing of the path, the query, the headers or the body: a client may put a token in any of them. */
export interface LoggedRequest {
  at: string;
  method: string;
  /** The pattern, such as `/api/prompts/:id`. Absent for the page's files, and for what is no route. */
  route: string | undefined;
  status: number;
  /** Until the response began. A stream goes on after that. */
  ms: number;
  role: Caller['role'] | undefined;
  /** The person or the agent, if their token names them. */
  by: string | undefined;
}

export function logRequests(log: (request: LoggedRequest) => void): MiddlewareHandler<Authenticated> {
  return async (c, next) => {
    const [at, start] = [new Date().toISOString(), performance.now()];
    await next();
    const caller: Caller | undefined = c.get('caller');
    log({
      at,
      method: c.req.method,
      route: matchedRoutes(c).find(({ method }) => method !== 'ALL')?.path,
      status: c.res.status,
      ms: Math.round(performance.now() - start),
      role: caller?.role,
      by: caller?.role === 'agent' ? caller.name : caller?.role === 'person' ? caller.by : undefined,
    });
  };
}
