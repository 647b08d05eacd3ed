import { createAgent } from './ai-sdk-agent.js';
import { testAiSdk } from './ai-sdk-scenarios.js';
import { testAcrossProcesses } from './process-scenarios.js';
import { testInProcess } from './scenarios.js';

testInProcess(createAgent);
testAcrossProcesses('ai-sdk', createAgent);
testAiSdk();
