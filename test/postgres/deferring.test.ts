import { describe } from 'vitest';
import { processesOn } from '../actors/processes.js';
import * as aiSdk from '../integrations/frameworks/ai-sdk-agent.js';
import { testDeferring } from '../integrations/frameworks/defer-scenarios.js';
import { testOwnKeys } from '../integrations/frameworks/own-key-scenarios.js';
import { testNotRun } from '../prompts/not-run-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('on PostgreSQL', () => {
  const newProcess = processesOn(() => scratchStore().url);
  testNotRun(newProcess);
  testOwnKeys(aiSdk, newProcess);
  testDeferring(aiSdk, newProcess);
});
