import { scratchPath } from '../store/sqlite-fixture.js';
import { testTreeUpkeep } from './trees-contract.js';

testTreeUpkeep(scratchPath);
