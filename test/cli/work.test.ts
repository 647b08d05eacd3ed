import { expect, test } from 'vitest';
import { shellLine } from '../../src/text/shell-line.js';
import { eventWith } from '../support/runtime.js';
import { hasScript, openDesk } from './desk.js';

async function openWorkshop() {
  const desk = await openDesk();
  const board = desk.hr.board();
  await board.add({ title: 'First', key: 'one' });
  /** In the script, "$@" is handraise. */
  const worker = (script) => ['--', 'sh', '-c', script, 'sh', ...desk.bin];
  return { ...desk, board, worker };
}

test('a drain prints a line for each change, and exits with 0', async () => {
  const { handraise, board, worker } = await openWorkshop();
  await board.add({ title: 'Second', key: 'two', after: 'one' });

  const { code, stdout } = await handraise(
    'work',
    '--drain',
    '--on-exit',
    'complete',
    ...worker('echo Fine'),
  );

  expect(code).toBe(0);
  expect(stdout.replaceAll(/^\S+Z +/gm, '').split('\n')).toEqual([
    'running   one (First)  by sh',
    expect.stringMatching(/^done +one \(First\)/),
    'ready     two (Second)',
    'running   two (Second)  by sh',
    expect.stringMatching(/^done +two \(Second\)/),
    'Drained: 2 done.',
    '',
  ]);
});

test('a drain that leaves a blocked task says so, and exits with 1', async () => {
  const { handraise, worker } = await openWorkshop();

  const { code, stdout } = await handraise('work', '--drain', ...worker('"$@" task block --reason "No key"'));

  expect(code).toBe(1);
  expect(stdout).toContain('Waits on a human (1)\n  one  First  blocked  No key\n\nDrained: 1 blocked.');
});

test('show says where the work is', async () => {
  const { handraise, board, worker, home } = await openWorkshop();
  const { id } = await board.add({ title: 'Second', workspace: 'scratch' });

  await handraise('work', '--drain', ...worker('true'));

  expect((await handraise('task', 'show', id)).stdout).toContain(`Its work\n  ${home}/workspaces/${id}\n`);
});

test('a missing worker program is named, and no task is touched', async () => {
  const { handraise, board } = await openWorkshop();

  const { code, stderr } = await handraise('work', '--', 'no-such-agent');

  expect([code, stderr]).toEqual([1, expect.stringContaining('"no-such-agent"')]);
  expect(await board.get('one')).toMatchObject({ state: 'ready', attempts: [] });
});

test('Ctrl-C ends the workers and returns their tasks, and logs follow until then', async () => {
  const { start, board, worker } = await openWorkshop();
  const work = start('work', ...worker('echo Begun; exec sleep 60'));
  await work.says('stdout', 'running');
  const logs = start('task', 'logs', 'one', '--follow');
  await logs.says('stdout', 'Begun');

  work.signalJob('SIGINT');

  expect((await work.ended).code).toBe(130);
  expect(await logs.ended).toEqual({ code: 0, stdout: 'Begun\n', stderr: '' });
  expect(await board.get('one')).toMatchObject({ state: 'ready', attempts: [{ outcome: 'interrupted' }] });
});

test.runIf(hasScript)("a terminal shows live progress, and a worker's output as text", async () => {
  const { launch, bin, hr, worker } = await openWorkshop();
  const inTerminal = (...args) =>
    launch(['script', '--quiet', '--command', `exec ${shellLine([...bin, ...args])}`, '/dev/null'], {
      NO_COLOR: '1',
    });
  const inReview = eventWith(hr, { kind: 'task', to: 'review' });

  const work = inTerminal('work', ...worker(String.raw`printf 'a\033[2Jb\n'`));
  await inReview;
  await work.says('stdout', /Waits on a human \(1\)\s+one +First +review/);
  work.child.stdin.write('\x03');

  expect((await work.ended).stdout).toContain('Stopped: 1 review.');
  expect((await inTerminal('task', 'logs', 'one').ended).stdout).toBe('a\\x1b[2Jb\r\n');
});
