import { describe } from 'vitest';
import { KILLS, testRefund } from '../processes/refund-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  const insidePay = KILLS.filter(([, whilePaying]) => whilePaying.startsWith('inside pay'));
  testRefund(() => scratchStore().url, insidePay);
});
