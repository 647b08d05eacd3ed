// ACP has a code for "not signed in" and none for a usage limit, so that is told by an HTTP status or by its words.
import { notSignedIn, UsageLimit } from './driver.js';
import { RpcError } from './json-rpc.js';

const AUTHENTICATION_REQUIRED = -32000;
const SIGN_IN = 'Start it once in a terminal, and sign in.';
const LIMIT =
  /\b429\b|(?:rate|usage)[ _-]?limit|too many requests|quota|resource.exhausted|hit your \w* ?limit/i;
const REFUSED_KEY = /\b401\b|API[ _]key (?:not valid|expired)|invalid (?:x-)?api.key|not logged in/i;
const WAIT = /(?:retry|try again|resets?) (?:after|in) ((?:\d+(?:\.\d+)? ?[hms][a-z]* ?)+)/i;
const UNITS_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1, millis: 1 };

export function errorOf(error: unknown): unknown {
  if (!(error instanceof RpcError)) return error;
  const { code, message } = error;
  if (code === 429 || LIMIT.test(message)) return new UsageLimit(message, resetIn(message));
  const isRefused = code === AUTHENTICATION_REQUIRED || code === 401 || REFUSED_KEY.test(message);
  return isRefused ? notSignedIn(SIGN_IN, message) : error;
}

/** From words such as "Your quota will reset after 1h2m3s". */
function resetIn(message: string): number | undefined {
  const parts = (WAIT.exec(message)?.[1] ?? '').toLowerCase().matchAll(/([\d.]+) ?(ms|millis|[hms])/g);
  const waitMs = Array.from(parts).reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS_MS[unit] ?? 0),
    0,
  );
  return waitMs > 0 ? Date.now() + waitMs : undefined;
}
