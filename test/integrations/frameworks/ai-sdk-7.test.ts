import * as ai from 'ai-7';
import { expect, test, vi } from 'vitest';
import { guardTools, prepareResume } from '../../../src/integrations/ai-sdk/index.js';
import { processesOn } from '../../actors/processes.js';
import { createAgent, modelWith, resultsFor, runDeferred, toolsWith } from './ai-sdk-agent.js';
import { testAiSdk } from './ai-sdk-scenarios.js';
import { testDeferring } from './defer-scenarios.js';
import { openDesk } from './desk.js';
import { pay, schema } from './payment.js';
import { testInProcess, testOwnNeedsApproval } from './scenarios.js';

// For the integration too, as in a project that has installed version 7.
vi.mock('ai', () => import('ai-7'));
vi.mock('ai/test', () => import('ai-7/test'));

testInProcess(createAgent);
testOwnNeedsApproval(createAgent);
testDeferring({ createAgent, toolsWith, runDeferred }, processesOn());
testAiSdk({ makers: ['dynamicTool', 'experimental_toolCaller', 'tool', 'toolSearch'] });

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

const stopWhen = ai.stepCountIs(9);

/** As code mode does, it calls the tools that it is bound to from code of its own. */
function callerOf(code) {
  const bind = (tools) =>
    ai.tool({ inputSchema: schema, execute: (input, options) => code(tools, input, options) });
  return ai.experimental_toolCaller(bind({}), { type: 'local', bind });
}

async function runCode(tools) {
  const model = modelWith([[{ ...pay(5), name: 'code' }]]);
  await ai.generateText({
    model,
    tools,
    prompt: 'Pay.',
    stopWhen,
    experimental_toolCallers: { pay: ['code'] },
  });
  return resultsFor(model)[0].output;
}

test('every kind of tool that version 7 adds is guarded, refused, or answered by the SDK', async () => {
  const { session } = await openDesk({ config: { rules: [{ deny: '*' }] } });
  const code = vi.fn();
  const tools = { code: callerOf(code), pay: ai.tool({ inputSchema: schema, execute: code }) };
  expect(await runCode(guardTools(tools, { session }))).toMatchObject({ type: 'execution-denied' });
  expect(code).not.toHaveBeenCalled();
  expect(() => guardTools(tools, { session, mode: 'suspend' })).toThrow("mode: 'wait'");

  const search = ai.toolSearch();
  const remote = ai.experimental_toolCaller(ai.tool({ inputSchema: schema }), { type: 'provider' });
  expect(guardTools({ search, remote }, { session }).search).toBe(search);
  expect(guardTools({ search, remote }, { session }).remote).toBe(remote);
  const unknown = ai.experimental_toolCaller(tools.pay, { type: 'worker' });
  expect(() => guardTools({ unknown }, { session })).toThrow('tools.unknown cannot be guarded');
});

test("a tool caller's equal calls each wait for their own answer, and a denial stops its code", async () => {
  const { hr, session, prompt } = await openDesk({ config: { rules: [{ allow: 'code' }] } });
  const execute = vi.fn(() => 'Paid.');
  const code = callerOf(async (tools, input, options) => {
    expect(tools.pay.needsApproval).toBe(false);
    // Code mode hides why a tool failed.
    for (;;) await tools.pay.execute(input, options).catch(() => Promise.reject(new Error('A tool failed.')));
  });
  const output = runCode({
    ...guardTools({ code }, { session }),
    ...guardTools({ pay: ai.tool({ inputSchema: schema, execute }) }, { session, mode: 'suspend' }),
  });
  for (const n of [0, 1]) await hr.prompts.approve(await prompt(n));
  await hr.prompts.deny(await prompt(2));
  expect([(await output).value, execute.mock.calls.length]).toEqual([expect.stringContaining('denied'), 2]);
});

test('a toolApproval that keeps a run from suspending cancels the call, and the programmer hears why', async () => {
  const { hr, session, warnings } = await openDesk({
    config: { rules: [{ allow: 'pay', input: { euros: 1 } }] },
  });
  const [execute, onOpen] = [vi.fn(() => 'Paid.'), vi.fn()];
  const tools = guardTools(
    { pay: ai.tool({ inputSchema: schema, execute }) },
    { session, mode: 'suspend', onOpen },
  );
  const send = (toolApproval) =>
    ai.generateText({ model: modelWith([[pay(1, 'a'), pay(2, 'b')]]), tools, prompt: 'Pay.', toolApproval });

  const { toolResults } = await send(() => undefined);
  expect(toolResults).toMatchObject([{ output: 'Paid.' }, { output: { handraise: 'cancelled' } }]);
  expect([String(warnings), await hr.inbox(), onOpen.mock.calls]).toEqual([
    expect.stringContaining('toolApproval'),
    [],
    [],
  ]);

  expect((await send({ other: 'denied' })).content).toContainEqual(
    expect.objectContaining({ type: 'tool-approval-request' }),
  );
  expect(execute).toHaveBeenCalledOnce();
});

test.each([undefined, 'named'])(
  'a call that follows a steering message resumes, whether or not that is saved, in the turn %s',
  async (turn) => {
    const { hr, session, prompt, states } = await openDesk();
    const execute = vi.fn(() => 'Paid.');
    const tools = guardTools(
      { pay: ai.tool({ inputSchema: schema, execute }) },
      { session, turn, mode: 'suspend' },
    );
    const [question, aside] = ['Pay.', 'In euros.'].map((content) => ({ role: 'user', content }));
    const steering = ai.experimental_createSteering();
    void steering.steer(aside);
    const { responseMessages } = await ai.generateText({
      model: modelWith([[pay(5)]]),
      tools,
      messages: [question],
      experimental_steering: steering,
    });
    await hr.prompts.approve(await prompt());
    for (const said of [[question], [question], [question, aside]]) {
      const model = modelWith([]);
      await ai.generateText({
        model,
        tools,
        messages: await prepareResume([...said, ...responseMessages], tools),
      });
      expect(resultsFor(model)).toMatchObject([{ output: { value: 'Paid.' } }]);
    }
    expect([await states(), execute.mock.calls.length]).toEqual([['succeeded'], 1]);
  },
);
