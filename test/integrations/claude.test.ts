import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { canUseTool, preToolUse } from '../../src/integrations/claude/index.js';
import { opened, openRuntime } from '../support/runtime.js';

const RELEASE = { command: 'make release' };
const never = new AbortController().signal;

const call = (
  session,
  { tool = 'Bash', input = RELEASE, id = 'toolu_1', signal = never, agentID, flags, ...options } = {},
) =>
  canUseTool(session, { cwd: '/shop', ...options })(tool, input, {
    toolUseID: id,
    agentID,
    signal,
    ...flags,
  });
const pending = (session, options) => opened((onOpen) => call(session, { ...options, onOpen }));
const denial = (text) => ({ behavior: 'deny', message: expect.stringContaining(text) });

test('parallel calls answered in reverse order each get their own answer, and a denial its reason', async () => {
  const { hr, session } = await openRuntime();
  const first = await pending(session);
  const second = await pending(session, { id: 'toolu_2' });
  const ofSubagent = await pending(session, { agentID: 'helper' });

  await hr.prompts.deny(ofSubagent.id, { reason: 'Not you.' });
  await hr.prompts.deny(second.id, { reason: 'Release freeze.' });
  await hr.prompts.approve(first.id);

  expect(await first.outcome).toEqual({ behavior: 'allow', updatedInput: RELEASE });
  expect(await second.outcome).toEqual(denial('Release freeze.'));
  expect(await ofSubagent.outcome).toEqual(denial('Not you.'));
});

test("a call waits for its options' approvers, and takes neither its requester's vote nor an edit", async () => {
  const { hr, session } = await openRuntime({ config: { rules: [{ allow: 'Bash' }] } });
  const approvers = { people: ['fay', 'gus', 'sam'], count: 2 };
  const { id, outcome } = await pending(session, { approvers, requester: 'sam', editable: false });

  const statuses = [];
  for (const vote of [{ by: 'sam' }, { by: 'fay', input: { command: 'ls' } }, { by: 'fay' }, { by: 'gus' }])
    statuses.push((await hr.prompts.approve(id, vote)).status);

  expect(statuses).toEqual(['forbidden', 'invalid', 'counted', 'recorded']);
  expect(await outcome).toEqual({ behavior: 'allow', updatedInput: RELEASE });
});

test("rules match the tool's own fields, even a host or a cwd, and can name the folder", async () => {
  const rules = [
    { allow: 'Bash', command: 'git status' },
    { allow: 'Read', input: { _cwd: '/shop' } },
    { deny: 'ssh', input: { host: 'prod' } },
  ];
  const { hr } = await openRuntime({ config: { rules } });
  const session = hr.session('agent', { interactive: false });
  const behaviour = async (options) => (await call(session, options)).behavior;

  expect(await behaviour({ input: { command: 'git status', description: 'Look' } })).toBe('allow');
  expect(await behaviour({ input: { command: 'git status; rm x' } })).toBe('deny');
  expect(await behaviour({ tool: 'Read', input: {} })).toBe('allow');
  expect(await behaviour({ tool: 'Read', input: {}, cwd: '/etc' })).toBe('deny');
  expect(await call(session, { tool: 'Read', input: { _cwd: '/shop' } })).toEqual(denial('reserves'));
  expect(await call(session, { tool: 'ssh', input: { host: 'prod' } })).toEqual(denial('Denied by the rule'));
});

test('a remembered approval covers the command however it is described, and only in its folder', async () => {
  const { hr, session } = await openRuntime();
  const { id, outcome } = await pending(session, { input: { ...RELEASE, description: 'Ship' } });
  expect(await hr.prompts.get(id)).toMatchObject({
    title: 'Ship',
    input: { ...RELEASE, _cwd: '/shop', _host: hostname() },
  });
  await hr.prompts.approve(id, { remember: 'always' });
  await outcome;

  const input = { ...RELEASE, description: 'Release it' };
  const alone = hr.session('agent', { interactive: false });
  expect(await call(alone, { id: 'toolu_2', input })).toEqual({ behavior: 'allow', updatedInput: input });
  expect(await call(alone, { id: 'toolu_3', cwd: '/other' })).toMatchObject({ behavior: 'deny' });
});

