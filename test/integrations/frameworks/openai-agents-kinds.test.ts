import { execFileSync } from 'node:child_process';
import * as sdk from '@openai/agents';
import { Agent, applyPatchTool, run, RunState, shellTool, tool, toolNamespace } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { guardTools, prepareResume } from '../../../src/integrations/openai-agents/index.js';
import { history, openRuntime } from '../../support/runtime.js';
import { scratchFolder } from '../../support/scratch.js';
import { openDesk } from './desk.js';
import { modelWith, resultsFor } from './openai-agents-agent.js';
import { pay, schema } from './payment.js';

const withRules = (...rules) => openDesk({ config: { rules } });
const toolNamed = (name, execute, fields) =>
  tool({ name, description: '', parameters: schema, errorFunction: null, execute, ...fields });
const done = [assistantMessage('Done.')];
const agentWith = (tools, ...replies) =>
  new Agent({ name: 'clerk', tools, model: new ScriptedModel([...replies, done]) });
const told = ({ model }) => JSON.stringify(model.lastCall.request.input.at(-1));

const shellCall = (...commands) => ({
  type: 'shell_call',
  callId: 's',
  status: 'completed',
  action: { commands },
});
const patchCall = (operation) => ({ type: 'apply_patch_call', callId: 'p', status: 'completed', operation });
const shellOf = (effect, fields) => {
  const result = { output: [{ stdout: 'Ran.', stderr: '', outcome: { type: 'exit', exitCode: 0 } }] };
  return shellTool({ shell: { run: async (action) => (effect(action), result) }, ...fields });
};
const patcherOf = (effect) => {
  const apply = async (operation) => (effect(operation), { output: 'Ran.' });
  return applyPatchTool({ editor: { createFile: apply, updateFile: apply, deleteFile: apply } });
};

test('every kind of tool that the SDK exports is guarded, refused, or run by OpenAI', async () => {
  const { session, states } = await withRules({ deny: '*' });
  const effect = vi.fn();
  const guard = (each) => guardTools([each], { session, turn: 1 })[0];
  const guarded = {
    tool: [toolNamed('pay', effect), functionCall('pay', { euros: 1 }, { callId: 'f' })],
    shellTool: [shellOf(effect), shellCall('ls')],
    applyPatchTool: [patcherOf(effect), patchCall({ type: 'delete_file', path: 'a' })],
    mcpToFunctionTool: [
      sdk.mcpToFunctionTool(
        { name: 'read', inputSchema: { type: 'object', properties: {} } },
        { name: 'files', callTool: effect },
        false,
      ),
      functionCall('read', {}, { callId: 'm' }),
    ],
  };
  const hosted = {
    webSearchTool: sdk.webSearchTool(),
    fileSearchTool: sdk.fileSearchTool('store'),
    codeInterpreterTool: sdk.codeInterpreterTool(),
    imageGenerationTool: sdk.imageGenerationTool(),
    programmaticToolCallingTool: sdk.programmaticToolCallingTool(),
    toolSearchTool: sdk.toolSearchTool(),
    hostedMcpTool: sdk.hostedMcpTool({ serverLabel: 'docs', requireApproval: 'always', onApproval: effect }),
    shellTool: shellTool({ environment: { type: 'container_auto' } }),
  };
  const refused = { computerTool: sdk.computerTool({ computer: effect }) };

  const makers = Object.keys(sdk).filter((name) => /^(tool|[a-z]\w*Tool)$/.test(name));
  const known = Object.keys({ ...guarded, ...hosted, ...refused, invokeFunctionTool: 'makes none' });
  expect(makers.toSorted()).toEqual(known.toSorted());

  for (const [each, call] of Object.values(guarded)) {
    const agent = agentWith([guard(each)], [call]);
    await run(agent, 'Go.');
    expect(told(agent)).toContain('A policy denied');
  }
  expect([await states(), effect.mock.calls]).toEqual([Array(4).fill('denied'), []]);
  for (const each of Object.values(hosted)) expect(guard(each)).toBe(each);
  for (const each of [refused.computerTool, { type: 'robot' }, { type: 'hosted_tool', run: effect }, []])
    expect(() => guard(each)).toThrow('tools[0] cannot be guarded');
});

