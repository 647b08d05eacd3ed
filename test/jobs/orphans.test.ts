import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../src/adapters/os/system-clock.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { startProgram } from '../support/programs.js';
import { openRuntime } from '../support/runtime.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { AWAIT_FILE, firstLine, lives, reaches, sh, untilAborted } from './support.js';

const gone = (pid) => vi.waitUntil(async () => !(await lives(pid)), { timeout: 10_000, interval: 10 });

/** A command whose pool has been killed. It waits for `release()`, and then runs `rest`. */
async function orphan(rest, spec = {}) {
  const runtime = await openRuntime({ clock: systemClock });
  const { hr, home } = runtime;
  const flag = join(home, 'go');
  const command = sh(`echo $PPID >"$1.leader"; echo; ${AWAIT_FILE}; ${rest}`, flag);
  const program = startProgram('job-pool', [
    JSON.stringify({ home, jobs: [{ id: 'build', command, ...spec }] }),
  ]);
  await program.next();
  const pool = hr.jobs();
  const job = await pool.get('build');
  await firstLine(job);
  await program.kill();
  onTestFinished(() => pool.recover().then(() => pool.cancelAll()));
  const leader = readFileSync(`${flag}.leader`, 'utf8');
  return { ...runtime, pool, job, leader, release: () => writeFileSync(flag, '') };
}

describe('a command whose pool is killed', () => {
  it('keeps its id, goes to one successor, and is left to finish', async () => {
    const { hr, pool, job, release, another } = await orphan('echo \'{"n":1}\'', {
      output: { required: ['n'] },
    });
    await expect(pool.start({ id: 'build', handler() {} })).rejects.toMatchObject({ code: 'busy' });
    await reaches(hr, job, { event: 'ownerProbed' });
    const rival = (await another()).hr.jobs();
    const recovered = await Promise.all([pool.recover(), rival.recover()]);
    expect(recovered.flat().map(({ id }) => id)).toEqual(['build']);
    release();
    expect(await job.result()).toMatchObject({ status: 'succeeded', value: { n: 1 } });
  });

  it('leaves its exit status for the next start with its id', async () => {
    const { pool, job, leader, release } = await orphan('exit 7');
    release();
    await gone(leader);
    await pool.start({ id: 'build', handler() {} });
    expect(await job.result()).toMatchObject({ status: 'failed', exitCode: 7 });
  });

  it('has crashed if it left no exit status', async () => {
    const { pool, job, leader, release } = await orphan('kill -KILL 0');
    release();
    await gone(leader);
    await pool.recover();
    expect(await job.result()).toMatchObject({ status: 'failed', cause: 'crashed' });
  });

  it('can be cancelled by its successor', async () => {
    const { pool, job, leader } = await orphan('true');
    await pool.recover();
    expect(await pool.cancelAll()).toEqual({ closing: [] });
    expect(await job.result()).toMatchObject({ status: 'cancelled' });
    expect(await lives(leader)).toBe(false);
  });

  it('is stopped by a cancel, with no recover() first', async () => {
    const { job, leader } = await orphan('true');
    expect(await job.cancel()).toEqual({ status: 'settled' });
    expect(await lives(leader)).toBe(false);
  });

  it('settles for a caller that only waits for it', async () => {
    const { hr, job, release } = await orphan('exit 7');
    const result = job.result();
    await reaches(hr, job, { event: 'ownerProbed' });
    release();
    expect(await result).toMatchObject({ status: 'failed', exitCode: 7 });
  });

  it('is asked to stop before it is killed, however late it is taken over', async () => {
    const { home, job, release, another } = await orphan(
      'trap "echo bye; exit" TERM; touch "$1.armed"; while :; do sleep 0.02; done',
    );
    release();
    await vi.waitUntil(() => existsSync(join(home, 'go.armed')), { timeout: 10_000, interval: 10 });
    const blind = await openFaultyRuntime({ home });
    blind.world.probe = () => 'alive';
    void (await blind.hr.jobs().get('build')).cancel().catch(() => {});
    await reaches(blind.hr, job, { to: 'closing' });
    await blind.hr.close();

    const { hr } = await another({ clock: virtualClock(blind.clock.now() + 3_600_000) });
    await hr.jobs().recover();
    expect(await job.result()).toMatchObject({ status: 'cancelled' });
    expect(readFileSync(job.logs.stdout, 'utf8')).toContain('bye');
  });

  it('keeps the result that it had reached, though it is found after its time limit', async () => {
    const { job, leader, release, another } = await orphan('echo 1', {
      timeLimit: '1h',
      output: { $schema: 'https://json-schema.org/draft/2019-09/schema' },
    });
    release();
    await gone(leader);
    // Its output takes a validator that has yet to be loaded, which lets the time limit come first.
    const { hr } = await another({ clock: virtualClock(Date.now() + 2 * 3_600_000) });
    await hr.jobs().recover();
    expect(await job.result()).toMatchObject({ status: 'succeeded' });
  });

  it('stays under its time limit', async () => {
    const { job, leader, another } = await orphan('true', { timeLimit: '1h' });
    const { hr } = await another({ clock: virtualClock(Date.now() + 2 * 3_600_000) });
    await hr.jobs().recover();
    expect(await job.result()).toMatchObject({ cause: 'timedOut' });
    expect(await lives(leader)).toBe(false);
  });
});

describe('an id', () => {
  it('is freed at once when the process dies that ran or queued its function', async () => {
    const { hr, home } = await openRuntime({ clock: systemClock });
    const program = startProgram('job-pool', [JSON.stringify({ home, jobs: [{ id: 'a' }, { id: 'b' }] })]);
    const [runId] = (await program.next()).runIds;
    await reaches(hr, { runId }, { to: 'running' });
    await program.kill();
    const pool = hr.jobs();
    const results = await pool.all([await pool.get('a'), await pool.get('b')]);
    expect(results.map(({ cause }) => cause)).toEqual(['crashed', 'interrupted']);
  });

  it('is freed when the lease ends, if its owner cannot be probed', async () => {
    const owner = await openFaultyRuntime();
    const job = await owner.hr.jobs().start({ id: 'far', handler: untilAborted });
    await reaches(owner.hr, job, { to: 'running' });
    const { hr, clock, world } = await openFaultyRuntime({ home: owner.home });
    world.probe = ({ pid }) => (pid === owner.world.pid ? 'unknown' : 'alive');
    const start = () => hr.jobs().start({ id: 'far', handler() {} });

    clock.step(89_999);
    await expect(start()).rejects.toMatchObject({ code: 'busy' });
    clock.step(1);
    await start();
    expect(await job.result()).toMatchObject({ status: 'failed', cause: 'lost' });
  });
});
