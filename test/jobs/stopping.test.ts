import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { withBoard } from '../board/support.js';
import { diskFull, openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { firstLine, heldHandler, lives, reaches, sh } from './support.js';

const HOUR = 3_600_000;
const SLEEPS = sh('echo $$; exec sleep 600');
const DEAF = sh('trap "echo heard" TERM; echo $$; while :; do sleep 600 & wait; done');

const soon = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
const ends = (pid) => soon(async () => expect(await lives(pid)).toBe(false));
const hearsSigterm = ({ logs }) => soon(() => expect(readFileSync(logs.stdout, 'utf8')).toContain('heard'));

/** From `fail(how)` until `mend()`, no commit succeeds. */
async function openFailing() {
  const home = scratchFolder();
  const real = await openSqliteStore(join(home, 'handraise.db'));
  let silence;
  const store = { ...real, begin: async () => (await silence?.promise, real.begin()) };
  const runtime = await openFaultyRuntime({ home, store, env: process.env });
  return {
    ...withBoard(runtime),
    fail: (how) => (how === 'full' ? (runtime.world.beforeCommit = diskFull) : (silence = deferred())),
    async mend() {
      runtime.world.beforeCommit = () => {};
      silence?.resolve();
      await runtime.clock.advance('5s');
    },
  };
}

async function workerOf({ board, add, dispatch }, command) {
  await add('a');
  const dispatcher = dispatch({ command });
  const job = await soon(async () => ({ logs: board.jobLogs((await board.get('a')).attempt.job) }));
  return { ...dispatcher, ...job, pid: await firstLine(job) };
}

describe.for(['full', 'silent'])('with a store that is %s', (how) => {
  it('cancel sends SIGTERM, and SIGKILL after the grace', async () => {
    const { hr, clock, fail, mend } = await openFailing();
    const pool = hr.jobs();
    const job = await pool.start({ command: DEAF });
    const pid = await firstLine(job);
    fail(how);
    const cancelled = pool.cancelAll().catch((error) => error);
    await hearsSigterm(job);
    await clock.advance('5s');
    await ends(pid);
    expect(await cancelled).toMatchObject({ code: how === 'full' ? 'store_full' : 'store_busy' });
    await mend();
    expect(await job.result()).toMatchObject({ status: 'cancelled', cause: 'cancelled' });
  });

  it('a time limit ends a job', async () => {
    const { hr, clock, fail, mend } = await openFailing();
    const job = await hr.jobs().start({ command: SLEEPS, timeLimit: '10s' });
    const pid = await firstLine(job);
    fail(how);
    await clock.advance('10s');
    await ends(pid);
    await mend();
    expect(await job.result()).toMatchObject({ cause: 'timedOut' });
  });

  it('a dispatcher stops, and its task goes back with no failure once the store can hear', async () => {
    const runtime = await openFailing();
    const { stop, pid } = await workerOf(runtime, SLEEPS);
    runtime.fail(how);
    expect(await stop()).toMatchObject({ status: 'stopped' });
    expect(await lives(pid)).toBe(false);
    await runtime.mend();
    await soon(async () =>
      expect((await runtime.board.get('a')).attempts).toMatchObject([{ outcome: 'interrupted' }]),
    );
  });
});

describe('on a full disk', () => {
  it('a successor learns that a command was stopped by close(), and did not fail', async () => {
    const { hr, home, world, fail } = await openFailing();
    await firstLine(await hr.jobs().start({ id: 'it', command: SLEEPS }));
    fail('full');
    await hr.close();
    const later = await openFaultyRuntime({ home });
    later.world.probe = ({ pid }) => (pid === world.pid ? 'gone' : 'alive');
    expect(await (await later.hr.jobs().get('it')).result()).toMatchObject({ cause: 'interrupted' });
  });

  it('cancelling a task from another process ends its worker, and says that the store has not heard', async () => {
    const runtime = await openFailing();
    const { pid } = await workerOf(runtime, SLEEPS);
    const other = await openFaultyRuntime({ home: runtime.home });
    other.world.beforeCommit = diskFull;
    await expect(other.hr.board().cancel('a')).rejects.toMatchObject({ code: 'store_full' });
    expect(await lives(pid)).toBe(false);
  });

  it('what a command leaves behind is killed after the grace', async () => {
    const { hr, clock, home, fail } = await openFailing();
    const go = join(home, 'logs', 'go');
    const line = 'trap "" TERM; sleep 600 & echo $!; until [ -e "$1" ]; do sleep 0.02; done';
    const job = await hr.jobs().start({ command: sh(line, go) });
    const pid = await firstLine(job);
    fail('full');
    writeFileSync(go, '');
    await soon(async () => {
      await clock.advance('5s');
      expect(await lives(pid)).toBe(false);
    });
  });
});

describe('when the wall clock steps back an hour', () => {
  it('SIGKILL still comes after the grace', async () => {
    const { hr, clock } = await openRuntime();
    const job = await hr.jobs().start({ command: DEAF });
    await firstLine(job);
    const cancelled = job.cancel();
    await hearsSigterm(job);
    await reaches(hr, job, { to: 'closing' });
    clock.step(-HOUR);
    await clock.advance('5s');
    expect(await cancelled).toEqual({ status: 'settled' });
  });

  it('cancel still returns for a function that ignores its signal', async () => {
    const { hr, clock } = await openRuntime();
    const held = heldHandler();
    const job = await hr.jobs().start({ handler: held.handler });
    await held.started;
    const cancelled = job.cancel();
    await reaches(hr, job, { to: 'closing' });
    clock.step(-HOUR);
    await clock.advance('5s');
    expect(await cancelled).toEqual({ status: 'closing' });
    held.finish();
  });

  it("a cancelled task's worker is still ended after its wind-down", async () => {
    const runtime = withBoard(await openRuntime());
    const { pid } = await workerOf(runtime, SLEEPS);
    await runtime.board.cancel('a');
    await runtime.clock.advance(0);
    runtime.clock.step(-HOUR);
    await runtime.clock.advance('30s');
    await ends(pid);
    expect((await runtime.board.get('a')).state).toBe('cancelled');
  });
});
