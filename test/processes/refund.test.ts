import { join } from 'node:path';
import { scratchFolder } from '../support/scratch.js';
import { KILLS, testRefund } from './refund-contract.js';

testRefund(() => join(scratchFolder(), 'handraise.db'), KILLS);
