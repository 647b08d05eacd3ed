import { describe } from 'vitest';
import { openPostgresStore } from '../../src/adapters/postgres/postgres-store.js';
import { testModels } from '../models/suites.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testModels(async () => {
    const { url } = scratchStore();
    // The models bring their own clock, and need holders that let a lease lapse, which one on a server never does.
    return { open: async () => ({ ...(await openPostgresStore(url)), server: undefined }) };
  });
});
