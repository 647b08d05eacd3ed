import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openTestRuntime } from '../../src/testing/index.js';
import { scratchFolder } from '../support/scratch.js';

async function opened(options) {
  const runtime = await openTestRuntime(options);
  onTestFinished(runtime.close);
  return { ...runtime, runtime, session: runtime.hr.session('agent') };
}

const statuses = ({ receipts }) => receipts.map(({ status }) => status);

describe('the test runtime', () => {
  test("reads nothing of the user's home, config or environment, and writes nothing there", async () => {
    const home = scratchFolder();
    writeFileSync(join(home, 'config.yaml'), "rules: [{ deny: '*' }]");
    vi.stubEnv('HANDRAISE_HOME', home);
    vi.stubEnv('HANDRAISE_STORE', join(home, 'real.db'));
    vi.stubEnv('USER', 'someone-real');
    const { hr, session, runtime } = await opened({ human: () => ({ type: 'approve' }) });

    expect(await session.ask({ title: 'Go?', tool: 'shell' })).toMatchObject({
      status: 'approved',
      by: 'human',
    });
    const job = await hr.jobs().start({ command: ['sh', '-c', 'echo "$USER|$HANDRAISE_STORE"'] });
    await job.result();
    expect(readFileSync(job.logs.stdout, 'utf8')).toBe('|:memory:\n');

    await runtime.close();
    expect(readdirSync(home)).toEqual(['config.yaml']);
    expect(existsSync(job.logs.stdout)).toBe(false);
  });

  test('takes rules and settings, and shares nothing with another', async () => {
    const { session } = await opened({ config: { rules: [{ deny: 'shell' }] } });
    expect(await session.ask({ title: 'Go?', tool: 'shell' })).toMatchObject({
      status: 'denied',
      by: 'rule',
    });
    expect(await (await opened()).hr.prompts.list()).toEqual([]);
  });

  test.for([
    [{ home: '/somewhere' }, /home/],
    [{ human: 'approve' }, /must be a function/],
    [{ config: { prompts: { expiresIn: 'soon' } } }, /openTestRuntime.*not a duration/],
    [{ config: { conch: { voicemode: true } } }, /voicemode's real files/],
  ])('refuses %j', async ([options, message]) => {
    await expect(openTestRuntime(options)).rejects.toThrow(message);
  });

  test('keeps its store over a restart, and cannot restart once it is closed', async () => {
    const { session, runtime } = await opened();
    const { id } = await session.raise({ title: 'Go?' });
    const hr = await runtime.restart();
    expect(runtime.hr).toBe(hr);
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'pending' });

    await runtime.close();
    await expect(runtime.restart()).rejects.toMatchObject({ code: 'closed' });
  });

  test('lets no time pass while a long chain of calls is still under way', async () => {
    const { session, clock } = await opened({ human: () => ({ type: 'approve' }) });
    const times = [];
    async function loop() {
      for (let key = 0; key < 20; key++)
        await session.guard({ tool: 'step', key }, () => times.push(clock.now()));
    }
    const start = clock.now();
    await Promise.all([loop(), clock.advance('1d')]);
    expect(times).toEqual(Array(20).fill(start));
  });
});

describe('the scripted human', () => {
  test('approves with an edit, denies with a reason and replies, each prompt in turn', async () => {
    const answers = [
      { type: 'approve', input: { n: 2 }, by: 'ada' },
      { type: 'deny', reason: 'No.' },
      { type: 'reply', text: 'eu' },
    ];
    const { session, human } = await opened({ human: (_, index) => answers[index] });
    expect(await session.ask({ title: 'A', input: { n: 1 } })).toMatchObject({ input: { n: 2 }, by: 'ada' });
    expect(await session.ask({ title: 'B' })).toMatchObject({ status: 'denied', reason: 'No.' });
    expect(await session.question({ title: 'C' })).toMatchObject({ answer: 'eu' });
    expect(human.asked.map(({ title }) => title)).toEqual(['A', 'B', 'C']);
  });

  test.for([
    ['late', { type: 'approve', after: '4m' }, 'approved', ['recorded']],
    ['too late', { type: 'approve', after: '5m' }, 'expired', ['expired']],
    ['twice', [{ type: 'deny' }, { type: 'deny' }], 'denied', ['recorded', 'duplicate']],
    ['both ways', [{ type: 'approve', after: '1m' }, { type: 'deny' }], 'denied', ['recorded', 'conflict']],
    ['never', undefined, 'expired', []],
  ])('answers %s', async ([, answers, status, receipts]) => {
    const { session, human, clock } = await opened({ human: () => answers });
    const outcome = session.ask({ title: 'Go?' });
    await clock.advance('1h');
    expect(await outcome).toMatchObject({ status });
    expect(statuses(human)).toEqual(receipts);
  });

  test('sees a prompt once, and gives a late answer to the runtime after a restart', async () => {
    const { session, human, clock, runtime } = await opened({
      human: () => ({ type: 'approve', after: '1m' }),
    });
    await session.raise({ title: 'Go?', key: 1 });
    const outcome = (await runtime.restart()).session('agent').ask({ title: 'Go?', key: 1 });
    await clock.advance('1m');
    expect(await outcome).toMatchObject({ status: 'approved' });
    expect([human.asked.length, statuses(human)]).toEqual([1, ['recorded']]);
  });

  test('does not see a prompt that still waits for the conch', async () => {
    const { hr, session, human, clock } = await opened({ human: () => ({ type: 'approve' }) });
    const { turn } = await hr.conch().acquire('another');
    const outcome = session.ask({ title: 'Go?', conch: 'default' });
    await clock.advance('1s');
    expect(human.asked).toEqual([]);
    await turn.release();
    expect(await outcome).toMatchObject({ status: 'approved' });
  });

  test.for([
    ['throws', () => JSON.parse('{'), /JSON/],
    ['gives no answer that there is', () => 'approve', /the script's answers/],
    ['gives no duration', () => ({ type: 'deny', after: 'later' }), /not a duration/],
  ])('fails the test, and does not hang it, when the script %s', async ([, human, message]) => {
    const runtime = await openTestRuntime({ human });
    const outcome = runtime.hr.session('agent').ask({ title: 'Go?' });
    await expect(outcome).rejects.toMatchObject({ code: 'closed' });
    await expect(runtime.close()).rejects.toThrow(message);
  });
});