test.for([{ matchedAskRule: { source: 'userSettings', toolName: 'Bash' } }, { autoModeUnchecked: true }])(
  'a call that the host means for a person (%j) passes allow rules and grants, but no deny rule',
  async (flags) => {
    const rules = [
      { allow: 'Bash', command: 'ls' },
      { deny: 'Bash', command: 'rm' },
    ];
    const { hr, session } = await openRuntime({ config: { rules } });
    const remembered = await pending(session);
    await hr.prompts.approve(remembered.id, { remember: 'always' });
    await remembered.outcome;
    const onOpen = ({ id }) => hr.prompts.deny(id, { reason: 'Asked.' });

    for (const input of [{ command: 'ls' }, RELEASE])
      expect(await call(session, { input, flags, onOpen })).toEqual(denial('Asked.'));
    expect(await call(session, { input: { command: 'rm x' }, flags, onOpen })).toEqual(denial('rule'));
  },
);

test.for([{ suppressAlwaysAllowRule: true }, { autoModeUnchecked: true }])(
  'an approval that the host means for one call (%j) cannot be remembered',
  async (flags) => {
    const { hr, session } = await openRuntime();
    const { id, outcome } = await pending(session, { flags });
    expect(await hr.prompts.approve(id, { remember: 'session' })).toMatchObject({ status: 'invalid' });
    expect(await hr.inbox()).toMatchObject([{ id, rememberable: false }]);
    await hr.prompts.approve(id);
    expect((await outcome).behavior).toBe('allow');
    expect(await hr.grants.list()).toEqual([]);
  },
);

test('an edit that leaves out the folder still meets a deny rule that names it', async () => {
  const rules = [{ deny: 'Bash', command: 'rm', input: { _cwd: '/shop' } }];
  const { hr, session } = await openRuntime({ config: { rules } });
  const { id, outcome } = await pending(session);
  const receipt = await hr.prompts.approve(id, { input: { command: 'rm x' }, remember: 'always' });
  expect(receipt.status).toBe('denied');
  expect(await outcome).toEqual(denial('Denied by the rule'));
  expect([(await hr.prompts.get(id)).state, await hr.grants.list()]).toEqual(['denied', []]);
});

test('the human reads why the host asked', async () => {
  const { hr, session } = await openRuntime();
  const flags = { decisionReason: 'Outside the working folder', blockedPath: '/etc/hosts' };
  const { id, outcome } = await pending(session, { input: { ...RELEASE, description: 'Ship' }, flags });
  expect((await hr.prompts.get(id)).title).toBe(
    'Ship (Claude Code asks: Outside the working folder · It reaches /etc/hosts)',
  );
  await hr.prompts.deny(id);
  await outcome;
});

test.for(['approve', 'deny'])('a call id that is reused after an answer (%s) asks again', async (verb) => {
  const { hr, session } = await openRuntime();
  const first = await pending(session);
  await hr.prompts[verb](first.id);
  await first.outcome;

  const second = await pending(session);
  await hr.prompts.deny(second.id, { reason: 'Once is enough.' });

  expect(await second.outcome).toEqual(denial('Once is enough.'));
});

test.for([
  ['approve', 'allow'],
  ['deny', 'deny'],
])('an answer (%s) given while the agent is down reaches it after a restart', async ([verb, behavior]) => {
  const { hr, session, another } = await openRuntime();
  const { id, outcome } = await pending(session);
  await hr.close();
  expect(await outcome).toEqual(denial('could not check'));
  const restarted = await another();

  await restarted.hr.prompts[verb](id);

  expect(await call(restarted.session)).toMatchObject({ behavior });
  expect(await restarted.hr.prompts.list()).toHaveLength(1);
});