test.for([
  {
    through: 'its bare name',
    rule: { deny: 'pay', input: { euros: 9 } },
    make: (effect) => toolNamespace({ name: 'shop', description: 'Shop', tools: [toolNamed('pay', effect)] }),
    call: functionCall('pay', { euros: 1 }, { callId: 'f', namespace: 'shop' }),
    edit: { euros: 9 },
  },
  {
    through: 'one of its commands',
    rule: { deny: 'shell', command: 'rm' },
    make: (effect) => [shellOf(effect)],
    call: shellCall('ls'),
    edit: { commands: ['ls', 'rm a'] },
  },
  {
    through: 'where it moves a file',
    rule: { deny: 'apply_patch', input: { path: '.env' } },
    make: (effect) => [patcherOf(effect)],
    call: patchCall({ type: 'delete_file', path: 'a' }),
    edit: { type: 'update_file', path: 'a', diff: '', moveTo: '.env' },
  },
])('an edit that a rule denies through $through is never stored as approved', async (given) => {
  const { hr, home, session, prompt } = await withRules(given.rule);
  const effect = vi.fn();
  const tools = guardTools(given.make(effect), { session, turn: 1, mode: 'suspend' });
  await run(agentWith(tools, [given.call]), 'Go.');

  const { hr: withoutRules } = await openRuntime({ home });
  const receipt = await withoutRules.prompts.approve(await prompt(), {
    input: given.edit,
    remember: 'always',
  });
  expect(receipt.status).toBe('denied');
  expect((await history(hr)).map(({ to }) => to)).toEqual(['pending', 'denied']);
});

describe.each([
  ['a shell', shellOf, shellCall('ls'), { commands: ['pwd'] }],
  [
    'a patch',
    patcherOf,
    patchCall({ type: 'delete_file', path: 'a' }),
    { type: 'create_file', path: 'b', diff: '' },
  ],
])('%s', (_, make, call, edit) => {
  test('suspends, runs once with an edit however often it is resumed, and says so', async () => {
    const { hr, session, prompt, states } = await openDesk();
    const effect = vi.fn();
    const tools = () => guardTools([make(effect)], { session, turn: 1, mode: 'suspend' });
    const saved = (await run(agentWith(tools(), [call]), 'Go.')).state.toString();
    expect(await prepareResume(await RunState.fromString(agentWith(tools()), saved))).toBeUndefined();
    expect(await hr.prompts.approve(await prompt(), { input: {} })).toMatchObject({ status: 'invalid' });
    await hr.prompts.approve(await prompt(), { input: edit });
    for (const agent of [agentWith(tools()), agentWith(tools())]) {
      const { finalOutput } = await run(agent, await prepareResume(await RunState.fromString(agent, saved)));
      expect([finalOutput, told(agent)]).toEqual(['Done.', expect.stringMatching(/edited.*call ran.*Ran\./)]);
    }
    expect([effect.mock.calls, await states()]).toEqual([[[edit]], ['succeeded']]);
  });

  test('does not run on the word of a saved state, and the programmer hears why', async () => {
    const { session, warnings } = await openDesk();
    const effect = vi.fn();
    const tools = guardTools([make(effect)], { session, turn: 1, mode: 'suspend' });
    const agent = agentWith(tools, [call]);
    const state = await RunState.fromString(agent, (await run(agent, 'Go.')).state.toString());
    state.approve(state.getInterruptions()[0]);
    await run(agent, state);
    expect([effect.mock.calls, String(warnings)]).toEqual([[], expect.stringContaining('prepareResume')]);
  });
});

