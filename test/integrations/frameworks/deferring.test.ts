import {
  Agent,
  applyPatchTool,
  RunContext,
  shellTool,
  tool as agentsTool,
  toolNamespace,
} from '@openai/agents';
import { ToolMessage } from '@langchain/core/messages';
import { tool as langchainTool } from '@langchain/core/tools';
import { Command, interrupt } from '@langchain/langgraph';
import { convertToModelMessages, generateText, tool, validateUIMessages } from 'ai';
import { tool as headless } from 'langchain';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import * as forAiSdk from '../../../src/integrations/ai-sdk/index.js';
import * as forLangGraph from '../../../src/integrations/langgraph/index.js';
import * as forAgents from '../../../src/integrations/openai-agents/index.js';
import { processesOn } from '../../actors/processes.js';
import { deferred } from '../../support/runtime.js';
import * as aiSdk from './ai-sdk-agent.js';
import { testDeferring } from './defer-scenarios.js';
import { openDesk } from './desk.js';
import * as langGraph from './langgraph-agent.js';
import * as openAiAgents from './openai-agents-agent.js';
import { testOwnKeys } from './own-key-scenarios.js';
import { pay, schema } from './payment.js';

describe.each(Object.entries({ aiSdk, openAiAgents, langGraph }))('with %s', (_, framework) => {
  testOwnKeys(framework, processesOn());
  testDeferring(framework, processesOn());
});

/** Approves the one prompt, and gives what `runDeferred` reports. */
async function approveAndRun({ hr, prompt }, runDeferred, options) {
  const result = deferred();
  runDeferred(hr, { name: 'later', onResult: result.resolve, ...options });
  await hr.prompts.approve(await prompt());
  return result.promise;
}

describe('the AI SDK', () => {
  async function defer(fields, call = pay(5)) {
    const desk = await openDesk();
    const tools = forAiSdk.guardTools(
      { pay: tool({ inputSchema: schema, ...fields }) },
      { session: desk.session, mode: 'defer' },
    );
    const { toolResults } = await generateText({ model: aiSdk.modelWith([[call]]), tools, prompt: 'Pay.' });
    const run = (options) => approveAndRun(desk, forAiSdk.runDeferred, { tools, ...options });
    return { ...desk, tools, output: toolResults[0].output, run };
  }

  test('names the prompt in a notice, which is plain text to the model after a trip through a chat UI', async () => {
    const { tools, output, prompt } = await defer({ execute: () => 1, outputSchema: z.number() });
    expect(output).toEqual({ handraise: 'pending', promptId: await prompt(), message: expect.any(String) });
    const part = {
      type: 'tool-pay',
      toolCallId: 'call_0',
      state: 'output-available',
      input: { euros: 5 },
      output,
    };
    const messages = await validateUIMessages({
      messages: JSON.parse(JSON.stringify([{ id: '1', role: 'assistant', parts: [part] }])),
      tools,
    });
    const [, { content }] = await convertToModelMessages(messages, { tools });
    expect(content).toMatchObject([{ output: { type: 'text', value: output.message } }]);
  });

  test("gives the tool its context, and the model only what the tool's toModelOutput lets it read", async () => {
    const { run } = await defer({
      async *execute(_, { experimental_context, toolCallId }) {
        yield 'Paying.';
        yield { secret: experimental_context, toolCallId };
      },
      toModelOutput: () => ({ type: 'text', value: 'Paid.' }),
    });
    expect(await run({ context: ({ session }) => `card of ${session}` })).toMatchObject({
      output: { secret: 'card of agent', toolCallId: 'call_0' },
      message: expect.stringMatching(/Its result: Paid\.$/),
    });
  });

  test.each([
    ['applies a transform once', z.number().transform((euros) => euros * 100), 5, 'number 500'],
    ['brings a date back', z.string().transform((text) => new Date(text)), '1970-01-02', 'object 86400000'],
  ])('%s', async (_, field, given, output) => {
    const execute = ({ euros }) => `${typeof euros} ${Number(euros)}`;
    const { run } = await defer({ inputSchema: z.object({ euros: field }), execute }, pay(given));
    expect(await run()).toMatchObject({ output });
  });

  test('asks nobody about input that it could not make again', async () => {
    const inputSchema = z.object({ euros: z.number().transform((ms) => new Date(ms)) });
    const { hr, output, warnings } = await defer({ inputSchema, execute: () => 1 });
    expect([output.message, warnings.length, await hr.inbox()]).toEqual([
      expect.stringContaining('cannot be deferred'),
      1,
      [],
    ]);
  });

  test('runs nothing with input that a deploy has since made unfit', async () => {
    const { run } = await defer({ execute: () => 1 });
    const tools = { pay: tool({ inputSchema: z.object({ euros: z.number().max(1) }), execute: () => 1 }) };
    expect(await run({ tools })).toMatchObject({
      status: 'failed',
      message: expect.stringContaining('The approved input does not fit'),
    });
  });

  test("leaves its calls alone in another framework's runDeferred", async () => {
    const { hr, prompt, warnings, states } = await defer({ execute: () => 1 });
    forLangGraph.runDeferred(hr, { name: 'graph', tools: [], onResult: () => {} });
    await hr.prompts.approve(await prompt());
    await hr.tick();
    expect([await states(), warnings]).toEqual([['approved'], []]);
  });
});

