import type { Check } from '../../runtime/engine/store-upkeep.js';
import type { WorkUnderWay } from '../../runtime/maintenance/migration/older-store.js';
import { schemeOf, storeOf, type Location } from '../files/location.js';
import { isPostgres } from './open-store.js';

/** As much of a store as can be examined without migrating it. */
export interface OpenedOlderStore {
  work: WorkUnderWay;
  /** Those of its sort of store, which read no actor. */
  checks: Record<string, Check>;
  close(): void;
}

/** For a store that exists. It changes nothing, and gives nothing unless the format is an older one. */
export async function openOlderStore(location: Location): Promise<OpenedOlderStore | undefined> {
  const store = storeOf(location);
  const scheme = schemeOf(store);
  if (isPostgres(scheme)) return (await import('./postgres/older-store.js')).openIfOlder(store);
  if (scheme || store === ':memory:') return undefined;
  return (await import('./sqlite/older-store.js')).openIfOlder(store);
}
