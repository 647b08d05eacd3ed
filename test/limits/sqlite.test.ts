import { scratchPath } from '../store/sqlite-fixture.js';
import { testLimits } from './contract.js';

testLimits(scratchPath);
