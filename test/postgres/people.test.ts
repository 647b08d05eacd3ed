import { describe } from 'vitest';
import { testAgentTokens } from '../http/agent-tokens-contract.js';
import { testPersonalTokens } from '../http/people-contract.js';
import { testPersonalInbox } from '../people/inbox-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('people on PostgreSQL', () => {
  for (const testOn of [testPersonalInbox, testPersonalTokens, testAgentTokens])
    testOn(() => scratchStore().url);
});
