import { processesOn } from '../actors/processes.js';
import { testConsumers } from './consumers-contract.js';

testConsumers(processesOn());