test.each([
  [shellCall('git status', 'git status -s'), 'succeeded'],
  [shellCall('git status', 'make'), 'pending'],
  [shellCall("git status '", 'rm -rf /', "'"), 'denied'],
  [patchCall({ type: 'update_file', path: 'src/a', diff: '' }), 'succeeded'],
  [patchCall({ type: 'update_file', path: 'src/a', diff: '', moveTo: 'lib/a' }), 'pending'],
  [patchCall({ type: 'update_file', path: 'src/a', diff: '', moveTo: '.env' }), 'denied'],
])('rules see each command and each path of %j', async (call, state) => {
  const { session, states } = await withRules(
    { allow: 'shell', command: 'git status' },
    { deny: 'shell', command: 'rm' },
    { allow: 'apply_patch', input: { path: 'src/**' } },
    { deny: 'apply_patch', input: { path: '.env' } },
  );
  const tools = guardTools([shellOf(vi.fn()), patcherOf(vi.fn())], { session, turn: 1, mode: 'suspend' });
  await run(agentWith(tools, [call]), 'Go.');
  expect(await states()).toEqual([state]);
});

test.each([
  ['wait', false, []],
  ['wait', true, ['denied']],
  ['suspend', true, ['pending']],
])("in the mode %s, a shell's own onApproval that says %s runs nothing", async (mode, approve, stored) => {
  const { hr, session, states } = await withRules({ allow: '*' });
  const effect = vi.fn();
  const shell = shellOf(effect, { needsApproval: true, onApproval: async () => ({ approve }) });
  const onOpen = ({ id }) => mode === 'wait' && hr.prompts.deny(id);
  const agent = agentWith(guardTools([shell], { session, turn: 1, mode, onOpen }), [shellCall('ls')]);
  const { interruptions } = await run(agent, 'Go.');
  expect([effect.mock.calls, await states()]).toEqual([[], stored]);
  expect(interruptions).toHaveLength(mode === 'wait' ? 0 : 1);
});

test('a tool that a search finds is guarded, and resumes', async () => {
  const { hr, session, prompt } = await openDesk();
  const effect = vi.fn(() => 'Paid.');
  const found = toolNamed('pay', effect);
  const search = sdk.toolSearchTool({ execution: 'client', execute: () => found });
  const agent = agentWith(
    guardTools([search], { session, turn: 1, mode: 'suspend' }),
    [{ type: 'tool_search_call', callId: 't', execution: 'client', arguments: { paths: ['pay'] } }],
    [functionCall('pay', { euros: 1 }, { callId: 'f' })],
  );
  const { state } = await run(agent, 'Go.');
  expect(effect).not.toHaveBeenCalled();
  await hr.prompts.approve(await prompt());
  await run(agent, await prepareResume(await RunState.fromString(agent, state.toString())));
  expect(effect).toHaveBeenCalledOnce();
});

