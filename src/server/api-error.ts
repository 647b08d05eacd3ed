import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { HandraiseError, type ErrorCode } from '../index.js';

/** The refusals that only HTTP has. Every other code is the library's. */
type HttpErrorCode =
  | 'unauthorized'
  | 'foreign_host'
  | 'foreign_origin'
  | 'malformed_body'
  | 'body_too_large'
  | 'not_found'
  | 'internal';

type ApiErrorCode = HttpErrorCode | ErrorCode;

/** A code that is not here is the server's own fault, or its store's. */
const STATUSES: Partial<Record<ApiErrorCode, ContentfulStatusCode>> = {
  invalid_argument: 400,
  invalid_plan: 400,
  malformed_body: 400,
  unauthorized: 401,
  forbidden: 403,
  foreign_host: 403,
  foreign_origin: 403,
  not_found: 404,
  unknown_task: 404,
  cycle: 409,
  body_too_large: 413,
  limit_exceeded: 422,
  closed: 503,
  store_busy: 503,
  store_unreachable: 503,
};

export class ApiError extends Error {
  readonly code: ApiErrorCode;

  constructor(code: ApiErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The library answers a look-up with `undefined`, which is no JSON. */
export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new ApiError('not_found', `There is no ${what}.`);
  return value;
}

/** The one shape of every failure. A bug's own message stays with the server. */
export function errorResponse(c: Context, error: Error, warn: (fault: Error) => void): Response {
  const isExpected = error instanceof ApiError || error instanceof HandraiseError;
  if (!isExpected && !c.req.raw.signal.aborted) warn(error);
  const { code, message } = isExpected
    ? error
    : new ApiError('internal', "This is a bug in handraise. The server's output has the details.");
  if (code === 'unauthorized') c.header('WWW-Authenticate', 'Bearer');
  return c.json({ error: { code, message } }, STATUSES[code] ?? 500);
}
