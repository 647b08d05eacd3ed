import { describe } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { sharedStoreContract, storeContract } from '../store/contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  function createStore() {
    const { url } = scratchStore();
    return (options) => openPostgresStore(url, options);
  }
  storeContract(createStore);
  sharedStoreContract(createStore);
});
