import { describe } from 'vitest';
import { testRefund } from '../processes/refund-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testRefund(() => scratchStore().url);
});
