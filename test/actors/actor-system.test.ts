import { testActivities } from './activities-contract.js';
import { processesOn } from './processes.js';
import { testRequests } from './requests-contract.js';
import { testTrees } from './trees-contract.js';

for (const testOn of [testTrees, testActivities, testRequests]) testOn(processesOn());
