import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDesk } from './desk.js';

test('its terminal and the inbox ask side by side, about only what it would ask', async () => {
  const rules = ['mkdir', 'git stash'].map((command) => ({ allow: 'any_shell', command }));
  const { hr, shell, has, ...desk } = await openDesk('opencode', { rules });
  desk.edit('.config/opencode/opencode.json', (text) => text.replace('"echo *"', '"git stash *": "ask", $&'));
  await desk.handraise('away');
  const options = ['PostgreSQL', 'SQLite'].map((label) => ({ label, description: `All about ${label}` }));
  const terminal = desk.interactive([
    shell('echo unasked'),
    shell('mkdir ruled'),
    shell('git stash list'),
    { tool: 'write', input: { filePath: join(desk.project, 'one'), content: 'hello' } },
    shell('touch two'),
    { tool: 'question', input: { questions: [{ question: 'Which database?', header: 'Store', options }] } },
    'The cart is done.',
    shell('touch never'),
  ]);

  const first = await desk.prompt('git stash list');
  await terminal.shows('Permission required');
  await hr.prompts.deny(first.id, { reason: 'Not on a Friday' });
  await hr.prompts.approve((await desk.prompt('hello')).id);
  await desk.prompt('touch two');
  await terminal.answer(/Permission required[^]*touch two/, 'Enter');
  await hr.prompts.reply((await desk.prompt('Which database?')).id, 'SQLite');
  await hr.prompts.reply((await desk.prompt('The cart is done.')).id, 'Now the tax');
  await desk.prompt('touch never');
  process.kill(terminal.pid, 'SIGKILL');

  await desk.inboxEmpties();
  await desk.sessionBecomes('gone');
  expect(['ruled', 'one', 'two', 'never'].filter(has)).toEqual(['ruled', 'one', 'two']);
  for (const words of [/Not on a Friday/, /Which database\?\W+SQLite/, /Now the tax/])
    expect(desk.model.heard).toMatch(words);
  const states = (await hr.prompts.list()).map(({ state }) => state);
  expect(states).toEqual([
    'succeeded',
    'denied',
    'succeeded',
    'cancelled',
    'answered',
    'answered',
    'cancelled',
  ]);
  expect(await desk.handraise('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok.*opencode/),
  });
});
