// `connect`, and the lines that it installs, with events as the agents send them. test/agents has the real programs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { commandsFor } from '../../src/cli/agents/setup/agent-setup.js';
import { SETUPS } from '../../src/cli/agents/setup/setups.js';
import { asPrompt } from '../../src/integrations/coding-agents/ask-human.js';
import { isAbout } from '../../src/integrations/coding-agents/codex-server.js';
import { Handraise } from '../../src/internal.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { openDesk } from './desk.js';

/** With the built package, since the hook lies beside its bin. */
async function openAgentsDesk() {
  const desk = await openDesk();
  const path = (file) => join(desk.folder, file);
  const write = (file, text) => {
    mkdirSync(dirname(path(file)), { recursive: true });
    writeFileSync(path(file), text);
  };
  const read = (file) => readFileSync(path(file), 'utf8');
  const handraise = (words, env) =>
    desk.launch([process.execPath, resolve('dist/bin.js'), ...words.split(' ')], env).ended;
  function hook(event, fields = {}) {
    const [{ command }] = JSON.parse(read('.claude/settings.json')).hooks[event][0].hooks;
    const run = desk.launch(['/bin/sh', '-c', command], { HANDRAISE_HOME: '/nowhere', PATH: '/bin' });
    run.child.stdin.end(
      fields.raw ?? JSON.stringify({ session_id: 's', cwd: desk.folder, hook_event_name: event, ...fields }),
    );
    return run.ended;
  }
  return { ...desk, path, write, read, handraise, hook };
}

const bash = (command) => ({ tool_name: 'Bash', tool_input: { command }, permission_suggestions: [] });
const SILENCE = { code: 0, stdout: '', stderr: '' };

const FILES = {
  claude: [
    '{\n  "model": "opus",\n  "hooks": {\n    "Stop": [{ "hooks": [{ "command": "say done" }] }]\n  }\n}\n',
    '{\n\t"mcpServers": { "db": { "command": "db" } },\n\t"big": 1e400\n}',
  ],
  codex: [
    '{\n  "description": "Mine"\n}\n',
    '# Mine.\nmodel = "a" # The best.\n\n[mcp_servers.db]\ncommand = "db"\n',
  ],
  gemini: ['{\n  // Mine.\n  "theme": "dark" // At night.\n}\n', ''],
  opencode: [''],
};

