// What is particular to the AI SDK, in both of its versions.
import * as ai from 'ai';
import {
  convertToModelMessages,
  generateText,
  readUIMessageStream,
  stepCountIs,
  streamText,
  tool,
  validateUIMessages,
} from 'ai';
import { convertArrayToReadableStream, MockLanguageModelV3 } from 'ai/test';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { guardTools, prepareResume } from '../../../src/integrations/ai-sdk/index.js';
import { createAgent, modelWith, resultsFor, toolCall, usage } from './ai-sdk-agent.js';
import { openDesk } from './desk.js';
import { pay, schema } from './payment.js';

const ALLOW = { config: { rules: [{ allow: '*' }] } };

const streamingModel = (...calls) =>
  new MockLanguageModelV3({
    doStream: async () => ({
      stream: convertArrayToReadableStream([
        ...calls.map(toolCall),
        { type: 'finish', finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop' }, usage },
      ]),
    }),
  });

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** One call of one tool, which the human answers as it opens. Gives the output that the model gets. */
async function outputOf(definition, input, answer) {
  const { hr, session } = await openDesk();
  const tools = guardTools(
    { pay: tool(definition) },
    { session, onOpen: ({ id }) => answer(hr.prompts, id) },
  );
  const model = modelWith([[{ id: 'a', input }]]);
  await generateText({ model, tools, prompt: 'Pay.', stopWhen: stepCountIs(2) });
  return resultsFor(model)[0].output;
}

const approve = (input) => (prompts, id) => prompts.approve(id, { input });

const ran = { stdout: 'Ran.', stderr: '', outcome: { type: 'exit', exitCode: 0 } };

/** As `@ai-sdk/openai` defines them. It parses each result with the schema when it makes the next request. */
const providerTools = {
  'openai.shell': [
    z.object({
      output: z.array(
        z.object({ stdout: z.string(), stderr: z.string(), outcome: z.object({ exitCode: z.number() }) }),
      ),
    }),
    { output: [ran] },
  ],
  'openai.local_shell': [z.object({ output: z.string() }), { output: 'Ran.' }],
  'openai.apply_patch': [
    z.object({ status: z.enum(['completed', 'failed']), output: z.string().optional() }),
    { status: 'completed' },
  ],
};

/** `makers` are the exports of this version that make a tool. */
export function testAiSdk({ makers }) {
  test('every kind of tool is guarded if it runs here, and a kind that is not known is refused', async () => {
    const makesTool = /^(experimental_)?(tool|toolCaller|toolSearch|(?!is|get)[a-z]+Tool)$/;
    expect(
      Object.keys(ai)
        .filter((name) => makesTool.test(name))
        .toSorted(),
    ).toEqual(makers);

    const { session, states } = await openDesk({ config: { rules: [{ deny: '*' }] } });
    const own = { inputSchema: schema, execute: vi.fn() };
    const provided = { type: 'provider', id: 'anthropic.bash', args: {}, inputSchema: schema };
    const kinds = { a: tool(own), b: ai.dynamicTool(own), c: { ...provided, ...own } };
    const model = modelWith([Object.keys(kinds).map((name) => ({ ...pay(1, name), name }))]);
    await generateText({ model, tools: guardTools(kinds, { session }), prompt: 'Pay.' });
    expect([await states(), own.execute.mock.calls]).toEqual([Array(3).fill('denied'), []]);

    expect(guardTools({ provided }, { session }).provided).toBe(provided);
    expect(() => guardTools({ odd: { type: 'robot' } }, { session })).toThrow('tools.odd cannot be guarded');
  });

  test.each(Object.entries(providerTools))(
    'the note of an edit and a denial reach the model in the form that %s takes',
    async (id, [outputSchema, result]) => {
      const definition = {
        type: 'provider',
        id,
        args: {},
        inputSchema: schema,
        outputSchema,
        execute: () => result,
      };
      const read = async (answer) =>
        JSON.stringify(outputSchema.parse((await outputOf(definition, { euros: 5 }, answer)).value));
      expect(await read(approve({ euros: 4 }))).toMatch(/edited.*The call ran/);
      expect(await read((prompts, prompt) => prompts.deny(prompt))).toContain('did not run');
    },
  );

  test.each([
    ['openai.tool_search', { tools: [] }],
    [
      'openai.computer',
      {
        output: {
          type: 'computer_screenshot',
          imageUrl: expect.stringMatching(/^data:image\/png;base64,iVBOR/),
        },
      },
    ],
  ])('a denial of %s, whose result has no text, still takes its form', async (id, value) => {
    const definition = { type: 'provider', id, args: {}, inputSchema: schema, execute: vi.fn() };
    const output = await outputOf(definition, { euros: 5 }, (prompts, prompt) => prompts.deny(prompt));
    expect([output, definition.execute.mock.calls]).toEqual([{ type: 'json', value }, []]);
  });

  test("rules see the commands and the path in a call of a provider's tool", async () => {
    const rules = [{ allow: '*' }, { deny: '*', command: 'rm' }, { deny: '*', input: { path: '.env' } }];
    const { session } = await openDesk({ config: { rules } });
    const execute = vi.fn(() => 'Ran.');
    const own = { type: 'provider', id: 'openai.shell', args: {}, inputSchema: z.looseObject({}), execute };
    const inputs = [
      { action: { commands: ['ls'] } },
      { action: { commands: ['ls', 'rm a'] } },
      { operation: { type: 'delete_file', path: '.env' } },
    ];
    const model = modelWith([inputs.map((input, n) => ({ id: `${n}`, input }))]);
    await generateText({ model, tools: guardTools({ pay: own }, { session }), prompt: 'Go.' });
    expect(execute.mock.calls.map(([input]) => input)).toEqual([inputs[0]]);
  });

  test('an id that comes again in the next step is a new call, and a restart of the turn repeats neither', async () => {
    const { session } = await openDesk(ALLOW);
    const execute = vi.fn(() => 'Paid.');
    const send = () => createAgent({ session, schema, execute }).send([[pay(5)], [pay(5)]]);
    await send();
    expect(execute).toHaveBeenCalledTimes(2);
    await send();
    expect(execute).toHaveBeenCalledTimes(2);
  });

  test('an id that comes again right after a resume is a new call', async () => {
    const { hr, session, prompt, states } = await openDesk();
    const agent = createAgent({ session, mode: 'suspend', schema, execute: () => 'Paid.' });
    const first = await agent.send([[pay(5)]]);
    await hr.prompts.approve(await prompt());
    const second = await agent.resume(first.saved, [[pay(5)]]);
    expect(await states()).toEqual(['succeeded', 'pending']);
    await hr.prompts.approve(await prompt(1));
    await agent.resume(second.saved);
    expect(await states()).toEqual(['succeeded', 'succeeded']);
  });

  test("without a history, the user's words or the option tell turns apart", async () => {
    const { session } = await openDesk(ALLOW);
    const execute = vi.fn(() => 'Paid.');
    for (const [prompt, turn] of [
      ['Pay Ann.'],
      ['Pay Bo.'],
      ['Pay Bo.', 1],
      ['Pay Bo.', 2],
      ['Pay Bo.', 2],
    ]) {
      const tools = guardTools({ pay: tool({ inputSchema: schema, execute }) }, { session, turn });
      await generateText({ model: modelWith([[pay(5)]]), tools, prompt });
    }
    expect(execute).toHaveBeenCalledTimes(4);
  });

  test('with a named turn, earlier turns may be trimmed away before a resume', async () => {
    const { hr, session, prompt, states } = await openDesk();
    const agentFor = (turn) =>
      createAgent({ session, turn, mode: 'suspend', schema, execute: () => 'Paid.' });
    const first = await agentFor(1).send([[pay(5)]]);
    await hr.prompts.approve(await prompt());
    const { saved } = await agentFor(2).send([[pay(5)]], await agentFor(1).resume(first.saved));
    await hr.prompts.approve(await prompt(1));
    await agentFor(2).resume(JSON.stringify(JSON.parse(saved).slice(-2)));
    expect(await states()).toEqual(['succeeded', 'succeeded']);
  });

  test('an approval that is made up for a call that a rule allowed does not run it again', async () => {
    const { hr, session, states } = await openDesk(ALLOW);
    const execute = vi.fn(() => 'Paid.');
    const agent = createAgent({ session, schema, execute, onOpen: ({ id }) => hr.prompts.deny(id) });
    const [, reply] = JSON.parse((await agent.send([[pay(5)]])).saved);
    reply.content.push({ type: 'tool-approval-request', approvalId: 'made-up', toolCallId: 'call_0' });
    await agent.resumeAsApproved(JSON.stringify([{ role: 'user', content: 'Other words.' }, reply]));
    expect([await states(), execute.mock.calls.length]).toEqual([['succeeded', 'denied'], 1]);
  });

  test('a denied call stays denied when a later message approves it again', async () => {
    const { hr, session, prompt, states } = await openDesk();
    const execute = vi.fn();
    const tools = guardTools({ pay: tool({ inputSchema: schema, execute }) }, { session, mode: 'suspend' });
    const agent = createAgent({ session, mode: 'suspend', schema, execute });
    const { saved } = await agent.send([[pay(5)]]);
    await hr.prompts.deny(await prompt());
    const history = JSON.parse((await agent.resume(saved)).saved);
    expect(await prepareResume(history, tools)).toBeUndefined();
    await generateText({ model: modelWith([]), tools, messages: [...history, history[2]] });
    expect([execute.mock.calls, await states()]).toEqual([[], ['denied']]);
  });

  test('a tool without execute is left alone, and so is the approval of a tool that has no guard', async () => {
    const { hr, session, prompt } = await openDesk();
    const execute = vi.fn(() => 'Done.');
    const ask = tool({ inputSchema: schema });
    const guarded = guardTools(
      { ask, pay: tool({ inputSchema: schema, execute }) },
      { session, mode: 'suspend' },
    );
    expect(guarded.ask).toBe(ask);

    const tools = { ...guarded, wire: tool({ inputSchema: schema, needsApproval: true, execute }) };
    const model = modelWith([[pay(1, 'a'), { ...pay(2, 'b'), name: 'wire' }]]);
    const { response, content } = await generateText({ model, tools, prompt: 'Pay.' });
    await hr.prompts.approve(await prompt());
    const messages = await prepareResume([{ role: 'user', content: 'Pay.' }, ...response.messages], tools);
    const { approvalId } = content.find((part) => part.toolCall?.toolName === 'pay');
    expect(messages.at(-1).content).toEqual([{ type: 'tool-approval-response', approvalId, approved: true }]);
  });

  test("the tool's toModelOutput sees its own output with the edited input, and never a denial", async () => {
    const toModelOutput = ({ input, output }) => ({
      type: 'content',
      value: [{ type: 'text', text: `${input.euros}/${output.n}` }],
    });
    const definition = { inputSchema: schema, execute: ({ euros }) => ({ n: euros }), toModelOutput };
    expect((await outputOf(definition, { euros: 5 }, approve())).value).toMatchObject([{ text: '5/5' }]);
    expect((await outputOf(definition, { euros: 5 }, approve({ euros: 4 }))).value).toMatchObject([
      { text: expect.stringContaining('edited') },
      { text: '4/4' },
    ]);
    expect(await outputOf(definition, { euros: 5 }, (prompts, id) => prompts.deny(id))).toMatchObject({
      type: 'execution-denied',
    });
  });

  test('parsed input keeps its types, and an edit is never transformed a second time', async () => {
    const dated = {
      inputSchema: z.object({ on: z.string().transform((on) => new Date(on)) }),
      execute: ({ on }) => on.getUTCFullYear(),
    };
    expect((await outputOf(dated, { on: '2030-01-01' }, approve())).value).toBe(2030);
    expect(
      (await outputOf(dated, { on: '2030-01-01' }, approve({ on: '2031-01-01T00:00:00.000Z' }))).value.result,
    ).toBe(2031);

    const execute = vi.fn();
    const cents = { inputSchema: z.object({ sum: z.number().transform((euros) => euros * 100) }), execute };
    expect((await outputOf(cents, { sum: 5 }, approve({ sum: 400 }))).value).toContain('did not run');
    expect(execute).not.toHaveBeenCalled();
  });

  test('a streaming tool streams inside its guard, and a replay gives its last value', async () => {
    const { session, states } = await openDesk(ALLOW);
    const seen = [];
    async function* execute() {
      yield 'Paying.';
      seen.push(await states());
      yield 'Paid.';
    }
    const tools = guardTools({ pay: tool({ inputSchema: schema, execute }) }, { session });
    const outputs = async () =>
      (await all(streamText({ model: streamingModel(pay(5)), tools, prompt: 'Pay.' }).fullStream))
        .filter(({ type }) => type === 'tool-result')
        .map(({ output, preliminary }) => (preliminary ? `(${output})` : output));
    expect(await outputs()).toEqual(['(Paying.)', '(Paid.)', 'Paid.']);
    expect(await outputs()).toEqual(['(Paid.)', 'Paid.']);
    expect(seen).toEqual([['running']]);
  });

  test('a streamed run suspends and resumes through the messages of a chat UI', async () => {
    const { hr, session, prompt, states } = await openDesk();
    const definition = { inputSchema: schema, outputSchema: z.number(), execute: () => 1 };
    const tools = guardTools({ pay: tool(definition) }, { session, mode: 'suspend' });
    const question = { id: 'q', role: 'user', parts: [{ type: 'text', text: 'Pay.' }] };
    const replyTo = async (options, message) =>
      (
        await all(
          readUIMessageStream({ message, stream: streamText({ tools, ...options }).toUIMessageStream() }),
        )
      ).at(-1);

    const suspended = await replyTo({ model: streamingModel(pay(5)), prompt: 'Pay.' });
    // As the client's `addToolApprovalResponse` does. It means only "go on".
    const part = suspended.parts.at(-1);
    Object.assign(part, { state: 'approval-responded', approval: { ...part.approval, approved: true } });
    await hr.prompts.deny(await prompt(), { reason: 'Not today.' });
    const messages = await prepareResume(
      await convertToModelMessages([question, suspended], { tools }),
      tools,
    );
    const reply = await replyTo({ model: streamingModel(), messages }, suspended);

    const stored = await validateUIMessages({
      messages: JSON.parse(JSON.stringify([question, reply])),
      tools,
    });
    expect(JSON.stringify(await convertToModelMessages(stored, { tools }))).toMatch(
      /execution-denied.*Not today/,
    );
    expect(await states()).toEqual(['denied']);
  });
}
