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

/** For a command that is shown or saved. Whoever runs it needs the password in `PGPASSWORD` or `~/.pgpass`. */
export function withoutPassword(store: string): string {
  if (!schemeOf(store)) return store;
  const url = new URL(store);
  url.password = '';
  for (const name of ['password', 'sslpassword'])
    if (url.searchParams.has(name)) url.searchParams.delete(name);
  return url.href;
}

/** The default store is left unset, or it would override the `--home` of a nested command. */
export function environmentFor({ home, store }: Location): Environment {
  return { HANDRAISE_HOME: home, HANDRAISE_STORE: store };
}
