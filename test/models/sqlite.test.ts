import { join } from 'node:path';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { scratchFolder } from '../support/scratch.js';
import { testModels } from './suites.js';

testModels(async () => {
  const file = join(scratchFolder(), 'handraise.db');
  return { open: () => openSqliteStore(file) };
});
