import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { HandraiseError } from '../../base/error.js';
import type { Store } from '../../runtime/engine/store.js';
import { schemeOf, storeOf, type Location } from '../files/location.js';
import { toStoreError } from './sqlite/faults.js';

export const isPostgres = (scheme: string | undefined) => scheme === 'postgres' || scheme === 'postgresql';

/** Opens the store, and makes it if need be. Only the driver that it needs is loaded. */
export async function openStore(location: Location): Promise<Store> {
  const store = storeOf(location);
  const scheme = schemeOf(store);
  if (isPostgres(scheme)) return (await import('./postgres/postgres-store.js')).openPostgresStore(store);
  // Only the scheme is shown: the rest of a URL may hold a password.
  if (scheme) {
    throw new HandraiseError(
      'invalid_argument',
      `The store cannot be a ${scheme}:// URL. Give the path of a SQLite file, a postgres:// URL, or :memory:.`,
    );
  }
  if (store !== ':memory:') {
    await mkdir(dirname(store), { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw toStoreError(error, store);
    });
  }
  return (await import('./sqlite/sqlite-store.js')).openSqliteStore(store);
}

/** False only if `openStore` would make a new store on disk or on the server. */
export async function hasStore(location: Location): Promise<boolean> {
  const store = storeOf(location);
  const scheme = schemeOf(store);
  if (isPostgres(scheme)) return (await import('./postgres/postgres-store.js')).hasPostgresStore(store);
  if (scheme || store === ':memory:') return true;
  try {
    // A log with no file is what is left of a store, and `openStore` refuses it.
    return [store, `${store}-wal`].some((path) => statSync(path, { throwIfNoEntry: false })?.size);
  } catch (error) {
    throw toStoreError(error, store);
  }
}
