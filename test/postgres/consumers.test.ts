import { describe } from 'vitest';
import { processesOn } from '../actors/processes.js';
import { testConsumers } from '../consumers/consumers-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  testConsumers(processesOn(() => scratchStore().url));
});
