import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addHook } from '../../src/cli/commands/hook.js';
import { addCommonOptions } from '../../src/cli/invocation.js';
import { eventWith, history } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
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
});

/** Runs `hook install` or `hook uninstall` in this process, on the user's settings in a scratch folder. */
function userSettings() {
  const folder = scratchFolder();
  vi.stubEnv('CLAUDE_CONFIG_DIR', folder);
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  function hook(...args) {
    const program = new Command().enablePositionalOptions().exitOverride();
    addHook(program);
    addCommonOptions(program);
    return program.parseAsync(['hook', ...args, '--scope', 'user', '--home', folder], { from: 'user' });
  }
  return { file: join(folder, 'settings.json'), hook, said: () => stderr.mock.calls.join('') };
}

test('unreadable settings are refused untouched', async () => {
  const { file, hook } = userSettings();
  writeFileSync(file, '{ // mine\n}');
  await expect(hook('install')).rejects.toThrow(`Cannot read ${file}`);
  expect(readFileSync(file, 'utf8')).toBe('{ // mine\n}');
});

test.for([
  ['--matcher', 'Bash|mcp__billing', 'mcp__billing__.*'],
  ['--matcher', 'Bash(git push:*)', "only a tool's name"],
  ['--timeout', '2s', 'at least 30s'],
  ['--store', ':memory:', 'Nobody could answer'],
  ['--store', 'postgres://ann:a/b@db/shop', 'postgres:// URL'],
])('%s %s would guard nothing or block everything, and is refused', async ([flag, value, advice]) => {
  const { file, hook } = userSettings();
  await expect(hook('install', flag, value)).rejects.toThrow(advice);
  expect(existsSync(file)).toBe(false);
});

test("the settings never get a store's password, and uninstalling empties them again", async () => {
  const { file, hook, said } = userSettings();
  await hook('install', '--store', 'postgres://ann:secret@db/shop?sslpassword=secret');
  expect(readFileSync(file, 'utf8')).toContain('postgres://ann@db/shop');
  expect(readFileSync(file, 'utf8') + said()).not.toContain('secret');
  expect(said()).toContain('PGPASSWORD');

  await hook('uninstall');
  expect(readFileSync(file, 'utf8')).toBe('{}\n');
});

test("the model hears a denial's reason; the same call then asks again, outlives a kill, and brings an edit", async () => {
  const { hr, start } = await openDesk();
  const denied = feed(start('hook'));
  const first = await eventWith(hr, { to: 'pending' });
  await hr.prompts.deny(first.id, { reason: 'Release freeze.' });
  expect(await verdictOf(denied)).toMatchObject({
    code: 0,
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining('Release freeze.'),
  });

  const after = await hr.lastSeq();
  const killed = feed(start('hook'));
  const second = await Promise.race([eventWith(hr, { to: 'pending' }, after), killed.ended]);
  expect(second).toMatchObject({ event: 'raise' });
  killed.signalJob('SIGKILL');
  await killed.ended;
  await hr.prompts.approve(second.id, { input: { command: 'make dry-run' }, session: 'claude:s1' });

  expect(await verdictOf(feed(start('hook')))).toMatchObject({
    code: 0,
    permissionDecision: 'allow',
    updatedInput: { command: 'make dry-run' },
    additionalContext: expect.stringContaining('make dry-run'),
  });
});

test('a signal to the shell alone withdraws the prompt too', async () => {
  const { hr, bin, launch } = await openDesk();
  const shell = feed(launch(['/bin/sh', '-c', '"$@" || exit 2', 'sh', ...bin, 'hook']));
  const { id } = await eventWith(hr, { to: 'pending' });
  shell.child.kill('SIGTERM');
  expect(await verdictOf(shell)).toMatchObject({ permissionDecision: 'deny' });
  expect(await hr.prompts.approve(id)).toMatchObject({ status: 'cancelled' });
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

test('input that cannot be read blocks the call, though a rule allows everything', async () => {
  const { home, start } = await openDesk();
  allowAll(home);
  const stdin = Buffer.from(event('caf\xe9'), 'latin1');
  expect(await verdictOf(feed(start('hook'), stdin))).toMatchObject(blocked("The hook's input"));
});

test('a runtime that cannot be opened blocks the call, and says why', async () => {
  const { home, start } = await openDesk();
  writeFileSync(join(home, 'config.yaml'), "rules: [{ allow: '*' }]\nrulez: []");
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

test('an allow by a rule is one step in the journal, and blocks the call if it cannot be written', async () => {
  const { hr, home, start } = await openDesk();
  allowAll(home);
  const hook = start('hook');
  hook.child.stdout.destroy();
  expect((await feed(hook).ended).code).toBe(2);
  expect(await history(hr)).toMatchObject([{ event: 'raise', by: 'rule', to: 'approved' }]);
});