test('two callbacks on one call share its prompt and its answer', async () => {
  const { hr, session, another } = await openRuntime();
  const both = [await pending(session), await pending((await another()).session)];
  await hr.prompts.approve(both[0].id);
  for (const { outcome } of both) expect(await outcome).toMatchObject({ behavior: 'allow' });
  expect(await hr.prompts.list()).toHaveLength(1);
});

test('an abort cancels the prompt, an expiry denies, and a late approval allows nothing', async () => {
  const { hr, session, clock } = await openRuntime();
  const controller = new AbortController();
  const aborted = await pending(session, { signal: controller.signal });
  const expiring = await pending(session, { id: 'toolu_2', expiresIn: '1m' });

  controller.abort();
  await clock.advance(60_000);

  expect(await aborted.outcome).toEqual(denial('cancelled'));
  expect(await expiring.outcome).toEqual(denial('ran out'));
  expect(await hr.prompts.approve(aborted.id)).toMatchObject({ status: 'cancelled' });
  expect(await hr.prompts.approve(expiring.id)).toMatchObject({ status: 'expired' });
});

test.for(['PostToolUse', 'PostToolUseFailure'])('an edit runs, and %s tells of it once', async (name) => {
  const { hr, session } = await openRuntime();
  const edit = { command: 'make dry-run' };
  const gate = canUseTool(session, {
    onOpen: ({ id, input }) => hr.prompts.approve(id, { input: { ...input, ...edit } }),
  });
  const after = () => gate.hooks[name][0].hooks[0]({ hook_event_name: name, tool_use_id: 'toolu_1' });

  expect(await gate('Bash', RELEASE, { toolUseID: 'toolu_1', signal: never })).toEqual({
    behavior: 'allow',
    updatedInput: edit,
  });
  expect((await after()).hookSpecificOutput.additionalContext).toContain(JSON.stringify(edit));
  expect(await after()).toEqual({});
});

test.for([[{}], ['ls'], [null], [{ command: 'ls', _cwd: '/etc' }], [{ command: 'rm x' }]])(
  'an edit to %j, which the host would misread or a rule forbids, denies',
  async ([input]) => {
    const { hr, session } = await openRuntime({ config: { rules: [{ deny: 'Bash', command: 'rm' }] } });
    const onOpen = ({ id }) => hr.prompts.approve(id, { input });
    expect(await call(session, { onOpen })).toEqual(denial('did not run'));
    const state = input?.command === 'rm x' ? 'denied' : 'failed';
    expect(await hr.prompts.list()).toMatchObject([{ state }]);

    // The same call, made again, is a new question.
    const approve = ({ id }) => hr.prompts.approve(id);
    expect(await call(session, { onOpen: approve })).toMatchObject({ behavior: 'allow' });
  },
);

test('a malformed call is denied, though a rule allows everything', async () => {
  const { session } = await openRuntime({ config: { rules: [{ allow: '*' }] } });
  for (const fault of [{ id: '' }, { input: null }, { input: [] }, { input: { n: NaN } }, { tool: '' }])
    expect(await call(session, fault)).toEqual(denial('could not check'));
});

test('the PreToolUse entry allows a whole event, denies any other, and blocks if it fails', async () => {
  const { session } = await openRuntime({ config: { rules: [{ allow: '*' }] } });
  const entry = preToolUse(session, { matcher: 'Bash' });
  const event = {
    hook_event_name: 'PreToolUse',
    session_id: 's1',
    cwd: '/shop',
    tool_name: 'Bash',
    tool_input: RELEASE,
    tool_use_id: 'toolu_1',
  };
  const decide = async (input) =>
    (await entry.hooks[0](input, 'toolu_1', { signal: never })).hookSpecificOutput.permissionDecision;

  expect(entry).toMatchObject({ matcher: 'Bash', onFailure: 'block' });
  expect(await decide({ ...event, added_later: 1 })).toBe('allow');
  for (const field of Object.keys(event))
    for (const value of [undefined, '', 7, []])
      expect(await decide({ ...event, [field]: value })).toBe('deny');
});
