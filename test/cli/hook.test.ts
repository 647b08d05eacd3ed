import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { eventWith } from '../support/runtime.js';
import { openDesk } from './desk.js';

const event = (command = 'make release') =>
  JSON.stringify({
    hook_event_name: 'PreToolUse',
    session_id: 's1',
    cwd: '/shop',
    tool_name: 'Bash',
    tool_input: { command },
    tool_use_id: 'toolu_7',
  });

function feed(hook, stdin = event()) {
  hook.child.stdin.end(stdin);
  return hook;
}

async function verdictOf({ ended }) {
  const { code, stdout, stderr } = await ended;
  return { code, stderr, ...(stdout && JSON.parse(stdout).hookSpecificOutput) };
}

const blocked = (text) => ({ code: 2, permissionDecision: 'deny', stderr: expect.stringContaining(text) });
const allowAll = (home) => writeFileSync(join(home, 'config.yaml'), "rules: [{ allow: '*' }]");

test('the installed command finds its home from any folder and PATH, and blocks if handraise is gone', async () => {
  const { folder, handraise, launch } = await openDesk();
  const home = join(folder, `it's "my" $home\u00a0`);
  mkdirSync(home);
  writeFileSync(join(home, 'config.yaml'), 'rules: [{ allow: Bash, command: git status }]');
  const file = join(folder, '.claude/settings.json');

  expect(await handraise('hook', 'install', '--home', home, '--store', 'a b.db')).toMatchObject({ code: 0 });

  const [{ matcher, hooks }] = JSON.parse(readFileSync(file, 'utf8')).hooks.PreToolUse;
  const { command, ...entry } = hooks[0];
  expect({ matcher, ...entry }).toEqual({ matcher: '*', type: 'command', timeout: 3600, onFailure: 'block' });
  expect(command).toContain(`--timeout 3600s`);
  expect(command).toContain(`--store '${folder}/a b.db'`);
  const run = (line) => verdictOf(feed(launch(['/bin/sh', '-c', `cd /; ${line}`]), event('git status')));
  expect(await run(command)).toMatchObject({ code: 0, permissionDecision: 'allow' });
  expect((await launch(['/bin/sh', '-c', `/gone/${command}`]).ended).code).toBe(2);

  await handraise('hook', 'uninstall');
  expect(readFileSync(file, 'utf8')).toBe('{}\n');
});

test("the user's scope is where Claude Code keeps it, and unreadable settings are refused untouched", async () => {
  const { folder, bin, launch } = await openDesk();
  const file = join(folder, 'settings.json');
  writeFileSync(file, '{ // mine\n}');

  const install = launch([...bin, 'hook', 'install', '--scope', 'user'], { CLAUDE_CONFIG_DIR: folder });

  expect(await install.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Cannot read ${file}`),
  });
  expect(readFileSync(file, 'utf8')).toBe('{ // mine\n}');
});

test("a matcher that would match none of a server's tools is refused", async () => {
  const { handraise } = await openDesk();
  expect(await handraise('hook', 'install', '--matcher', 'Bash|mcp__billing')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('mcp__billing__.*'),
  });
});

test('a prompt outlives a killed hook, and the model hears of the edit, and then of a denial', async () => {
  const { hr, start } = await openDesk();
  const killed = feed(start('hook'));
  const { id } = await eventWith(hr, { to: 'pending' });
  killed.signalJob('SIGKILL');
  await killed.ended;
  await hr.prompts.approve(id, { input: { command: 'make dry-run' }, session: 'claude:s1' });

  expect(await verdictOf(feed(start('hook')))).toMatchObject({
    code: 0,
    permissionDecision: 'allow',
    updatedInput: { command: 'make dry-run' },
    additionalContext: expect.stringContaining('make dry-run'),
  });

  const { seq } = await eventWith(hr, { to: 'succeeded' });
  const reused = feed(start('hook'));
  await hr.prompts.deny((await eventWith(hr, { to: 'pending' }, seq)).id, { reason: 'Release freeze.' });
  expect(await verdictOf(reused)).toMatchObject({
    code: 0,
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining('Release freeze.'),
  });
});

test("the prompt expires before the host's timeout, and a signal withdraws it and blocks", async () => {
  const { hr, home, start } = await openDesk();
  writeFileSync(join(home, 'config.yaml'), 'prompts: { expiresIn: 1d }');
  const hook = feed(start('hook'));
  const { id } = await eventWith(hr, { to: 'pending' });
  const { raisedAt, expiresAt } = await hr.prompts.get(id);
  expect(Date.parse(expiresAt) - Date.parse(raisedAt)).toBeGreaterThan(300_000);
  expect(Date.parse(expiresAt) - Date.parse(raisedAt)).toBeLessThan(590_000);

  hook.signalJob('SIGTERM');

  expect(await verdictOf(hook)).toMatchObject(blocked('SIGTERM'));
  expect(await hr.prompts.approve(id)).toMatchObject({ status: 'cancelled' });
});

test.for([
  ['half an event', event().slice(0, 50)],
  ['bytes that are not UTF-8', Buffer.from(event('caf\xe9'), 'latin1')],
])('%s on stdin blocks the call', async ([, stdin]) => {
  const { home, start } = await openDesk();
  allowAll(home);
  expect(await verdictOf(feed(start('hook'), stdin))).toMatchObject(blocked("The hook's input"));
});

test('a bad config or a broken store blocks the call', async () => {
  const { home, start } = await openDesk();
  const config = join(home, 'config.yaml');
  allowAll(home);
  expect(await verdictOf(feed(start('hook', '--store', config)))).toMatchObject(blocked('config.yaml'));
  writeFileSync(config, 'rulez: []');
  expect(await verdictOf(feed(start('hook')))).toMatchObject(blocked('rulez'));
});

test('a busy store, or a stdin that stays open, blocks the call at the deadline', async () => {
  const { home, start } = await openDesk();
  allowAll(home);
  const writer = new Database(join(home, 'handraise.db')).exec('BEGIN IMMEDIATE');
  onTestFinished(() => void writer.close());

  const hooks = [feed(start('hook', '--timeout', '1500ms')), start('hook', '--timeout', '1500ms')];

  for (const hook of hooks) expect(await verdictOf(hook)).toMatchObject(blocked('timeout'));
});

test.for(['Promise.reject(new Error("bug"))', 'process.exit(1)'])(
  'a crash (%s) blocks the call',
  async (fault) => {
    const { hr, bin, launch } = await openDesk();
    const crashOnCue = `data:text/javascript,process.on('SIGUSR2', () => { ${fault} })`;
    const hook = feed(launch([bin[0], '--import', crashOnCue, bin[1], 'hook']));
    await eventWith(hr, { to: 'pending' });
    hook.signalJob('SIGUSR2');
    expect((await hook.ended).code).toBe(2);
  },
);

test('an allow that cannot be written blocks the call', async () => {
  const { home, start } = await openDesk();
  allowAll(home);
  const hook = start('hook');
  hook.child.stdout.destroy();
  expect((await feed(hook).ended).code).toBe(2);
});
