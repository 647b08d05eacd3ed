import * as ai from 'ai';
import { expect, test, vi } from 'vitest';
import { guardTools } from '../../../src/integrations/ai-sdk/index.js';
import { createAgent, modelWith, resultsFor } from './ai-sdk-agent.js';
import { testAiSdk } from './ai-sdk-scenarios.js';
import { openDesk } from './desk.js';
import { pay, schema } from './payment.js';
import { testInProcess, testOwnNeedsApproval } from './scenarios.js';

// For the integration too, as in a project that has installed version 7.
vi.mock('ai', () => import('ai-7'));
vi.mock('ai/test', () => import('ai-7/test'));

testInProcess(createAgent);
testOwnNeedsApproval(createAgent);
testAiSdk();

test('a toolApproval that approves, or says nothing, does not get past the guard', async () => {
  const { hr, session } = await openDesk();
  const execute = vi.fn();
  const options = { session, mode: 'suspend', onOpen: ({ id }) => hr.prompts.deny(id) };
  const tools = guardTools({ pay: ai.tool({ inputSchema: schema, execute }) }, options);
  for (const verdict of ['approved', undefined]) {
    const model = modelWith([[pay(5)]]);
    await ai.generateText({
      model,
      tools,
      prompt: `${verdict}`,
      toolApproval: () => verdict,
      stopWhen: ai.stepCountIs(2),
    });
    expect(resultsFor(model)).toMatchObject([{ output: { type: 'execution-denied' } }]);
  }
  expect(execute).not.toHaveBeenCalled();
});
