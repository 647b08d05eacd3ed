import { Agent, run, tool, webSearchTool } from '@openai/agents';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { guardTools, prepareResume } from '../../../src/integrations/openai-agents/index.js';
import { deferred } from '../../support/runtime.js';
import { openDesk } from './desk.js';
import { createAgent, modelWith, resultsFor } from './openai-agents-agent.js';
import { pay, schema } from './payment.js';
import { testAcrossProcesses } from './process-scenarios.js';
import { testInProcess, testOwnNeedsApproval } from './scenarios.js';

testInProcess(createAgent);
testOwnNeedsApproval(createAgent);
testAcrossProcesses('openai-agents', createAgent);

const payTool = (fields) => tool({ name: 'pay', description: 'Pays.', parameters: schema, ...fields });

async function start(fields, { calls = [pay(5)], others = [], ...options } = {}) {
  const desk = await openDesk();
  const model = modelWith([calls]);
  const tools = guardTools([payTool(fields)], { session: desk.session, turn: 1, ...options });
  const agent = new Agent({ name: 'clerk', model, tools: [...tools, ...others] });
  const ended = run(agent, 'Pay.');
  return { ...desk, agent, ended, output: () => ended.then(() => resultsFor(model)[0].output) };
}

test('a turn must be named, and a restart of it repeats nothing', async () => {
  const { session } = await openDesk({ config: { rules: [{ allow: 'pay' }] } });
  expect(() => guardTools([], { session })).toThrow("options.turn: must name the user's turn");
  const execute = vi.fn(() => 'Paid.');
  await createAgent({ session, schema, execute }).send([[pay(5)]]);
  const { told } = await createAgent({ session, schema, execute }).send([[pay(5)]]);
  expect([told[0].text, execute.mock.calls.length]).toEqual(['Paid.', 1]);
});

test('an id that comes again after a handoff is a new call', async () => {
  const { session } = await openDesk({ config: { rules: [{ allow: 'pay' }] } });
  const execute = vi.fn(() => 'Paid.');
  const tools = guardTools([payTool({ execute })], { session, turn: 1 });
  const handoffs = [new Agent({ name: 'boss', tools, model: modelWith([[pay(5)]]) })];
  const model = modelWith([[pay(5)], [{ id: 'over', name: 'transfer_to_boss', input: {} }]]);
  await run(new Agent({ name: 'clerk', tools, model, handoffs }), 'Pay.');
  expect(execute).toHaveBeenCalledTimes(2);
});

test('a throw that the default handler swallows is recorded as failed, and urges no retry', async () => {
  const { hr, prompt, output, states } = await start({ execute: () => Promise.reject(new Error('Shut.')) });
  await hr.prompts.approve(await prompt());
  expect((await output()).text).toMatch(/^This call ran and failed(?!.*try again)/);
  expect(await states()).toEqual(['failed']);
});

test("timeoutMs leaves out the human's time, and a tool that outlasts it is unknown", async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const started = deferred();
  const execute = () => (started.resolve(), deferred().promise);
  const { hr, prompt, output, states } = await start({ timeoutMs: 100, execute });
  const id = await prompt();
  vi.advanceTimersByTime(200);
  expect(await hr.prompts.approve(id)).toEqual({ status: 'recorded' });
  await started.promise;
  vi.advanceTimersByTime(100);
  expect((await output()).text).toContain('may or may not');
  expect(await states()).toEqual(['unknown']);
});

test("the tool's own needsApproval and outputSchema do not keep a denial from the model", async () => {
  const fields = {
    needsApproval: true,
    outputSchema: z.object({ n: z.number() }),
    execute: () => ({ n: 1 }),
  };
  const { hr, prompt, output } = await start(fields);
  await hr.prompts.deny(await prompt(), { reason: 'No.' });
  expect((await output()).text).toMatch(/^A human denied.*No\.$/);
});

test('an image stays an image beside the note of an edit', async () => {
  const { hr, prompt, output } = await start({
    execute: () => ({ type: 'image', image: 'data:image/png;base64,AA==' }),
  });
  await hr.prompts.approve(await prompt(), { input: { euros: 4 } });
  expect(await output()).toMatchObject([
    { text: expect.stringContaining('edited') },
    { type: 'input_image' },
  ]);
});

test.each(['wait', 'suspend'])(
  'arguments that are not JSON ask nobody and run nothing, in the mode %s',
  async (mode) => {
    const execute = vi.fn();
    const { agent, ended, states } = await start(
      { execute },
      { mode, calls: [{ id: 'a', input: '{"euros":' }] },
    );
    const first = await ended;
    const last = mode === 'wait' ? first : await run(agent, await prepareResume(first.state));
    expect([last.finalOutput, resultsFor(agent.model).length]).toEqual(['Done.', 1]);
    expect([execute.mock.calls, await states()]).toEqual([[], []]);
  },
);

test('a hosted tool is left alone, and so is the approval of a tool that has no guard', async () => {
  const wire = vi.fn();
  const { hr, session, agent, prompt, ended } = await start(
    { execute: () => 'Paid.' },
    {
      mode: 'suspend',
      calls: [pay(1, 'a'), { ...pay(2, 'b'), name: 'wire' }],
      others: [payTool({ name: 'wire', needsApproval: true, execute: wire })],
    },
  );
  const hosted = webSearchTool();
  expect(guardTools([hosted], { session, turn: 1 })[0]).toBe(hosted);

  const { state } = await ended;
  await hr.prompts.approve(await prompt());
  const { interruptions } = await run(agent, await prepareResume(state));
  expect([interruptions.map(({ name }) => name), wire.mock.calls]).toEqual([['wire'], []]);
});
