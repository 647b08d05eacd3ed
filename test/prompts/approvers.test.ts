import { scratchPath } from '../store/sqlite-fixture.js';
import { testApprovers } from './approvers-contract.js';
import { testAudit } from './audit-contract.js';

testApprovers(scratchPath);
testAudit(scratchPath);
