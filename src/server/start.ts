import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { HandraiseError } from '../index.js';
import { announceServer, runningServer, storeDigest, takeLock, type Location } from '../internal.js';
import { listen } from './listen.js';
import type { OwnServerOptions } from './own-server.js';
import { loadToken, loadTokens, TOKEN_VARIABLES, tokenPath, type Role } from './tokens.js';

const LOCK_WAIT_MS = 10_000;

type TokenVariables = Partial<Record<Role, string | undefined>>;

export interface StartOptions extends Omit<OwnServerOptions, 'home' | 'tokens'> {
  location: Location;
  port: number;
}

export type StartResult = {
  url: string;
  localUrl: string;
  /** The link's token, unless a variable gave it. Such a token is never printed: a container's output goes to its logs. */
  humanToken: string | undefined;
  agentTokenFile: string | undefined;
  /** The variables that gave the running server a token. */
  tokenVariables: TokenVariables;
} & (
  | { status: 'started'; isLoopback: boolean; close(): Promise<void> }
  | { status: 'alreadyRunning'; pid: number }
);

/**
 * Starts the home's one server, or finds it. The lock covers only the start. From then on the server's record
 * says whether it runs, so one that was killed blocks no start, and one that is suspended is not replaced.
 */
export async function startServer(options: StartOptions): Promise<StartResult> {
  const { home } = options.location;
  await mkdir(home, { recursive: true, mode: 0o700 });
  const lock = join(home, 'serve.lock');
  const unlock = await takeLock(lock, AbortSignal.timeout(LOCK_WAIT_MS)).catch((cause: Error) => {
    const why = cause.name === 'TimeoutError' ? 'another server is still starting' : cause.message;
    throw new HandraiseError('cannot_start', `Cannot lock ${lock}: ${why}.`, { cause });
  });
  return startOrFind(options).finally(unlock);
}

async function startOrFind({ location, ...options }: StartOptions): Promise<StartResult> {
  const { home } = location;
  const store = storeDigest(location);
  const first = await runningServer(home);
  if (first) {
    const { url, localUrl, process, tokenVariables } = first;
    if (first.store === store) {
      // By its record, since this process may have another environment.
      const access = await accessTo(home, tokenVariables);
      return { status: 'alreadyRunning', url, localUrl, ...access, pid: process.pid };
    }
    throw new HandraiseError(
      'cannot_start',
      `Process ${process.pid} serves another store from this home, at ${url}. Stop it, or use another --home.`,
    );
  }

  const tokens = await loadTokens(home);
  const ifSet = (name: string) => process.env[name] && name;
  const tokenVariables = { human: ifSet(TOKEN_VARIABLES.human), agent: ifSet(TOKEN_VARIABLES.agent) };
  const access = await accessTo(home, tokenVariables);
  const listener = await listen({ ...options, home, tokens });
  const urls = { url: options.publicUrl?.href.replace(/\/+$/, '') ?? listener.url, localUrl: listener.url };
  const retract = await announceServer(home, { ...urls, store, tokenVariables }).catch(
    async (error: unknown) => {
      await listener.close();
      throw error;
    },
  );
  const close = () => listener.close().finally(retract);
  return { status: 'started', ...urls, ...access, isLoopback: listener.isLoopback, close };
}

const accessTo = async (home: string, tokenVariables: TokenVariables) => ({
  tokenVariables,
  humanToken: tokenVariables.human ? undefined : await loadToken(tokenPath(home, 'human')),
  agentTokenFile: tokenVariables.agent ? undefined : tokenPath(home, 'agent'),
});
