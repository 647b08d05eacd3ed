import { processesOn } from '../actors/processes.js';
import { testNotRun } from './not-run-contract.js';

testNotRun(processesOn());
