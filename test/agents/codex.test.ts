import { appendFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from './agents.js';
import { openDesk } from './desk.js';

const DIALOG = /Would you like to/;

const { asks: escalated, writes: patch } = AGENTS.codex;

async function trustHooks(terminal) {
  await terminal.answer(/› 1\. Review hooks/, 'Down');
  await terminal.answer(/› 2\. Trust all/, 'Enter');
}

test('with no terminal, it takes an approval and a denial, and a rule only if that names the way out of the sandbox', async () => {
  const rules = [
    { allow: 'any_shell', command: 'touch' },
    { allow: 'any_shell', command: 'mkdir', input: { sandbox_permissions: 'require_escalated' } },
  ];
  const { hr, has, ...desk } = await openDesk('codex', { rules });
  const run = desk.headless([
    escalated('mkdir ruled'),
    escalated('touch one'),
    patch('../two'),
    escalated('handraise ask "May I?"'),
  ]);

  await hr.prompts.approve((await desk.prompt('touch one')).id);
  const { id } = await desk.prompt('../two');
  expect((await desk.handraise('prompts', id)).stdout).toContain('+ hello');
  await hr.prompts.deny(id, { reason: 'Not on a Friday' });
  const own = await desk.prompt('May I?');
  expect(own.title).toBe('May I?');
  await hr.prompts.approve(own.id);

  await run;
  expect(['ruled', 'one', '../two'].filter(has)).toEqual(['ruled', 'one']);
  expect(desk.model.heard).toContain('Not on a Friday');
});

test('its terminal and the inbox ask side by side, and the first answer closes the other', async () => {
  const { hr, has, ...desk } = await openDesk('codex');
  const server = `[mcp_servers.files]\ncommand = "${process.execPath}"\nargs = ["${resolve('test/agents/mcp-server.js')}"]\nrequired = true\nstartup_timeout_sec = 120\n`;
  appendFileSync(join(desk.home, '.codex/config.toml'), `\n${server}`);
  expect((await desk.handraise('doctor')).stdout).toMatch(/problem +codex: Codex skips hooks/);
  await desk.handraise('away');
  const terminal = desk.interactive([
    escalated('touch ../one'),
    escalated('touch ../two'),
    escalated('touch ../three'),
    patch('../four'),
    { tool: 'make', namespace: 'mcp__files', input: { path: join(desk.root, 'five') } },
    'Five are done.',
    'So is the rest.',
  ]);
  await trustHooks(terminal);

  const first = await desk.prompt('../one');
  await terminal.shows(DIALOG);
  expect(await desk.handraise('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok.*codex/),
  });
  await hr.prompts.approve(first.id);
  await hr.prompts.deny((await desk.prompt('../two')).id, { reason: 'Not on a Friday' });
  const third = await desk.prompt('../three');
  await terminal.answer(/\$ touch \.\.\/three/, 'y');
  await expect.poll(() => hr.prompts.get(third.id)).toMatchObject({ state: 'cancelled' });
  await hr.prompts.approve((await desk.prompt('../four')).id);
  const tool = await desk.prompt('mcp__files__make');
  await terminal.shows(/Allow the files MCP server/);
  await hr.prompts.approve(tool.id);

  await hr.prompts.reply((await desk.prompt('Five are done.')).id, 'Now the rest');
  await hr.prompts.deny((await desk.prompt('So is the rest.')).id);
  await desk.sessionBecomes('idle');
  expect(['one', 'two', 'three', 'four', 'five'].filter((name) => has(`../${name}`))).toEqual([
    'one',
    'three',
    'four',
    'five',
  ]);
  for (const words of ['Not on a Friday', 'Now the rest']) expect(desk.model.heard).toContain(words);
});

test('without its server, a request that no inbox is open for goes to its terminal', async () => {
  const desk = await openDesk('codex');
  const terminal = desk.interactive([escalated('touch ../one'), 'It has run.'], '--no-daemon');
  await trustHooks(terminal);

  await desk.prompt('Answer at its own terminal');
  await terminal.answer(DIALOG, 'y');
  await desk.inboxEmpties();
  await terminal.shows('It has run.');
  expect(desk.has('../one')).toBe(true);
});

test('its question is answered from the inbox', async () => {
  const { hr, ...desk } = await openDesk('codex');
  desk.edit('.codex/config.toml', (text) =>
    text.replace('[features]', '$&\ndefault_mode_request_user_input = true'),
  );
  const options = ['PostgreSQL', 'SQLite'].map((label) => ({ label, description: `All about ${label}` }));
  const questions = [{ id: 'store', header: 'Store', question: 'Which database?', options }];
  const terminal = desk.interactive([{ tool: 'request_user_input', input: { questions } }]);
  await trustHooks(terminal);

  await hr.prompts.reply((await desk.prompt('Which database?')).id, 'SQLite');
  await terminal.shows('All done.');
  expect(desk.model.heard).toMatch(/answers\W+store\W+answers\W+SQLite/);
});
