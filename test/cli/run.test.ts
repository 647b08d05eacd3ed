import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { eventWith } from '../support/runtime.js';
import { openDesk } from './desk.js';

const sh = (script) => ['--', 'sh', '-c', script];

test('run in one terminal and approve in another make exactly one commit', async () => {
  const { folder, start, handraise } = await openDesk();
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder, encoding: 'utf8', env: { PATH: process.env.PATH } });
  git('init', '--quiet');
  git('config', 'user.name', 'Ann');
  git('config', 'user.email', 'ann@example.com');

  const run = start('run', '--', 'git', 'commit', '--allow-empty', '-m', 'hello');
  const id = await run.promptId();
  expect(git('log', '--all', '--format=%s')).toBe('');
  const approvals = await Promise.all([handraise('approve', id), handraise('approve', id)]);

  expect(approvals.map(({ code }) => code)).toEqual([0, 0]);
  expect((await run.ended).code).toBe(0);
  expect(git('log', '--all', '--format=%s')).toBe('hello\n');
});

test('the words reach the program as they are, our own flags included', async () => {
  const { hr, folder, approved } = await openDesk();
  const command = ['printf', '[%s]', '$(touch x)', '*', 'a b\n', '', '--json', ';'];

  const run = await approved(command);

  expect(await run.ended).toMatchObject({ code: 0, stdout: '[$(touch x)][*][a b\n][][--json][;]' });
  expect(await hr.prompts.get(run.id)).toMatchObject({
    tool: 'shell',
    input: { command, cwd: folder, host: hostname() },
  });
});

test('a denied command does not run', async () => {
  const { hr, folder, start } = await openDesk();
  const run = start('run', '--', 'touch', 'ran');

  await hr.prompts.deny(await run.promptId());

  expect((await run.ended).code).toBe(77);
  expect(existsSync(join(folder, 'ran'))).toBe(false);
});

test('an edit is what runs, and it cannot name another host', async () => {
  const { hr, start } = await openDesk();
  const run = start('run', '--', 'echo', 'asked');
  const id = await run.promptId();
  const input = { command: ['pwd'], cwd: '/', host: hostname() };

  expect((await hr.prompts.approve(id, { input: { ...input, host: 'elsewhere' } })).status).toBe('invalid');
  await hr.prompts.approve(id, { input });

  expect(await run.ended).toMatchObject({
    code: 0,
    stdout: '/\n',
    stderr: expect.stringContaining('Running in /: pwd'),
  });
});

test.each([
  ['exit 3', 3],
  ['kill -9 $$', 137],
])('"%s" gives %i, and so does its replay, which runs nothing', async (ending, code) => {
  const { folder, approved, handraise } = await openDesk();
  const args = ['--key', 'k', ...sh(`echo ran >> runs; ${ending}`)];

  expect((await (await approved(args)).ended).code).toBe(code);
  const replay = await handraise('run', '--json', ...args);

  expect(replay).toMatchObject({ code, stderr: expect.stringContaining('Nothing ran this time.') });
  expect(JSON.parse(replay.stdout)).toMatchObject({ status: 'failed', replayed: true, error: { code } });
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('ran\n');
});

test('a missing program fails with 127, by name', async () => {
  const { hr, approved } = await openDesk();
  const run = await approved(['--', 'no-such-program']);

  expect(await run.ended).toMatchObject({
    code: 127,
    stderr: expect.stringContaining('There is no program "no-such-program" in PATH.'),
  });
  expect((await hr.prompts.get(run.id)).state).toBe('failed');
});

test('the command has stdin, and with --json its stdout goes to stderr', async () => {
  const { approved } = await openDesk();
  const run = await approved(['--json', '--', 'tr', 'a-z', 'A-Z']);
  run.child.stdin.end('typed\n');

  const { stdout, stderr } = await run.ended;

  expect(JSON.parse(stdout)).toEqual({
    id: run.id,
    status: 'succeeded',
    value: { exitCode: 0 },
    replayed: false,
    by: 'ann',
  });
  expect(stderr).toContain('TYPED\n');
});

test('the command finds the store that was named by flag, and cannot approve in it', async () => {
  const { hr, session, home, bin, launch } = await openDesk();
  const other = await session.raise({ title: 'Something else?' });
  const flags = ['--home', 'elsewhere', '--store', join(home, 'handraise.db')];
  const run = launch([...bin, 'run', ...flags, '--', ...bin, 'approve', other.id]);

  await hr.prompts.approve(await run.promptId());

  expect(await run.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Cannot approve from inside a guarded command'),
  });
  expect((await hr.prompts.get(other.id)).state).toBe('pending');
});