describe('input that the schema changes', () => {
  const parameters = z.object({ env: z.string().toLowerCase() });
  async function deploy({ env, rules, answer, mode, ...fields }) {
    const { hr, session, states } = await withRules(...rules);
    const effect = vi.fn();
    const onOpen = ({ id }) => answer?.(hr.prompts, id);
    const tools = guardTools([toolNamed('deploy', effect, { parameters, ...fields })], {
      session,
      turn: 1,
      mode,
      onOpen,
    });
    await run(agentWith(tools, [functionCall('deploy', { env }, { callId: 'a' })]), 'Go.');
    return [await states(), effect.mock.calls.length];
  }
  const allow = { allow: 'deploy' };
  const needsApproval = async (_, { env }) => env === 'prod';
  const deny = (prompts, id) => prompts.deny(id);

  test("reaches the tool's own needsApproval as the tool will get it", async () => {
    expect(await deploy({ env: 'Prod', rules: [allow], needsApproval, answer: deny })).toEqual([
      ['denied'],
      0,
    ]);
    expect(await deploy({ env: 'Prod', rules: [allow], needsApproval, mode: 'suspend' })).toEqual([
      ['pending'],
      0,
    ]);
    expect(await deploy({ env: 'Test', rules: [allow], needsApproval })).toEqual([['succeeded'], 1]);
  });

  test('meets deny and ask rules in that form, also after an edit', async () => {
    const fields = { parameters: z.object({ env: z.string().trim() }) };
    const [denyProd, askProd] = ['deny', 'ask'].map((effect) => ({
      [effect]: 'deploy',
      input: { env: 'prod' },
    }));
    expect(await deploy({ ...fields, env: ' prod ', rules: [allow, denyProd] })).toEqual([['denied'], 0]);
    expect(await deploy({ ...fields, env: ' prod ', rules: [allow, askProd], mode: 'suspend' })).toEqual([
      ['pending'],
      0,
    ]);
    const answer = (prompts, id) => prompts.approve(id, { input: { env: ' prod ' } });
    expect(await deploy({ ...fields, env: 'test', rules: [denyProd], answer })).toEqual([['denied'], 0]);
  });

  test('is parsed in a CommonJS program too', () => {
    execFileSync(process.execPath, ['scripts/build-if-stale.js']);
    const program = `
      const { RunContext, tool } = require('@openai/agents');
      const { z } = require('zod');
      const { guardTools } = require('handraise/openai-agents');
      require('handraise').open({ home: process.argv[1], config: { rules: [{ allow: '*' }] } }).then(async (hr) => {
        const parameters = z.object({ env: z.string().toLowerCase() });
        const needsApproval = (_, { env }) => env === 'prod';
        const own = tool({ name: 'deploy', description: '', parameters, needsApproval, execute: () => 'Ran.' });
        const [deploy] = guardTools([own], { session: hr.session('a', { interactive: false }), turn: 1 });
        for (const env of ['Test', 'Prod']) console.log(await deploy.invoke(new RunContext(), JSON.stringify({ env })));
      });`;
    const stdout = execFileSync(process.execPath, ['-e', program, scratchFolder()], {
      env: {},
      encoding: 'utf8',
    });
    expect(stdout).toMatch(/^Ran\.\n.*denied/);
  });
});

describe.each([
  [
    'before',
    (name, own, options) => guardTools(toolNamespace({ name, description: name, tools: [own] }), options),
  ],
  [
    'after',
    (name, own, options) => toolNamespace({ name, description: name, tools: guardTools([own], options) }),
  ],
])('a namespace that is given %s the guard', (_, inNamespace) => {
  const callIn = (namespace) => [{ ...functionCall('drop', { euros: 1 }, { callId: namespace }), namespace }];
  const agentIn = (options, effect) =>
    agentWith(
      ['sandbox', 'production'].flatMap((name) => inNamespace(name, toolNamed('drop', effect), options)),
      callIn('sandbox'),
      callIn('production'),
    );

  test('is part of the name that a grant covers', async () => {
    const { hr, session, prompt } = await openDesk();
    const effect = vi.fn(() => 'Dropped.');
    const agent = agentIn({ session, turn: 1, mode: 'suspend' }, effect);
    const first = await run(agent, 'Go.');
    await hr.prompts.approve(await prompt(), { remember: 'session' });
    const second = await run(
      agent,
      await prepareResume(await RunState.fromString(agent, first.state.toString())),
    );
    expect(await hr.inbox()).toMatchObject([{ tool: 'production.drop' }]);
    expect([await prepareResume(second.state), effect.mock.calls.length]).toEqual([undefined, 1]);
  });

  test.each([
    [
      [{ allow: 'drop' }, { deny: 'production.*' }],
      ['succeeded', 'denied'],
    ],
    [
      [{ allow: 'sandbox.drop' }, { deny: 'drop' }],
      ['denied', 'denied'],
    ],
  ])('leaves both names to the rules %j', async (rules, expected) => {
    const { session, states } = await withRules(...rules);
    await run(
      agentIn({ session, turn: 1 }, () => 'Dropped.'),
      'Go.',
    );
    expect(await states()).toEqual(expected);
  });
});