test('OpenAI Agents runs a tool of a namespace later, with its context, and under its time limit', async () => {
  const desk = await openDesk();
  const seen = deferred();
  const execute = (_, { context }, { toolCall }) => (
    seen.resolve([context, toolCall.callId]),
    deferred().promise
  );
  const own = agentsTool({ name: 'pay', description: 'Pays.', parameters: schema, execute, timeoutMs: 1 });
  const tools = toolNamespace({ name: 'bank', description: 'The bank.', tools: [own] });
  const [guarded] = forAgents.guardTools(tools, { session: desk.session, turn: 1, mode: 'defer' });
  await guarded.invoke(new RunContext(), '{"euros":5}', { toolCall: { callId: 'a' } });
  const result = await approveAndRun(desk, forAgents.runDeferred, {
    tools,
    context: ({ session }) => ({ session }),
  });
  expect([result, await seen.promise]).toMatchObject([
    { tool: 'bank.pay', status: 'unknown' },
    [{ session: 'agent' }, 'a'],
  ]);
});

describe('LangGraph', () => {
  const call = (id) => ({ type: 'tool_call', id, name: 'pay', args: { euros: 5 } });
  const commanding = langchainTool(
    (_, { toolCall, configurable }) =>
      new Command({
        update: {
          card: configurable?.card,
          messages: [new ToolMessage({ tool_call_id: toolCall.id, content: 'Paid.' })],
        },
      }),
    { name: 'pay', schema },
  );

  test("names the prompt in the message's artifact, and later gives the app the tool's command", async () => {
    const desk = await openDesk();
    const tools = forLangGraph.guardTools([commanding], { session: desk.session, mode: 'defer' });
    expect(await tools[0].invoke(call('a'))).toMatchObject({
      status: 'success',
      artifact: { handraise: 'pending', promptId: await desk.prompt() },
    });
    const config = () => ({ configurable: { card: 4242 } });
    expect(await approveAndRun(desk, forLangGraph.runDeferred, { tools, config })).toMatchObject({
      output: { update: { card: 4242 } },
      message: expect.stringMatching(/Its result: Paid\.$/),
    });
  });

  test('answers the new call id in a command that an own key replays', async () => {
    const { session } = await openDesk({ config: { rules: [{ allow: 'pay' }] } });
    const [guarded] = forLangGraph.guardTools([commanding], { session, request: () => ({ key: 17 }) });
    await guarded.invoke(call('a'));
    expect((await guarded.invoke(call('b'))).update.messages).toMatchObject([{ tool_call_id: 'b' }]);
  });

  test('goes on with a tool that interrupts its graph under an own key', async () => {
    const { session } = await openDesk({ config: { rules: [{ allow: 'pay' }] } });
    const execute = () => `Paid: ${interrupt('Sure?').type}.`;
    const agent = langGraph.createAgent({ session, schema, execute, request: () => ({ key: 17 }) });
    const { saved } = await agent.send([[pay(5)]]);
    expect((await agent.resumeAsApproved(saved)).told).toEqual([{ id: 'call_0', text: 'Paid: approve.' }]);
  });
});

test('what could not be run later is refused as it is wrapped', async () => {
  const { session } = await openDesk();
  const options = { session, mode: 'defer' };
  const wraps = [
    () =>
      forAiSdk.guardTools(
        { sh: { type: 'provider', id: 'openai.shell', inputSchema: schema, execute() {} } },
        options,
      ),
    () =>
      forAiSdk.guardTools(
        { code: { inputSchema: schema, experimental_toolCaller: { type: 'local', bind() {} } } },
        options,
      ),
    ...[
      shellTool({ shell: { run() {} } }),
      applyPatchTool({ editor: {} }),
      new Agent({ name: 'aide' }).asTool({}),
    ].map((each) => () => forAgents.guardTools([each], { ...options, turn: 1 })),
    () => forLangGraph.guardTools([headless({ name: 'pick', description: 'Picks.', schema })], options),
  ];
  for (const wrap of wraps) expect(wrap).toThrow(/cannot be deferred.*another mode/);
});
