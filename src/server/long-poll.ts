import type { Context } from 'hono';
import type { WaitOptions } from '../index.js';
import { durationMs } from '../internal.js';
import { ApiError } from './api-error.js';

const LONGEST_WAIT_MS = 5 * 60_000;

/** Waits for as long as the client asked, or until it hangs up. */
export function longPoll(c: Context, wait = '25s'): WaitOptions & { signal: AbortSignal } {
  const waitMs = durationMs(wait, 'wait');
  if (waitMs <= LONGEST_WAIT_MS) return { wait: waitMs, signal: c.req.raw.signal };
  throw new ApiError(
    'limit_exceeded',
    `The limit for wait is 5m, and this is ${wait}. Wait in several requests.`,
  );
}
