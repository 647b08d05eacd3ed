import { scratchPath } from '../store/sqlite-fixture.js';
import { testAgentTokens } from './agent-tokens-contract.js';
import { testPersonalTokens } from './people-contract.js';

testPersonalTokens(scratchPath);
testAgentTokens(scratchPath);
