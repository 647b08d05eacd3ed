import { describe } from 'vitest';
import { testApprovers } from '../prompts/approvers-contract.js';
import { testAudit } from '../prompts/audit-contract.js';
import { hasNoServer, scratchStore } from './support.js';

describe.skipIf(hasNoServer)('approvers and their record on PostgreSQL', () => {
  for (const testOn of [testApprovers, testAudit]) testOn(() => scratchStore().url);
});
