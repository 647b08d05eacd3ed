import { createAgent } from './ai-sdk-agent.js';
import { testAiSdk } from './ai-sdk-scenarios.js';
import { testAcrossProcesses } from './process-scenarios.js';
import { testInProcess, testOwnNeedsApproval } from './scenarios.js';

testInProcess(createAgent);
testOwnNeedsApproval(createAgent);
testAcrossProcesses('ai-sdk', createAgent);
testAiSdk({ makers: ['dynamicTool', 'tool'] });
