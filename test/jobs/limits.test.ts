import { execFileSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { deferred, openRuntime } from '../support/runtime.js';
import { firstLine, reaches, sh, untilAborted } from './support.js';

const MINUTE = 60_000;

async function running(spec) {
  const runtime = await openRuntime();
  const handler = async (context) => {
    await spec.first?.(runtime.session, context);
    await untilAborted(context);
  };
  const job = await runtime.hr.jobs().start({ handler, ...spec.limits });
  await reaches(runtime.hr, job, { event: spec.until ?? 'start' });

  async function endsAfterExactly(ms) {
    await runtime.clock.advance(ms - 1);
    expect(await job.state()).toBe('running');
    await runtime.clock.advance(1);
    return (await job.result()).cause;
  }
  return { ...runtime, job, endsAfterExactly };
}

describe('a time limit', () => {
  const limits = { timeLimit: '1m' };

  it('ends a job', async () => {
    const { endsAfterExactly } = await running({ limits });
    expect(await endsAfterExactly(MINUTE)).toBe('timedOut');
  });

  it('leaves out a wait on a prompt', async () => {
    const first = (session) => session.ask({ title: 'Deploy?', expiresIn: '1h' });
    const { hr, clock, job, endsAfterExactly } = await running({ limits, first, until: 'waitOpened' });
    await clock.advance(10 * MINUTE);
    await hr.prompts.approve((await hr.inbox())[0].id);
    await reaches(hr, job, { event: 'waitClosed' });
    expect(await endsAfterExactly(MINUTE)).toBe('timedOut');
  });

  it('counts a hung wait for its expiry and a minute, and overlapping waits once', async () => {
    const hung = (session) => void session.humanWait(() => deferred().promise, { expiresIn: '2m' });
    const first = (session) => [hung(session), hung(session)];
    const { endsAfterExactly } = await running({ limits, first, until: 'waitOpened' });
    expect(await endsAfterExactly(4 * MINUTE)).toBe('timedOut');
  });

  it('leaves out time that the machine slept', async () => {
    const { hr, clock, job, endsAfterExactly } = await running({ limits });
    await clock.advance(20_000);
    clock.step(8 * 60 * MINUTE);
    expect(await job.state()).toBe('running');
    await reaches(hr, job, { event: 'checkIn' });
    expect(await endsAfterExactly(40_000)).toBe('timedOut');
  });
});

describe('the wedge timer', () => {
  it('starts again at a heartbeat', async () => {
    const reporter = deferred();
    const first = (_, context) => reporter.resolve(context);
    const { clock, endsAfterExactly } = await running({ limits: { wedgedAfter: '1m' }, first });
    await clock.advance(50_000);
    await (await reporter.promise).heartbeat();
    expect(await endsAfterExactly(MINUTE)).toBe('wedged');
  });

  it('takes output as a sign of life, and ends a command that has gone quiet', async () => {
    const { hr, clock } = await openRuntime();
    const job = await hr.jobs().start({ command: sh('echo up; exec sleep 600'), wedgedAfter: '1m' });
    await firstLine(job);
    let seq = 0;
    async function checkInAfter(ms) {
      await clock.advance(ms);
      const checkIn = await reaches(hr, job, { event: 'checkIn' }, seq);
      seq = checkIn.seq;
      return checkIn.to;
    }
    const states = [];
    while (states.at(-1) !== 'closing') states.push(await checkInAfter(20_000));
    expect(states.slice(0, 3)).toEqual(['running', 'running', 'running']);
    expect(await job.result()).toMatchObject({ status: 'failed', cause: 'wedged' });
  });
});

it.runIf(process.platform === 'linux')(
  'the CPU time of children that have ended counts, never falls, and is a sign of life',
  async () => {
    const { hr, clock, home } = await openRuntime();
    const burn = "sh -c 'n=0; while [ $n -lt 40000 ]; do n=$((n + 1)); done'";
    const turns = join(home, 'turns');
    execFileSync('mkfifo', [turns]);
    // Each line from the test runs one child, which has ended before the job is looked at.
    const line = `exec 3<>"$1"; echo up; while read -r done <&3; do ${burn}; : >"$done"; done`;
    const job = await hr.jobs().start({ command: sh(line, turns), wedgedAfter: '1m' });
    await firstLine(job);
    let [seq, cpuMs] = [0, 0];
    for (let round = 0; round < 5; round++) {
      const done = join(home, `done-${round}`);
      writeFileSync(turns, `${done}\n`);
      await vi.waitFor(() => statSync(done), { timeout: 10_000, interval: 10 });
      const usage = await job.usage();
      expect(usage.cpuMs).toBeGreaterThan(cpuMs);
      cpuMs = usage.cpuMs;
      await clock.advance(20_000);
      const checkIn = await reaches(hr, job, { event: 'checkIn' }, seq);
      expect(checkIn.to).toBe('running');
      seq = checkIn.seq;
    }
  },
);
