import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { programPath } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { firstLine, lives, reaches, sh } from './support.js';

const onLinux = process.platform === 'linux';

describe('a command', () => {
  it('gets its stdin, folder and environment, and its words unparsed', async () => {
    const { hr, home } = await openRuntime();
    const job = await hr.jobs().start({
      command: sh('cat; echo "$1 $COLOUR"; ls -d logs; echo oops >&2; exit 3', '$(x) y'),
      cwd: home,
      env: { COLOUR: 'red' },
      stdin: 'hello\n',
    });
    expect(await job.result()).toMatchObject({ status: 'failed', cause: 'exited', exitCode: 3 });
    expect(readFileSync(job.logs.stdout, 'utf8')).toBe('hello\n$(x) y red\nlogs\n');
    expect(readFileSync(job.logs.stderr, 'utf8')).toBe('oops\n');
  });

  it.each([
    [['no-such-program'], { cause: 'cannotStart', reason: 'There is no program "no-such-program" in PATH.' }],
    [sh('kill -KILL $$'), { exitCode: 137, reason: 'It exited with code 137, as after SIGKILL.' }],
    [sh('kill -KILL 0'), { cause: 'crashed' }],
  ])('fails with its cause: %j', async (command, expected) => {
    const job = await (await openRuntime()).hr.jobs().start({ command });
    expect(await job.result()).toMatchObject({ status: 'failed', ...expected });
  });

  it('names a cwd that is not a folder', async () => {
    const job = await (await openRuntime()).hr.jobs().start({ command: ['true'], cwd: process.execPath });
    expect((await job.result()).reason).toContain(`There is no folder "${process.execPath}"`);
  });

  it('does not run if its log cannot be opened', async () => {
    const { hr, home } = await openRuntime();
    writeFileSync(join(home, 'logs'), '');
    const job = await hr.jobs().start({ command: ['touch', join(home, 'ran')] });
    expect(await job.result()).toMatchObject({
      cause: 'cannotStart',
      reason: expect.stringMatching(/^Its logs cannot be opened in .*logs.*, so nothing ran/),
    });
    expect(existsSync(join(home, 'ran'))).toBe(false);
  });

  it('does not run if the store refuses to record it', async () => {
    const { hr, home, world } = await openFaultyRuntime({ env: process.env });
    world.beforeCommit = (changes) => journals(changes, 'start') && diskFull();
    const job = await hr.jobs().start({ command: ['touch', join(home, 'ran')] });
    expect(await job.result()).toMatchObject({ cause: 'cannotStart', reason: 'The disk is full.' });
    expect(existsSync(join(home, 'ran'))).toBe(false);
  });

  it('is asked to stop before it is killed', async () => {
    const { hr } = await openRuntime();
    const line =
      'process.on("SIGTERM", () => { console.log("bye"); process.exit() }); console.log("up"); setInterval(() => {}, 1e6)';
    const job = await hr.jobs().start({ command: [process.execPath, '-e', line] });
    await firstLine(job);
    expect(await job.cancel()).toEqual({ status: 'settled' });
    expect(await job.result()).toMatchObject({ status: 'cancelled' });
    expect(readFileSync(job.logs.stdout, 'utf8')).toBe('up\nbye\n');
  });

  it('hears SIGTERM even in the instant that it starts', async () => {
    const { hr } = await openRuntime();
    for (let round = 0; round < 20; round++) {
      const job = await hr.jobs().start({ command: ['sleep', '600'] });
      await reaches(hr, job, { to: 'running' });
      expect(await job.cancel()).toEqual({ status: 'settled' });
    }
  });

  it('stays closing while it ignores SIGTERM, and is killed after the grace', async () => {
    const { hr, clock, another } = await openRuntime();
    const job = await hr.jobs().start({ id: 'deaf', command: sh('trap "" TERM; sleep 600 & echo $!; wait') });
    const grandchild = await firstLine(job);
    const cancelled = (await (await another()).hr.jobs().get('deaf')).cancel();
    await reaches(hr, job, { to: 'closing' });
    await clock.advance(4999);
    expect([await job.state(), await lives(grandchild)]).toEqual(['closing', true]);
    await clock.advance(1);
    expect(await cancelled).toEqual({ status: 'settled' });
    expect(await lives(grandchild)).toBe(false);
  });

  it.for([
    ['in its group, with no environment', 'env -i sleep 600 & echo $!'],
    ['in a session of its own', "echo $(setsid sh -c 'echo $$; exec sleep 600 >&2' &)"],
  ])('takes with it what it left %s', async ([, line], { skip }) => {
    skip(!onLinux && line.includes('setsid'));
    const job = await (await openRuntime({ clock: systemClock })).hr.jobs().start({ command: sh(line) });
    expect(await job.result()).toMatchObject({ status: 'succeeded' });
    expect(await lives(await firstLine(job))).toBe(false);
  });

  it('is killed by close(), even if it ignores SIGTERM', async () => {
    const { hr, another } = await openRuntime({ clock: systemClock, config: { jobs: { grace: '50ms' } } });
    const job = await hr.jobs().start({ id: 'deaf', command: sh('trap "" TERM; echo $$; exec sleep 600') });
    const pid = await firstLine(job);
    await hr.close();
    expect(await lives(pid)).toBe(false);
    expect(await (await (await another()).hr.jobs().get('deaf')).result()).toMatchObject({
      cause: 'interrupted',
    });
  });

  it('shows its CPU and memory while it runs', async () => {
    const job = await (await openRuntime()).hr.jobs().start({ command: sh('echo up; exec sleep 600') });
    await firstLine(job);
    const usage = await job.usage();
    expect(usage.processes).toBe(2);
    expect(usage.memoryBytes).toBeGreaterThan(0);
    await job.cancel();
    expect(await job.usage()).toBeUndefined();
  });

  it('commits its human waits to its job, and cannot answer its own prompt', async () => {
    const { hr } = await openRuntime({ clock: systemClock });
    const job = await hr
      .jobs()
      .start({ command: [process.execPath, programPath('job-asker'), '{}'], output: {} });
    await reaches(hr, job, { progress: 'asking' });
    await reaches(hr, job, { event: 'waitOpened' });
    await hr.prompts.approve((await hr.inbox())[0].id);
    expect((await job.result()).value).toEqual({ refusal: 'forbidden', status: 'approved' });
    await reaches(hr, job, { event: 'waitClosed' });
  });
});
