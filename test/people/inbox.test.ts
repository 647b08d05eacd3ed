import { scratchPath } from '../store/sqlite-fixture.js';
import { testPersonalInbox } from './inbox-contract.js';

testPersonalInbox(scratchPath);
