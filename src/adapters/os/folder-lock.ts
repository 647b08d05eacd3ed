import { mkdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bestEffort, codeOf, unlessMissing } from './system-calls.js';

const RETRY_MS = 25;
const RENEW_MS = 1000;
const STALE_MS = 6000;

/**
 * Makes the folder `path` once nobody else has it, and gives the way to remove it. The lock of a killed process goes
 * stale, and two waiters may both take that one, so use this only where a rare second holder does little harm.
 *
 * proper-lockfile does the same, but loading it installs signal handlers, which can kill a host as it shuts down.
 */
export async function takeLock(path: string, signal?: AbortSignal): Promise<() => void> {
  while (!tryToMake(path)) {
    const renewedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    // The clock may have stepped either way since.
    if (Math.abs(Date.now() - renewedAt) > STALE_MS) unlessMissing(() => rmdirSync(path));
    await sleep(RETRY_MS);
    signal?.throwIfAborted();
  }
  const renew = () => bestEffort(() => utimesSync(path, new Date(), new Date()));
  const renewing = setInterval(renew, RENEW_MS).unref();
  return () => {
    clearInterval(renewing);
    bestEffort(() => rmdirSync(path));
  };
}

function tryToMake(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
