import { execFile } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65534;

export interface ThrowawayServer {
  /** As its superuser, who needs no password. Every other user does. */
  url: string;
  start(): Promise<void>;
  /** `immediate` is a crash: the next start recovers from the log. */
  stop(mode?: 'fast' | 'immediate'): Promise<void>;
  /** Stops it, and deletes its data. */
  remove(): Promise<void>;
}

/** The folder of PostgreSQL's programs: from PATH, or where Debian keeps them. */
export function findPostgres(): string | undefined {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  const initdb = [...(process.env.PATH?.split(delimiter) ?? []), ...debian]
    .map((folder) => join(folder, 'initdb'))
    .find((path) => existsSync(path));
  return initdb && dirname(realpathSync(initdb));
}

/** Starts an empty server on a free port of loopback, for the tests and the benchmark. */
export async function startPostgres(programs: string, settings: string[] = []): Promise<ThrowawayServer> {
  const data = mkdtempSync(join(tmpdir(), 'handraise-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const run = async (program: string, ...args: string[]) => {
    await promisify(execFile)(join(programs, program), ['-D', data, ...args], { ...user, cwd: data });
  };

  await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync');
  const access = ['host all postgres 127.0.0.1/32 trust', 'host all all 127.0.0.1/32 scram-sha-256'];
  writeFileSync(join(data, 'pg_hba.conf'), access.join('\n'));
  const port = await freePort();
  const options = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', ...settings];

  const start = () =>
    run('pg_ctl', 'start', '-l', join(data, 'log'), '-o', options.map((one) => `-c ${one}`).join(' '));
  const stop = (mode = 'fast') => run('pg_ctl', 'stop', '-m', mode);
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop,
    async remove() {
      if (existsSync(join(data, 'postmaster.pid'))) await stop('immediate');
      rmSync(data, { recursive: true, force: true });
    },
  };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  await once(server.close(), 'close');
  if (address === null || typeof address === 'string') throw new Error('The system gave no port.');
  return address.port;
}
