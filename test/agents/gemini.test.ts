import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from './agents.js';
import { openDesk } from './desk.js';

test('its dialog is its own, the session says so, and a reply carries it on while the human is away', async () => {
  const { hr, shell, has, ...desk } = await openDesk('gemini', { rules: [{ allow: '*' }] });
  await desk.handraise('away');
  const terminal = desk.interactive([
    shell('handraise ask "May I?"'),
    shell('touch asked'),
    'The cart is done.',
    'The tax is done.',
  ]);

  await hr.prompts.approve((await desk.prompt('May I?')).id);
  await desk.sessionBecomes('waiting');
  expect((await desk.handraise('sessions')).stdout).toContain('waiting at its terminal');
  expect(await hr.inbox()).toEqual([]);
  expect(has('asked')).toBe(false);
  await terminal.answer(/Allow once/, 'Enter');

  await hr.prompts.reply((await desk.prompt('The cart is done.')).id, 'Now the tax');
  await desk.prompt('The tax is done.');
  expect(desk.model.heard).toContain('Now the tax');
  expect(has('asked')).toBe(true);
  await desk.handraise('away', 'off');
  await desk.sessionBecomes('idle');
  expect(await desk.handraise('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok.*gemini/),
  });
});

test('it runs no hook in a folder that it does not trust, and doctor says so', async () => {
  const desk = await openDesk('gemini', { rules: [{ deny: 'any_shell' }] });
  desk.edit('.gemini/settings.json', (text) =>
    text.replace(/(?<="folderTrust": \{\s*"enabled": )false/, 'true'),
  );
  write(join(desk.home, '.gemini/trustedFolders.json'), { [desk.project]: 'DO_NOT_TRUST' });

  await desk.interactive([desk.shell('touch asked')]).shows('Allow once');
  expect(await desk.handraise('doctor')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('does not trust'),
  });
});
