import { existsSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { HandraiseError } from '../../../base/error.js';
import { parseServerUrl } from '../../files/location.js';
import { Servers, type Server } from './servers.js';

/** Where a store on a PostgreSQL server is. */
export interface Address {
  /** For the driver, which must not take the host from it. It may hold a password, so it is never shown. */
  connectionString: string;
  /** Shared by all the connections of one store. */
  servers: Servers;
  /** For each server that is tried. */
  connectMs: number;
  /** A plain identifier, which needs no escaping inside double quotes. */
  schema: string;
  /** The name of the store in messages. */
  label: string;
  /** Whether to `LISTEN`, which a transaction pooler cannot pass on. */
  listens: boolean;
}

const NAMESPACE = /^[a-z0-9_-]{1,50}$/;
/** That of the Linux distributions, and PostgreSQL's own. */
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];
const DEFAULT_PORT = 5432;
const DEFAULT_CONNECT_SECONDS = 10;
const LONGEST_CONNECT_SECONDS = 3600;

/** No message quotes the URL: in a malformed one, there is no telling which part is the password. */
export function parseAddress(text: string): Address {
  const parsed = parseServerUrl(text);
  if (!parsed) {
    throw invalid(
      'is malformed. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of / ? # @ % in the password',
    );
  }
  const { hosts, url } = parsed;
  const take = (name: string) => takeParameter(url, name);
  const namespace = take('namespace');
  const listen = take('listen') ?? 'true';
  if (namespace !== undefined && !NAMESPACE.test(namespace)) {
    throw invalid('has a namespace that is not 1 to 50 lower-case letters, digits, _ and -');
  }
  if (listen !== 'true' && listen !== 'false') throw invalid('has a `listen` that is neither true nor false');

  const [host, port, hostaddr, database] = ['host', 'port', 'hostaddr', 'dbname'].map(take);
  if (database) url.pathname = `/${encodeURI(database)}`;
  const named = host || (hosts.join() ? undefined : hostaddr);
  if (url.searchParams.has('service') && !named && !hosts.join())
    throw invalid(
      'names a service, and pg_service.conf is not read. Write the host and the database in the URL',
    );
  const needsPrimary = ['read-write', 'primary'].includes(take('target_session_attrs') ?? '');
  const connectSeconds = Number(take('connect_timeout'));

  const shown = Object.entries({ host: named, port, namespace }).flatMap(([name, value]) =>
    value ? `${name}=${value}` : [],
  );
  return {
    connectionString: url.href,
    servers: new Servers(listServers(hosts, named, port), needsPrimary),
    connectMs:
      1000 *
      (connectSeconds > 0 ? Math.min(connectSeconds, LONGEST_CONNECT_SECONDS) : DEFAULT_CONNECT_SECONDS),
    schema: namespace === undefined ? 'handraise' : `handraise_${namespace}`,
    label: `${url.protocol}//${hosts.join()}${url.pathname}${shown.length > 0 ? `?${shown.join('&')}` : ''}`,
    listens: listen === 'true',
  };
}

/** As in libpq, a parameter comes before the URL's own hosts, and those before the environment. */
function listServers(hosts: string[], hostParameter?: string, portParameter?: string): Server[] {
  const written = hosts.map((one) => /^\[?(.*?)\]?(?::(\d*))?$/.exec(one) ?? []);
  const firstList = (...lists: (string | undefined)[]) => (lists.find(Boolean) ?? '').split(',');
  const names = firstList(
    hostParameter,
    written.map(([, name = '']) => unescape(name)).join(),
    process.env.PGHOST,
  );
  const ports = firstList(portParameter, written.map(([, , port]) => port).join(), process.env.PGPORT);
  if (ports.length > 1 && ports.length !== names.length)
    throw invalid(`has ${ports.length} ports for ${names.length} hosts. Give one port, or one for each`);

  return names.flatMap((host, index) => {
    const port = Number((ports[index] ?? ports[0]) || DEFAULT_PORT);
    if (!Number.isInteger(port) || port < 1 || port > 65_535)
      throw invalid('is malformed: a port must be a number from 1 to 65535');
    return host ? { host, port } : localServers(port);
  });
}

/** With no host, the driver's users mean `localhost`, and libpq's mean the socket in its usual folder. */
function localServers(port: number): Server[] {
  const folders = SOCKET_FOLDERS.filter((folder) => existsSync(`${folder}/.s.PGSQL.${port}`));
  return ['localhost', ...folders].map((host) => ({ host, port }));
}

function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name) ?? undefined;
  if (value !== undefined) url.searchParams.delete(name);
  return value;
}

const invalid = (what: string) => new HandraiseError('invalid_argument', `The store's URL ${what}.`);
