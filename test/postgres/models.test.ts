import { describe } from 'vitest';
import { openPostgresStore } from '../../src/adapters/postgres/postgres-store.js';
import { testModels } from '../models/suites.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testModels(async () => {
    const { url } = scratchStore();
    return { open: () => openPostgresStore(url) };
  });
});
