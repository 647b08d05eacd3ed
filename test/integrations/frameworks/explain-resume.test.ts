import { Agent, RunState } from '@openai/agents';
import { expect, test } from 'vitest';
import * as forAiSdk from '../../../src/integrations/ai-sdk/index.js';
import * as forAgents from '../../../src/integrations/openai-agents/index.js';
import * as aiSdk from './ai-sdk-agent.js';
import { openDesk } from './desk.js';
import * as openAiAgents from './openai-agents-agent.js';
import { pay, schema } from './payment.js';

const execute = () => 'Paid.';

async function suspend({ createAgent }) {
  const desk = await openDesk();
  const agent = createAgent({ session: desk.session, schema, execute, mode: 'suspend' });
  const { saved } = await agent.send([[pay(1, 'a'), pay(2, 'b')]]);
  return { ...desk, agent, saved, ids: [await desk.prompt(0), await desk.prompt(1)] };
}

const explainers = {
  'the AI SDK': [aiSdk, async (saved, tools) => forAiSdk.explainResume(JSON.parse(saved), tools)],
  'OpenAI Agents': [
    openAiAgents,
    async (saved, tools) =>
      forAgents.explainResume(await RunState.fromString(new Agent({ name: 'clerk', tools }), saved)),
  ],
};

test.each(Object.entries(explainers))(
  'explainResume follows a run of %s to its end',
  async (_, [framework, explain]) => {
    const { hr, agent, saved, ids } = await suspend(framework);
    expect(await explain(saved, framework.toolsWith({ schema, execute }))).toMatchObject({
      status: 'notGuarded',
      tools: ['pay'],
    });
    await hr.prompts.approve(ids[0]);
    expect(await explain(saved, agent.tools)).toMatchObject({ status: 'pending', promptIds: [ids[1]] });
    await hr.prompts.deny(ids[1]);
    expect(await explain(saved, agent.tools)).toMatchObject({ status: 'ready' });
    expect(await explain((await agent.resume(saved)).saved, agent.tools)).toMatchObject({
      status: 'nothingSuspended',
    });
  },
);

test('explainResume names the calls that a later message has overtaken', async () => {
  const { agent, saved } = await suspend(aiSdk);
  const messages = [...JSON.parse(saved), { role: 'user', content: 'Hello?' }];
  expect(await forAiSdk.prepareResume(messages, agent.tools)).toBeUndefined();
  expect(await forAiSdk.explainResume(messages, agent.tools)).toMatchObject({
    status: 'overtaken',
    callIds: ['a', 'b'],
    reason: expect.stringContaining("mode: 'defer'"),
  });
});
