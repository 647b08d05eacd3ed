import { readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { digestOf } from '../../base/json-text.js';
import { processSchema } from '../../machines/owner-schema.js';
import { systemProcesses } from '../os/system-processes.js';
import { storeOf, type Location } from './location.js';

/** How long a record counts without renewal, if its process cannot be probed, as from another container. */
const LEASE_MS = 15_000;

const serverRecord = z.lazy(() =>
  z.object({
    /** What links start with: the public URL if there is one. It has no slash at the end, and no token. */
    url: z.string(),
    localUrl: z.string(),
    /** A digest, since a store's URL may hold a password. */
    store: z.string(),
    /** The names of the environment's variables that gave it a token, in place of the home's file. */
    tokenVariables: z.object({ human: z.string().optional(), agent: z.string().optional() }).default({}),
    process: processSchema,
  }),
);

export type RunningServer = z.output<typeof serverRecord>;

/** What a server's record has as its `store`. */
export const storeDigest = (location: Location): string => digestOf(storeOf(location));

const recordPath = (home: string) => join(home, 'serve.json');

/** The `handraise serve` that is running on this home, if any. It loads nothing of the server. */
export async function runningServer(home: string): Promise<RunningServer | undefined> {
  try {
    const server = serverRecord.parse(JSON.parse(await readFile(recordPath(home), 'utf8')));
    const verdict = await systemProcesses.probe(server.process);
    if (verdict !== 'unknown') return verdict === 'alive' ? server : undefined;
    return Date.now() - (await stat(recordPath(home))).mtimeMs < LEASE_MS ? server : undefined;
  } catch {
    // A record that is missing or damaged names no server, and the next one replaces it.
    return undefined;
  }
}

/** Records this process as the home's server. Returns the function that removes the record. */
export async function announceServer(
  home: string,
  server: Omit<z.input<typeof serverRecord>, 'process'>,
): Promise<() => Promise<void>> {
  const path = recordPath(home);
  const record = JSON.stringify({ ...server, process: await systemProcesses.self() });
  await writeFile(`${path}.new`, record, { mode: 0o600 });
  await rename(`${path}.new`, path);
  const renew = () => void utimes(path, new Date(), new Date()).catch(() => {});
  const renewal = setInterval(renew, LEASE_MS / 3).unref();
  return async () => {
    clearInterval(renewal);
    // A successor may have taken over while this process was suspended.
    if ((await readFile(path, 'utf8').catch(() => undefined)) === record) await rm(path, { force: true });
  };
}