describe('a signal', () => {
  /** It says each signal that it gets, and exits with the code that it is then sent on stdin. */
  const listener = [
    '--',
    process.execPath,
    '-e',
    `for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => console.log(signal));
     process.stdin.on('data', (code) => process.exit(Number(code)));
     console.log('ready');`,
  ];

  test('before the approval withdraws the prompt', async () => {
    const { hr, start } = await openDesk();
    const run = start('run', '--', 'true');
    const id = await run.promptId();

    run.signalJob('SIGINT');

    expect((await run.ended).code).toBe(130);
    expect((await hr.prompts.get(id)).state).toBe('cancelled');
  });

  test.each([
    { signal: 'SIGTERM', exit: '1', code: 125, state: 'unknown' },
    { signal: 'SIGINT', exit: '0', code: 0, state: 'succeeded' },
  ])(
    '$signal is passed on, and a command that then exits with $exit is $state',
    async ({ signal, exit, code, state }) => {
      const { hr, approved } = await openDesk();
      const run = await approved(listener);
      await run.says('stdout', 'ready');

      run.child.kill(signal);
      await run.says('stdout', signal);
      expect((await hr.prompts.get(run.id)).state).toBe('running');
      run.child.stdin.write(exit);

      expect((await run.ended).code).toBe(code);
      expect((await hr.prompts.get(run.id)).state).toBe(state);
    },
  );

  test('from Ctrl-C reaches the command once', async () => {
    const { approved, handraise } = await openDesk();
    const run = await approved(listener);
    await run.says('stdout', 'ready');

    run.signalJob('SIGINT');
    await run.says('stdout', 'SIGINT');
    run.child.kill('SIGTERM');
    await run.says('stdout', 'SIGTERM');
    run.child.stdin.write('130');

    const { stderr, ...ending } = await run.ended;
    expect(ending).toEqual({ code: 125, stdout: 'ready\nSIGINT\nSIGTERM\n' });
    expect(stderr, 'With no key, nothing could come back for another try').toMatch(/no --key[^]*--as done/);
    expect(stderr).not.toContain('--as retry');
    expect((await handraise('settle', run.id, '--as', 'retry')).stdout).toContain('but it has no key');
  });

  test('from Ctrl-C reaches the command once after another signal too', async () => {
    const { approved } = await openDesk();
    const run = await approved(listener);
    await run.says('stdout', 'ready');

    run.child.kill('SIGTERM');
    await run.says('stdout', 'SIGTERM');
    run.signalJob('SIGINT');
    await run.says('stdout', 'SIGINT');
    run.child.kill('SIGTERM');
    await run.says('stdout', 'SIGINT\nSIGTERM');
    run.child.stdin.write('130');

    expect(await run.ended).toMatchObject({ code: 125, stdout: 'ready\nSIGTERM\nSIGINT\nSIGTERM\n' });
  });
});

test('after kill -9 the call runs while its command lives, is then unknown, and runs again only if allowed', async () => {
  const { hr, folder, approved, start, handraise } = await openDesk();
  const args = [
    '--key',
    'k',
    ...sh('echo ran >> runs; [ -e again ] || { touch again; echo ready; exec sleep 600; }'),
  ];
  const run = await approved(args);
  await run.says('stdout', 'ready');

  run.child.kill('SIGKILL');
  await once(run.child, 'exit');
  const rerun = start('run', ...args);
  await rerun.says('stderr', `still running as ${run.id}`);
  expect(await handraise('settle', run.id, '--as', 'retry')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot be settled yet'),
  });

  run.signalJob('SIGKILL');
  await eventWith(hr, { id: run.id, to: 'unknown' });
  expect(await rerun.ended).toMatchObject({
    code: 125,
    stderr: expect.stringContaining(`settle ${run.id} --as retry`),
  });
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('ran\n');

  expect((await handraise('settle', run.id, '--as', 'retry')).code).toBe(0);
  expect((await handraise('run', ...args)).code).toBe(0);
  expect(readFileSync(join(folder, 'runs'), 'utf8')).toBe('ran\nran\n');
});
