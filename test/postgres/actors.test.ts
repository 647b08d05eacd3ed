import { describe } from 'vitest';
import { testActivities } from '../actors/activities-contract.js';
import { processesOn } from '../actors/processes.js';
import { testRequests } from '../actors/requests-contract.js';
import { testTrees } from '../actors/trees-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)("users' actors on PostgreSQL", () => {
  for (const testOn of [testTrees, testActivities, testRequests])
    testOn(processesOn(() => scratchStore().url));
});
