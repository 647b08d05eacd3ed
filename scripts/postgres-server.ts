import { execFile } from 'node:child_process';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './free-port.js';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65534;
const ACCESS = [
  'host all,replication postgres 127.0.0.1/32 trust',
  'host all all 127.0.0.1/32 scram-sha-256',
  'local all postgres trust',
  'local all all scram-sha-256',
];

export interface ThrowawayServer {
  /** As its superuser, who needs no password. Every other user does. */
  url: string;
  /** Where its socket is. */
  folder: string;
  /** Starts a server that streams from this one. */
  startStandby(): Promise<ThrowawayServer>;
  promote(): Promise<void>;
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
export function startPostgres(programs: string, settings: string[] = []): Promise<ThrowawayServer> {
  return startServer(programs, settings, undefined);
}

async function startServer(
  programs: string,
  settings: string[],
  primaryUrl: string | undefined,
): Promise<ThrowawayServer> {
  const data = mkdtempSync(join(tmpdir(), 'handraise-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const run = async (program: string, ...args: string[]) => {
    await promisify(execFile)(join(programs, program), ['-D', data, ...args], { ...user, cwd: data });
  };

  if (primaryUrl)
    await run('pg_basebackup', '-d', primaryUrl, '--write-recovery-conf', '--checkpoint=fast', '--no-sync');
  else
    await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync');
  writeFileSync(join(data, 'pg_hba.conf'), ACCESS.join('\n'));
  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const options = [
    `port=${port}`,
    'listen_addresses=127.0.0.1',
    `unix_socket_directories=${data}`,
    ...settings,
  ];

  const start = () =>
    run('pg_ctl', 'start', '-l', join(data, 'log'), '-o', options.map((one) => `-c ${one}`).join(' '));
  const stop = (mode = 'fast') => run('pg_ctl', 'stop', '-m', mode);
  await start();
  return {
    url,
    folder: data,
    startStandby: () => startServer(programs, settings, url),
    promote: () => run('pg_ctl', 'promote'),
    start,
    stop,
    async remove() {
      if (existsSync(join(data, 'postmaster.pid'))) await stop('immediate');
      rmSync(data, { recursive: true, force: true });
    },
  };
}
