import { AIMessage, ToolMessage } from '@langchain/core/messages';
import { RunnableLambda } from '@langchain/core/runnables';
import * as kinds from '@langchain/core/tools';
import { tool } from '@langchain/core/tools';
import { Command, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { createAgent as createLangChainAgent, createMiddleware, tool as headlessTool } from 'langchain';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { guardTools } from '../../../src/integrations/langgraph/index.js';
import { deferred } from '../../support/runtime.js';
import { openDesk } from './desk.js';
import { createAgent, modelWith, thread, toolCalls } from './langgraph-agent.js';
import { pay, schema } from './payment.js';
import { testAcrossProcesses } from './process-scenarios.js';
import { testInProcess } from './scenarios.js';

// LangChain has turned a result into text by the time that the guard sees it.
testInProcess(createAgent, { keepsAnyResult: true });
testAcrossProcesses('langgraph', createAgent);

const ALLOW_ONE = { config: { rules: [{ allow: 'pay', input: { euros: 1 } }] } };
const payTool = (execute, fields) => tool(execute, { name: 'pay', schema, ...fields });

const graphOf = (node, options = { checkpointer: new MemorySaver() }) =>
  new StateGraph(MessagesAnnotation).addNode('only', node).addEdge('__start__', 'only').compile(options);

/** A graph whose one node runs all the calls, and so starts all of them again on a resume. */
function oneNode(tools, session) {
  const graph = graphOf(new ToolNode(guardTools(tools, { session, mode: 'suspend' })));
  return {
    start: (...calls) =>
      graph.invoke({ messages: [new AIMessage({ content: '', tool_calls: toolCalls(calls) })] }, thread),
    resume: (input = null) => graph.invoke(input, thread),
  };
}

const texts = ({ messages }) => messages.slice(1).map(({ text }) => text);

test('calls in one ToolNode get their own answers, and a sibling that runs through the suspension runs once', async () => {
  const { hr, session, prompt } = await openDesk(ALLOW_ONE);
  const suspended = deferred();
  const execute = vi.fn(({ euros }) => suspended.promise.then(() => `Paid ${euros}.`));
  const graph = oneNode([payTool(execute)], ({ configurable }) =>
    configurable.thread_id === 'thread' ? session : undefined,
  );
  const { __interrupt__ } = await graph.start(pay(1, 'a'), pay(2, 'b'), pay(3, 'c'));
  suspended.resolve();
  const [b, c] = [await prompt(0), await prompt(1)];
  expect(__interrupt__).toMatchObject([
    { value: { type: 'handraise', promptId: b, tool: 'pay', callId: 'b' } },
  ]);

  await hr.prompts.approve(c);
  expect((await graph.resume()).__interrupt__).toHaveLength(1);
  await hr.prompts.deny(b);
  expect(texts(await graph.resume())).toEqual(['Paid 1.', expect.stringContaining('denied'), 'Paid 3.']);
  expect(execute).toHaveBeenCalledTimes(2);
});

test('a command and an artifact survive a replay, with the note of an edit', async () => {
  const { hr, session, prompt } = await openDesk();
  const command = vi.fn(
    (_, { toolCallId }) => new Command({ update: { messages: [new ToolMessage('Paid.', toolCallId)] } }),
  );
  const receipt = vi.fn(() => ['Filed.', { pages: [1] }]);
  const graph = oneNode(
    [payTool(command), payTool(receipt, { name: 'file', responseFormat: 'content_and_artifact' })],
    session,
  );
  await graph.start(pay(1, 'a'), { ...pay(2, 'b'), name: 'file' }, pay(3, 'c'));
  for (const n of [0, 1]) await hr.prompts.approve(await prompt(n), { input: { euros: 4 } });
  await graph.resume();
  await hr.prompts.deny(await prompt(2));

  const { messages } = await graph.resume();
  expect(texts({ messages })).toEqual(
    [/edited.*\nPaid/, /edited.*\nFiled/, /denied/].map((text) => expect.stringMatching(text)),
  );
  expect(messages[2].artifact).toEqual({ pages: [1] });
  expect([command.mock.calls.length, receipt.mock.calls.length]).toEqual([1, 1]);
});

test("a tool's own interrupt suspends the graph and gets its answer, in a call of its own", async () => {
  const { session, states } = await openDesk(ALLOW_ONE);
  const graph = oneNode([payTool(() => `Paid ${interrupt('Whom?')}.`)], session);
  expect((await graph.start(pay(1))).__interrupt__).toMatchObject([{ value: 'Whom?' }]);
  expect(texts(await graph.resume(new Command({ resume: 'Ann' })))).toEqual(['Paid Ann.']);
  expect(await states()).toEqual(['failed', 'succeeded']);
});

test('beside middleware, a denial, a throw and bad input are results and the run goes on', async () => {
  const { hr, session, states } = await openDesk(ALLOW_ONE);
  const tools = guardTools([payTool(() => Promise.reject(new Error('Shut.')))], {
    session,
    onOpen: ({ id }) => hr.prompts.deny(id),
  });
  const middleware = [
    createMiddleware({ name: 'passes', wrapToolCall: (request, handler) => handler(request) }),
  ];
  const model = modelWith([[pay(1, 'a'), pay(2, 'b'), pay('all', 'c')]]);
  const { messages } = await createLangChainAgent({ model, tools, middleware }).invoke({
    messages: ['Pay.'],
  });
  expect(messages.slice(2).map(({ status, text }) => `${status} ${text}`)).toEqual(
    [/^error.*Shut\.$/, /^error.*denied/, /^error.*does not match/s, /Done/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect((await states()).toSorted()).toEqual(['denied', 'failed']);
});

test('an id that comes again in the next step is a new call', async () => {
  const { session } = await openDesk(ALLOW_ONE);
  const execute = vi.fn(() => 'Paid.');
  await createAgent({ session, schema, execute }).send([[pay(1)], [pay(1)]]);
  expect(execute).toHaveBeenCalledTimes(2);
});

test.each([
  ['with an id', { type: 'tool_call', id: 'a', name: 'pay', args: { euros: 1 } }],
  ['with no id', { euros: 1 }],
])('equal calls %s in one node each run, and a retry of the node repeats neither', async (_, call) => {
  const { session } = await openDesk(ALLOW_ONE);
  const execute = vi.fn(() => 'Paid.');
  const [payer] = guardTools([payTool(execute)], { session });
  const graph = graphOf(async () => {
    await payer.invoke(call);
    await payer.invoke(call);
    throw new Error('Down.');
  });
  for (const input of [{ messages: [] }, null]) {
    await expect(graph.invoke(input, thread)).rejects.toThrow('Down.');
    expect(execute).toHaveBeenCalledTimes(2);
  }
});

test('the note of an edit reaches a message in any form, and a caller that gave no id', async () => {
  const { hr, session } = await openDesk();
  const onOpen = ({ id }) => hr.prompts.approve(id, { input: { euros: 4 } });
  const payer = (output) => guardTools([payTool(() => output)], { session, onOpen })[0];
  const messages = [new AIMessage({ content: '', tool_calls: toolCalls([pay(5, 'a')]) })];
  for (const update of [
    { messages: [{ role: 'tool', content: 'Paid.', tool_call_id: 'a' }] },
    { messages: new ToolMessage('Paid.', 'a') },
    [['messages', [new ToolMessage('Paid.', 'a')]]],
  ]) {
    const graph = graphOf(new ToolNode([payer(new Command({ update }))]), {});
    expect(texts(await graph.invoke({ messages }))).toEqual([expect.stringMatching(/edited.*\nPaid/)]);
  }
  expect(await payer('Paid.').invoke({ euros: 5 })).toMatch(/edited.*\nPaid/);
});

test("the note of an edit spoils neither a screenshot nor a provider's fields", async () => {
  const { hr, session } = await openDesk();
  const onOpen = ({ id }) => hr.prompts.approve(id, { input: { euros: 4 } });
  for (const [type, content] of [
    ['computer_call_output', /^data:$/],
    ['other', /edited/],
  ]) {
    const message = new ToolMessage({ content: 'data:', tool_call_id: 'a', additional_kwargs: { type } });
    const [payer] = guardTools([payTool(() => message)], { session, onOpen });
    expect(await payer.invoke({ type: 'tool_call', id: 'a', name: 'pay', args: { euros: 5 } })).toMatchObject(
      {
        content: expect.stringMatching(content),
        additional_kwargs: { type },
      },
    );
  }
});

test('a graph with no checkpointer asks nobody, since it could never resume', async () => {
  const { session, states } = await openDesk();
  const [payer] = guardTools([payTool(() => 'Paid.')], { session, mode: 'suspend' });
  const graph = graphOf(() => payer.invoke({ euros: 5 }), {});
  await expect(graph.invoke({ messages: [] }, thread)).rejects.toThrow('with a checkpointer');
  expect(await states()).toEqual([]);
});

test('outside a graph, each call of a tool is guarded and new, and none can suspend', async () => {
  const { hr, states } = await openDesk({ config: { rules: [{ allow: 'shout' }] } });
  const session = hr.session('script', { interactive: false });
  async function* shout(text) {
    yield 'Breathing in.';
    return text.toUpperCase();
  }
  const tools = [tool(shout, { name: 'shout', schema: z.string() }), payTool(() => 'Paid.')];
  const [shouter, payer] = guardTools(tools, { session });
  expect(await shouter.batch(['hi', 'hi'])).toEqual(['HI', 'HI']);
  expect(await payer.call({ euros: 5 })).toContain('denied');
  expect(await states()).toEqual(['succeeded', 'succeeded', 'denied']);
  await expect(guardTools(tools, { session, mode: 'suspend' })[0].invoke('hi')).rejects.toThrow('thread_id');
});

test('every kind of tool that LangChain exports is guarded, refused, or run by a provider', async () => {
  const { session } = await openDesk({ config: { rules: [{ deny: '*' }] } });
  const func = vi.fn();
  const fields = { name: 'pay', description: '', schema, func };
  const subclassOf = (Base) => Object.assign(new (class extends Base {})(), fields, { _call: func });
  const guarded = {
    tool: payTool(func),
    DynamicStructuredTool: new kinds.DynamicStructuredTool(fields),
    DynamicTool: new kinds.DynamicTool(fields),
    StructuredTool: subclassOf(kinds.StructuredTool),
    Tool: subclassOf(kinds.Tool),
  };
  const refused = { BaseToolkit: subclassOf(kinds.BaseToolkit) };
  const exported = Object.keys(kinds).filter((name) => /^(tool|[A-Z]\w*Toolkit|(?!is)\w*Tool)$/.test(name));
  expect(exported.toSorted()).toEqual(Object.keys({ ...guarded, ...refused }).toSorted());

  for (const each of guardTools(Object.values(guarded), { session })) {
    const input = { euros: 1 };
    const { value: streamed } = await (await each.stream(input)).next();
    expect([await each.invoke(input), await each.call(input), streamed]).toEqual(
      Array(3).fill(expect.stringContaining('denied')),
    );
  }
  expect(func).not.toHaveBeenCalled();

  for (const hosted of [{ type: 'web_search' }, { name: 'pay', schema }])
    expect(guardTools([hosted], { session })[0]).toBe(hosted);
  const runnable = RunnableLambda.from(func).asTool({ name: 'pay', schema });
  for (const each of [
    refused.BaseToolkit,
    runnable,
    { invoke: func },
    { execute: func },
    [guarded.tool],
    func,
  ])
    expect(() => guardTools([each], { session })).toThrow('tools[0] cannot be guarded');
});

test('a tool that a client runs is approved once, and the client gets the edit', async () => {
  const { hr, session, prompt, states } = await openDesk();
  const graph = oneNode([headlessTool({ name: 'pay', description: '', schema })], session);
  await graph.start(pay(5));
  await hr.prompts.approve(await prompt(), { input: { euros: 4 } });
  expect((await graph.resume()).__interrupt__).toMatchObject([
    { value: { toolCall: { args: { euros: 4 } } } },
  ]);
  expect(texts(await graph.resume(new Command({ resume: 'Paid.' })))).toEqual([
    expect.stringMatching(/edited.*\nPaid/),
  ]);
  expect(await states()).toEqual(['succeeded']);
});

test('a map of answers that names our interrupt too gives a native one its own answer', async () => {
  const { hr, session, prompt } = await openDesk();
  const execute = vi.fn(() => 'Paid.');
  const [payer] = guardTools([payTool(execute)], { session, mode: 'suspend' });
  const answers = [];
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('ours', () => payer.invoke({ euros: 5 }).then(() => ({})))
    .addNode('native', () => void answers.push(interrupt('Wire it?')))
    .addEdge('__start__', 'ours')
    .addEdge('__start__', 'native')
    .compile({ checkpointer: new MemorySaver() });
  const { __interrupt__ } = await graph.invoke({ messages: [] }, thread);
  await hr.prompts.approve(await prompt());
  const resume = Object.fromEntries(__interrupt__.map(({ id, value }) => [id, value.type === 'handraise']));
  await graph.invoke(new Command({ resume }), thread);
  expect([answers, execute.mock.calls.length]).toEqual([[false], 1]);
});

test.each([
  ['a tool', (payOnce) => payTool(payOnce, { name: 'outer' })],
  ['a runnable', (payOnce) => RunnableLambda.from(payOnce)],
  ['a node with a config of its own', (payOnce) => ({ invoke: () => payOnce({}, {}, { configurable: {} }) })],
])('equal calls inside %s each run, and no retry of the node repeats one', async (_, around) => {
  const { session } = await openDesk(ALLOW_ONE);
  const execute = vi.fn(() => 'Paid.');
  const [payer] = guardTools([payTool(execute)], { session });
  const outer = around((_input, _config, own) => payer.invoke({ euros: 1 }, own));
  const node = vi.fn(async () => {
    await payer.invoke({ euros: 1 });
    for (let n = 0; n < 3; n++) await outer.invoke({ euros: 0 });
    throw new Error('Down.');
  });
  const retryPolicy = { maxAttempts: 2, initialInterval: 0, jitter: false, logWarning: false };
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('only', node, { retryPolicy, timeout: 60_000 })
    .addEdge('__start__', 'only')
    .compile({ checkpointer: new MemorySaver() });
  for (const input of [{ messages: [] }, null])
    await expect(graph.invoke(input, thread)).rejects.toThrow('Down.');
  expect([node.mock.calls.length, execute.mock.calls.length]).toEqual([4, 4]);
});

test('equal calls each run, whatever becomes of the objects that held their input', async () => {
  const { session } = await openDesk(ALLOW_ONE);
  const execute = vi.fn(() => 'Paid.');
  const [payer] = guardTools([payTool(execute)], { session });
  async function node() {
    const reused = { euros: 1 };
    await payer.invoke(reused);
    reused.euros = 2;
    await payer.invoke({ euros: 1 });
    await payer.invoke(Object.assign(Object.create(null), { euros: 1 }));
    return {};
  }
  await new StateGraph(MessagesAnnotation)
    .addNode('only', node)
    .addEdge('__start__', 'only')
    .compile()
    .invoke({ messages: [] });
  expect(execute).toHaveBeenCalledTimes(3);
});

test('a call is not taken for an equal one inside a guarded tool that is replayed', async () => {
  const { hr, session, prompt } = await openDesk({ config: { rules: [{ allow: 'outer' }] } });
  const execute = vi.fn(() => 'Paid.');
  const [waiting] = guardTools([payTool(execute)], { session, onOpen: ({ id }) => hr.prompts.approve(id) });
  const [outer, payer] = guardTools(
    [payTool((input) => waiting.invoke(input), { name: 'outer' }), payTool(execute)],
    { session, mode: 'suspend' },
  );
  const graph = graphOf(async () => {
    for (const each of [outer, payer]) await each.invoke({ euros: 5 });
  });
  expect((await graph.invoke({ messages: [] }, thread)).__interrupt__).toHaveLength(1);
  await hr.prompts.approve(await prompt(1));
  await graph.invoke(null, thread);
  expect(execute).toHaveBeenCalledTimes(2);
});

test('a deny rule sees input as the tool will parse it, and an allow rule as it was sent', async () => {
  const rules = [
    { allow: 'pay', input: { euros: 1 } },
    { allow: 'pay', input: { euros: 2 } },
    { deny: 'pay', input: { euros: 200 } },
  ];
  const { session } = await openDesk({ config: { rules } });
  const cents = z.object({
    euros: z.number().transform(async (euros) => euros * 100),
    on: z.date().optional(),
  });
  const [payer] = guardTools([payTool(({ euros }) => `Paid ${euros}.`, { schema: cents })], { session });
  expect(await payer.batch([{ euros: 1 }, { euros: 2 }])).toEqual([
    'Paid 100.',
    expect.stringContaining('denied'),
  ]);
});

test('a missing checkpointer reaches the programmer, though a ToolNode hands errors to the model', async () => {
  const { session, warnings } = await openDesk();
  const node = new ToolNode(guardTools([payTool(() => 'Paid.')], { session, mode: 'suspend' }));
  await graphOf(node, {}).invoke({
    messages: [new AIMessage({ content: '', tool_calls: toolCalls([pay(5)]) })],
  });
  expect(String(warnings)).toContain('with a checkpointer');
});
