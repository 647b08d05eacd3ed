import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBehindGate } from '../../src/adapters/os/gated-command.js';
import { ShellCall } from '../../src/cli/prompts/shell-call.js';
import { scratchFolder } from '../support/scratch.js';

const start = (argv, cwd) =>
  startBehindGate(argv, { cwd, env: process.env, stdio: ['ignore', 'ignore', 'ignore'] });

test('the command runs as the very process that waited at the gate', async () => {
  const folder = scratchFolder();
  const command = await start(['sh', '-c', 'echo $$ > pid; exit 4'], folder);

  command.open();

  expect(await command.exited).toEqual({ exitCode: 4 });
  expect(readFileSync(join(folder, 'pid'), 'utf8')).toBe(`${command.pid}\n`);
});

test('a command that cannot be recorded never runs', async () => {
  const cwd = scratchFolder();
  const call = new ShellCall({ env: process.env, stdout: 2 });
  const adopt = () => Promise.reject(new Error('The disk is full.'));

  await expect(call.run({ command: ['touch', 'ran'], cwd }, { env: {}, adopt })).rejects.toThrow(
    'The disk is full.',
  );

  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test('a signal at the gate keeps the command from running, and does not make it unknown', async () => {
  const cwd = scratchFolder();
  const call = new ShellCall({ env: process.env, stdout: 2 });
  const adopt = () => call.interrupt('SIGTERM');

  await expect(call.run({ command: ['touch', 'ran'], cwd }, { env: {}, adopt })).rejects.toMatchObject({
    code: 130,
  });

  expect(existsSync(join(cwd, 'ran'))).toBe(false);
  expect(call.signal.aborted).toBe(false);
});

test('what cannot start is refused by name, and a file that cannot be executed gives 126', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'plain'), '');

  await expect(start(['true'], join(folder, 'gone'))).rejects.toThrow('There is no folder');
  await expect(start(['-c', 'true'], folder)).rejects.toThrow('"-c" is an option, not a program.');
  await expect(start(['echo hi'], folder)).rejects.toThrow("To run a shell line, write: sh -c 'LINE'");
  await expect(start(['./plain'], folder)).rejects.toMatchObject({
    code: 126,
    message: expect.stringContaining('is not executable'),
  });
});