describe('an agent that serves as a tool', () => {
  const delegate = { id: 'job', name: 'teller', input: { input: 'Pay.' } };
  async function setUp(mode = 'suspend') {
    const desk = await openDesk();
    const paid = [];
    const options = { session: desk.session, turn: 1, mode: 'suspend' };
    /** Built anew for each run, as another process would. */
    function build(outerReplies = [], innerReplies = []) {
      const tools = guardTools([toolNamed('pay', ({ euros }) => (paid.push(euros), 'Paid.'))], options);
      const teller = new Agent({ name: 'teller', tools, model: modelWith(innerReplies) });
      const outer = guardTools([teller.asTool({})], { ...options, mode });
      return new Agent({ name: 'clerk', tools: outer, model: modelWith(outerReplies) });
    }
    async function resume({ state }, innerReplies, prepare = prepareResume) {
      const agent = build([], innerReplies);
      const ready = await prepare(await RunState.fromString(agent, state.toString()));
      return (
        ready && { state: (await run(agent, ready)).state, told: resultsFor(agent.model)[0]?.output.text }
      );
    }
    return { ...desk, paid, build, resume };
  }

  test('is approved once, and resumes from a saved state at each call inside it', async () => {
    const { hr, prompt, paid, build, resume } = await setUp();
    const asked = await run(build([[delegate]]), 'Go.');
    await hr.prompts.approve(await prompt(0), { input: { input: 'Pay twice.' } });
    const first = await resume(asked, [[pay(1, 'a')]]);
    expect(await resume(first)).toBeUndefined();
    const tooEarly = await resume(await resume(first, [], (state) => state), [], (state) => state);
    await hr.prompts.approve(await prompt(1));
    const second = await resume(tooEarly, [[pay(2, 'b')]]);
    await hr.prompts.approve(await prompt(2));
    for (const _ of ['resume', 'replay'])
      expect((await resume(second)).told).toMatch(/edited.*twice.*\nDone\.$/);
    expect([paid, await hr.inbox()]).toEqual([[1, 2], []]);
    expect((await resume(asked)).told).toContain('already started');
  });

  test('is approved once when only the tools inside it suspend', async () => {
    const { hr, prompt, paid, build, resume } = await setUp('wait');
    const running = run(build([[delegate]], [[pay(1)]]), 'Go.');
    await hr.prompts.approve(await prompt(0));
    const suspended = await running;
    await hr.prompts.approve(await prompt(1));
    expect([(await resume(suspended)).told, paid]).toEqual(['Done.', [1]]);
  });

  test('resumes a shell and a function that suspended it together, with no guard of its own', async () => {
    const { hr, session, prompt } = await openDesk();
    const effect = vi.fn(() => 'Paid.');
    const tools = guardTools([shellOf(effect), toolNamed('pay', effect)], {
      session,
      turn: 1,
      mode: 'suspend',
    });
    const calls = [shellCall('ls'), functionCall('pay', { euros: 1 }, { callId: 'f' })];
    const teller = new Agent({ name: 'teller', tools, model: new ScriptedModel([calls, done]) });
    const agent = new Agent({ name: 'clerk', tools: [teller.asTool({})], model: modelWith([[delegate]]) });
    const saved = (await run(agent, 'Go.')).state.toString();
    for (const n of [0, 1]) await hr.prompts.approve(await prompt(n));
    const { finalOutput } = await run(agent, await prepareResume(await RunState.fromString(agent, saved)));
    expect([finalOutput, effect.mock.calls.length]).toEqual(['Done.', 2]);
  });

  test('keeps its guard when a listener is added', async () => {
    const { session } = await openDesk();
    const [guarded] = guardTools([new Agent({ name: 'teller' }).asTool({})], { session, turn: 1 });
    expect(guarded.on('*', vi.fn())).toBe(guarded);
  });
});
