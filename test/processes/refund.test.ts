import { join } from 'node:path';
import { scratchFolder } from '../support/scratch.js';
import { testRefund } from './refund-contract.js';

testRefund(() => join(scratchFolder(), 'handraise.db'));
