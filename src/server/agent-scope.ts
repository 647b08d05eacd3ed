// What an agent's own token reaches. The home's tokens reach everything.
import type { Context, MiddlewareHandler } from 'hono';
import type { Handraise } from '../index.js';
import { isTaskSession, namePattern, taskOfSession } from '../internal.js';
import type { Authenticated } from './access.js';
import { ApiError } from './api-error.js';

function scopeOf(c: Context<Authenticated>) {
  const caller = c.get('caller');
  return caller.role === 'agent' ? caller.scope : undefined;
}

export const isScoped = (c: Context<Authenticated>): boolean => scopeOf(c) !== undefined;

const fits = (patterns: string[], name: string) => patterns.some((pattern) => namePattern(pattern)(name));

function outOfScope(what: 'session' | 'board', patterns: string[]): ApiError {
  const its = patterns.length > 0 ? `only these: ${patterns.join(', ')}` : 'none';
  return new ApiError('forbidden', `This token cannot use that ${what}. It has ${its}. Nothing has changed.`);
}

/** A worker asks in its task's session, so that comes with the board. */
export async function requireSession(
  hr: Handraise,
  c: Context<Authenticated>,
  session: string,
): Promise<void> {
  const scope = scopeOf(c);
  if (!scope || fits(scope.sessions, session)) return;
  for (const board of isTaskSession(session) ? await hr.boards() : []) {
    if (fits(scope.boards, board.name) && (await board.get(taskOfSession(session)))?.session === session)
      return;
  }
  throw outOfScope('session', scope.sessions);
}

/** A long poll may outlast its token. */
export async function confirmToken(c: Context<Authenticated>): Promise<void> {
  if (isScoped(c)) await c.get('confirmCaller')();
}

/** For routes under `/:session`. */
export const withinSessions =
  (hr: Handraise): MiddlewareHandler<Authenticated, '/:session/*'> =>
  async (c, next) => {
    await requireSession(hr, c, c.req.param('session'));
    await next();
    await confirmToken(c);
  };

/** For routes under `/:board`. */
export const withinBoards: MiddlewareHandler<Authenticated, '/:board/*'> = (c, next) => {
  const scope = scopeOf(c);
  if (scope && !fits(scope.boards, c.req.param('board'))) throw outOfScope('board', scope.boards);
  return next();
};
