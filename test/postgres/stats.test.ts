import { describe } from 'vitest';
import { testStats } from '../data/stats-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testStats(() => scratchStore().url);
});