describe.for(Object.keys(FILES))('the settings of %s', (agent) => {
  const commands = (node) =>
    commandsFor(agent, "/ann's home", { node, scripts: '/dist', store: '/a "store"' });

  test.for([
    ['as they are', (text) => text],
    ['with no last line break', (text) => text.trimEnd()],
    ['with CRLF and a byte order mark', (text) => text && `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ])('are added to once, follow a move, and are given back whole, %s', ([, saved]) => {
    for (const [index, file] of SETUPS[agent].files().entries()) {
      const before = saved(FILES[agent][index]);
      const connected = file.add(before, commands('/old/node'));
      expect(connected).toContain('handraise');
      expect(file.add(connected, commands('/old/node'))).toBe(connected);
      const moved = file.add(connected, commands('/new/node'));
      expect(moved).not.toContain('/old/node');
      expect(file.remove(moved)).toBe(before);
      expect(file.remove(before)).toBe(before);
    }
  });
});

test("an MCP server named handraise that is the user's own stays as it is", () => {
  const commands = commandsFor('codex', '/home', { node: '/node', scripts: '/dist', store: '/store' });
  const own = {
    claude: '{"mcpServers":{"handraise":{"command":"mine"}}}',
    codex: '[mcp_servers.handraise]\ncommand = "mine"\n',
  };
  for (const [agent, text] of Object.entries(own)) {
    const [, file] = SETUPS[agent].files();
    expect([file.add(text, commands), file.remove(text)]).toEqual([text, text]);
  }
});

test('a file that cannot be read leaves all of them untouched, and disconnect removes what connect made', async () => {
  const { path, write, read, handraise } = await openAgentsDesk();
  write('.codex/config.toml', 'model = ');
  expect(await handraise('connect codex')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/config\.toml.*\n.*Nothing has changed/),
  });
  expect(existsSync(path('.codex/hooks.json'))).toBe(false);

  write('.codex/config.toml', FILES.codex[1]);
  expect(await handraise('connect codex')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('trust the hooks'),
  });
  expect(await handraise('disconnect codex', { CODEX_THREAD_ID: 't' })).toMatchObject({ code: 1 });
  expect(await handraise('disconnect codex')).toMatchObject({ code: 0 });
  expect([existsSync(path('.codex/hooks.json')), read('.codex/config.toml')]).toEqual([
    false,
    FILES.codex[1],
  ]);
});

test('the hook of "hook install" is pointed out, and outlives a disconnect', async () => {
  const { read, handraise } = await openAgentsDesk();
  await handraise('hook install --scope user');
  const before = read('.claude/settings.json');
  expect((await handraise('connect claude')).stderr).toContain('still asks about every call');
  await handraise('disconnect claude');
  expect(read('.claude/settings.json')).toBe(before);
});

test('doctor runs the hook, and names one that is turned off, changed or cannot start', async () => {
  const { write, read, handraise } = await openAgentsDesk();
  await handraise('connect claude');
  expect(await handraise('doctor')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok .*claude/) });

  write('.claude/settings.local.json', '{ "disableAllHooks": true }');
  write(
    'our home/agents/claude.json',
    read('our home/agents/claude.json').replace(/"scripts": "/, '$&/moved'),
  );
  const { code, stdout } = await handraise('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/disableAllHooks[^]*missing or changed[^]*Its hook fails.*Cannot find module/);
});

test('deny rules follow the config at once, need no store, and leave all else to the agent', async () => {
  const { write, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude --store other.db');
  write('other.db', 'This is no database. '.repeat(100));
  const decisionOn = async (command) =>
    /"permissionDecision":"(\w+)"/.exec((await hook('PreToolUse', bash(command))).stdout)?.[1];

  write('our home/config.yaml', 'rules: [{ deny: any_shell, command: rm }, { allow: "*" }]');
  expect([await decisionOn('ls'), await decisionOn('ls; rm x'), await decisionOn('mv a b')]).toEqual([
    undefined,
    'deny',
    undefined,
  ]);
  write('our home/config.yaml', 'rules: [{ deny: any_shell, command: mv }, { allow: "*" }]');
  expect(await decisionOn('mv a b')).toBe('deny');
  expect(await hook('PermissionRequest', bash('ls'))).toMatchObject({ code: 1, stdout: '' });

  const lines = [
    'handraise ask "May I?"',
    'handraise task complete --summary x',
    'handraise ask x; ls',
    'handraise ask "$(ls)"',
    'handraise ask x --home /etc',
    'handraise approve x',
    './handraise ask x',
    'handraise ask x > notes',
  ];
  expect(await Promise.all(lines.map(decisionOn))).toEqual(['allow', 'allow', ...Array(6).fill(undefined)]);
});

test("a call that a rule keeps for approvers is never left to the agent's own settings", async () => {
  const { write, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude');
  const decisionOn = async (command) =>
    /"permissionDecision":"(\w+)"/.exec((await hook('PreToolUse', bash(command))).stdout)?.[1];
  const keep = (conditions) =>
    write('our home/config.yaml', `rules: [{ ask: any_shell, approvers: { group: leads }, ${conditions} }]`);

  keep('command: git push');
  const lines = ['git push', 'ls && git push $FLAGS', 'git status', '$COMMAND'];
  expect(await Promise.all(lines.map(decisionOn))).toEqual(['ask', 'ask', undefined, undefined]);
  keep('');
  expect(await Promise.all(['ls', 'handraise ask "May I?"'].map(decisionOn))).toEqual(['ask', 'allow']);
});

test("an ask rule for a file_path keeps an allow from answering opencode's filePath", async () => {
  const rules = [{ allow: 'write' }, { ask: '*', input: { file_path: '**/package.json' } }];
  const { session } = await openRuntime({ config: { rules } });
  const cwd = scratchFolder();
  const statusOf = async (filePath) => {
    const { inPlace, request } = asPrompt(session, {
      cwd,
      startedIn: cwd,
      call: { tool: 'write', input: { filePath } },
    });
    return (await inPlace.ask({ ...request, wait: 0 })).status;
  };
  expect([await statusOf('a.js'), await statusOf('package.json')]).toEqual(['approved', 'pending']);
});

test("an answer about one MCP tool is not given to Codex's request for another with the same input", () => {
  const request = { type: 'permission', call: { tool: 'mcp__my_db__get_row', input: { id: 1 } } };
  const matches = (tool_name) =>
    isAbout(request, {
      method: 'mcpServer/elicitation/request',
      params: {
        serverName: 'my-db',
        _meta: { codex_approval_kind: 'mcp_tool_call', tool_name, tool_params: { id: 1 } },
      },
    });
  expect(['get-row', 'delete_row', 'get'].filter(matches)).toEqual(['get-row']);
});

test('an event that is not understood approves nothing', async () => {
  const { hr, write, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude');
  write('our home/config.yaml', 'rules: [{ allow: "*" }]');
  const events = [
    { hook_event_name: 'PermissionRequest2', ...bash('ls') },
    { tool_name: 'Bash' },
    { ...bash('ls'), session_id: 7 },
    { tool_name: 'AskUserQuestion', tool_input: { questions: [{ text: 'Which?' }] } },
    { raw: '[]' },
  ];
  for (const event of events) expect(await hook('PermissionRequest', event)).toEqual(SILENCE);
  expect(await hook('PermissionRequest', { raw: '{"hook_event' })).toMatchObject({ code: 1, stdout: '' });
  expect(await hr.prompts.list()).toEqual([]);
});

test('the end of a call withdraws its own prompt, and the end of the turn the rest', async () => {
  const { hr, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude');
  const [one, two] = ['one', 'two'].map((name) => hook('PermissionRequest', bash(`touch ${name}`)));
  await expect.poll(() => hr.inbox(), { timeout: 30_000 }).toHaveLength(2);

  await hook('PostToolUse', bash('touch one'));
  expect(await one).toEqual(SILENCE);
  expect(await hr.inbox()).toMatchObject([{ input: { command: 'touch two' } }]);
  await hook('Stop', { last_assistant_message: 'Done.' });
  expect(await two).toEqual(SILENCE);
  expect(await Handraise.agentSessionsOf(hr).list()).toMatchObject([{ state: 'idle', lastWords: 'Done.' }]);
});

test('a dialog that a hook hides is held while the human is away, and then left to the terminal', async () => {
  const { hr, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude');
  await handraise('away');
  const ask = async (command) => {
    const ended = hook('PermissionRequest', { ...bash(command), agent_id: 'helper' });
    await expect
      .poll(() => hr.inbox(), { timeout: 30_000 })
      .toMatchObject([{ tool: 'Bash', input: { command } }]);
    return { ended, id: (await hr.inbox())[0].id };
  };

  const one = await ask('touch one');
  await handraise(`approve ${one.id}`);
  expect((await one.ended).stdout).toContain('"behavior":"allow"');

  const two = await ask('touch two');
  await handraise('away off');
  expect(await two.ended).toEqual(SILENCE);
  expect(await hr.prompts.get(two.id)).toMatchObject({ state: 'cancelled' });
  expect(await hr.inbox()).toMatchObject([{ title: expect.stringContaining('at its own terminal') }]);
  await hook('SubagentStop', { agent_id: 'helper' });
  expect(await hr.inbox()).toEqual([]);
});

test("an agent's words reach the terminal as text", async () => {
  const { hr, handraise, hook } = await openAgentsDesk();
  await handraise('connect claude');
  const text = 'a\u001b]0;title\u0007\u001b[2J\u202e\rb';
  await hook('Stop', { last_assistant_message: text });
  const input = { file_path: text, old_string: text, new_string: `${text}!` };
  const asking = hook('PermissionRequest', { tool_name: 'Edit', tool_input: input });
  await expect.poll(() => hr.inbox(), { timeout: 30_000 }).toHaveLength(1);
  const [{ id }] = await hr.inbox();

  for (const words of ['sessions', `prompts ${id}`]) {
    const { stdout } = await handraise(words);
    expect(stdout).toContain('0;title');
    expect(['\u001b', '\u0007', '\u202e', '\r'].filter((one) => stdout.includes(one))).toEqual([]);
  }
  await hr.prompts.deny(id);
  await asking;
});

test('an approval that a dead agent never took is withdrawn, and never succeeds', async () => {
  const { hr } = await openAgentsDesk();
  const agent = spawn('cat');
  onTestFinished(() => void agent.kill());
  const running = {
    agent: 'claude',
    conversation: 's',
    pid: agent.pid,
    project: '/shop',
    repository: '/shop',
  };
  const { name } = await Handraise.agentSessionsOf(hr).report(running);
  const { id } = await hr.session(name).propose({ tool: 'Bash', key: 1 });
  await hr.prompts.approve(id);

  agent.kill('SIGKILL');
  await once(agent, 'exit');
  expect(await hr.prompts.list()).toMatchObject([{ id, state: 'cancelled', reason: 'Its agent has gone.' }]);
});

test("an answer from an agent's shell is refused only on the store that it is connected to", async () => {
  const { session, handraise } = await openAgentsDesk();
  const [first, second] = [await session.raise({ title: 'One' }), await session.raise({ title: 'Two' })];
  expect(await handraise(`approve ${first.id}`, { CLAUDECODE: '1' })).toMatchObject({ code: 0 });
  await handraise('connect claude');
  for (const words of [`approve ${second.id}`, 'away', 'serve'])
    expect(await handraise(words, { CLAUDECODE: '1' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('for a human'),
    });
});
