import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { HandraiseError } from '../../base/error.js';
import type { Environment } from '../../base/inherited-chain.js';

/** Where the store is, in a form that means the same from any folder. */
export interface Location {
  home: string;
  /** Absent for the default store, which is a file in the home. */
  store?: string;
}

export const defaultHome = (): string => join(homedir(), '.handraise');

export const storeOf = ({ home, store }: Location): string => store ?? join(home, 'handraise.db');

export const configPathOf = ({ home }: Location): string => join(home, 'config.yaml');

/** What the hooks keep so as to start sooner. It can be removed at any time. */
export const cacheFolderOf = ({ home }: Location): string => join(home, 'cache');

export function locate(options: Partial<Location>): Location {
  const home = options.home ?? (process.env.HANDRAISE_HOME || defaultHome());
  const store = options.store ?? (process.env.HANDRAISE_STORE || undefined);
  const isFile = store !== undefined && store !== ':memory:' && !schemeOf(store);
  return {
    home: resolve(asPath(home, 'The home')),
    store: isFile ? resolve(asPath(store, 'The store')) : store,
  };
}

/** Refuses a server's address where a path belongs: its password would end up in messages and file names. */
export function asPath(text: string, what: string): string {
  if (!schemeOf(text) && !/(^|[\s;])(host|dbname|password)\s*=/i.test(text)) return text;
  throw new HandraiseError(
    'invalid_argument',
    `${what} looks like the address of a server, and not like a path. Give a server as the store, in the form postgres://USER@HOST/DATABASE.`,
  );
}

/** The scheme of a URL, even a mistyped one. Taken for a path, its password would become a folder's name. */
export function schemeOf(store: string): string | undefined {
  return /^\s*(postgres(?:ql)?(?=:|\/\/)|[a-z][\w+.:-]*?(?=:\/\/))/i.exec(store)?.[1]?.toLowerCase();
}

/** A URL as libpq has it. It may name no host, several, or the folder of a socket, and `URL` takes none of those. */
interface ServerUrl {
  /** Each as it was written, such as `db:5432`, `[::1]`, `%2Ftmp` or nothing. */
  hosts: string[];
  /** All the rest, with a stand-in for the hosts. */
  url: URL;
}

const STAND_IN = 'hosts';
const AROUND_HOSTS = /^(\w+:\/\/(?:[^/?#]*@)?)([^/?#]*)(.*)$/s;
const HOST_AND_PORT = /^(\[[^\]\s]+\]|[^:[\]\s]*)(:\d*)?$/;

/** Gives nothing if the URL is malformed. */
export function parseServerUrl(text: string): ServerUrl | undefined {
  const [, before, list, after] = AROUND_HOSTS.exec(text.trim()) ?? [];
  const url = URL.parse(`${before}${STAND_IN}${after}`);
  const hosts = list?.split(',');
  if (!url || !hosts?.every((host) => HOST_AND_PORT.test(host))) return undefined;
  // An unescaped `#`, `?` or `/` in a password ends the host early, and leaves the `@` further on.
  const isCutShort =
    url.hash || [url.pathname, ...url.searchParams.keys()].some((part) => part.includes('@'));
  return isCutShort ? undefined : { hosts, url };
}

const SECRET_PARAMETERS = ['password', 'sslpassword'];

export const hasPassword = ({ url }: ServerUrl): boolean =>
  url.password !== '' || SECRET_PARAMETERS.some((name) => url.searchParams.has(name));

/** For a command that is shown or saved. Whoever runs it needs the password in `PGPASSWORD` or `~/.pgpass`. */
export function withoutPassword(store: string): string {
  const scheme = schemeOf(store);
  if (!scheme) return store;
  const parsed = parseServerUrl(store);
  // In a malformed URL, there is no telling which part is the password.
  if (!parsed) return `${scheme}://…`;
  const { hosts, url } = parsed;
  for (const name of SECRET_PARAMETERS) if (url.searchParams.has(name)) url.searchParams.delete(name);
  return `${url.protocol}//${url.username && `${url.username}@`}${hosts.join()}${url.pathname}${url.search}`;
}

/** The default store is left unset, or it would override the `--home` of a nested command. */
export function environmentFor({ home, store }: Location): Environment {
  return { HANDRAISE_HOME: home, HANDRAISE_STORE: store };
}
