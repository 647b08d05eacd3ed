import { scratchPath } from '../store/sqlite-fixture.js';
import { testStats } from './stats-contract.js';

testStats(scratchPath);
