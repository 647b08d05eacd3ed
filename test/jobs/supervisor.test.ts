import { join } from 'node:path';
import { firstValueFrom } from 'rxjs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/adapters/files/yaml-files.js';
import { systemChildren } from '../../src/adapters/os/system-children.js';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { createContext } from '../../src/runtime/context.js';
import { journalEvents } from '../../src/runtime/engine/events.js';
import { link } from '../../src/runtime/engine/link.js';
import { jobKind } from '../../src/runtime/jobs/job-kind.js';
import { Supervisor } from '../../src/runtime/jobs/supervisor.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { deferred } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { heldHandler, sh, untilAborted } from './support.js';

/** One job in `starting`. `announced` is what a link sees when it settles. */
async function startingJob() {
  const home = scratchFolder();
  const clock = virtualClock();
  const announced = [];
  const onSettled = link(jobKind, 'settled', async ({ ending }, job, tx) =>
    announced.push({ ending, tail: await tx.payload(job, 'tail'), value: await tx.payload(job, 'value') }),
  );
  const store = await openSqliteStore(':memory:');
  const closing = new AbortController();
  const context = createContext(
    {
      store,
      clock,
      processes: systemProcesses,
      config: await loadConfig(join(home, 'config.yaml')),
      children: systemChildren(home),
      env: {},
      warn() {},
    },
    { kinds: [jobKind], links: [onSettled], closing: closing.signal },
  );
  const { engine } = context;
  const supervisor = new Supervisor(context);
  onTestFinished(() => {
    closing.abort();
    return engine.close(() => supervisor.waitForJobs());
  });
  const prepared = await supervisor.prepare({ group: 'board:default', task: 'task-1' });
  const job = await engine.execute((tx) => prepared.create(tx));
  return { engine, supervisor, job, clock, home, announced };
}

describe('the supervisor', () => {
  it('has the last 4 KiB of stdout ready for links, cut between characters', async () => {
    const { supervisor, job, home, announced } = await startingJob();
    const launch = { command: sh('cat'), cwd: home, env: process.env, stdin: '€'.repeat(2000) };
    const ending = await supervisor.run(job, async () => launch);
    expect(ending).toMatchObject({ cause: 'exited', exitCode: 0 });
    expect(announced).toEqual([{ ending, tail: `…\n${'€'.repeat(1365)}` }]);
  });

  it('has the value of a function ready for links', async () => {
    const { supervisor, job, announced } = await startingJob();
    await supervisor.run(job, async () => ({ handler: () => ({ done: true }) }));
    expect(announced).toMatchObject([{ ending: { cause: 'returned' }, value: '{"done":true}' }]);
  });

  it('ends a job as cannotStart if its launch throws', async () => {
    const { supervisor, job } = await startingJob();
    const ending = await supervisor.run(job, () => Promise.reject(new Error('No worktree.')));
    expect(ending).toEqual({ cause: 'cannotStart', reason: 'No worktree.' });
  });

  it('aborts a launch that is cancelled, and runs nothing', async () => {
    const { engine, supervisor, job } = await startingJob();
    const held = heldHandler();
    const ended = supervisor.run(job, (signal) => untilAborted({ signal }).then(() => held));
    await engine.send(job, { type: 'cancel', cause: 'interrupted', reason: 'Ctrl-C.' });
    expect(await ended).toEqual({ cause: 'interrupted', reason: 'Ctrl-C.' });
    expect(held.hasStarted).toBe(false);
  });

  it('cancels a job at the earliest time that it was told to wind down by', async () => {
    const { engine, supervisor, job, clock } = await startingJob();
    const started = deferred();
    const handler = (context) => (started.resolve(context), untilAborted(context));
    const ended = supervisor.run(job, async () => ({ handler }));
    const { signal } = await started.promise;
    for (const afterMs of [60_000, 30_000, 90_000]) await engine.send(job, { type: 'windDown', afterMs });
    await clock.advance(29_999);
    expect(signal.aborted).toBe(false);
    await clock.advance(1);
    expect(await ended).toMatchObject({ cause: 'cancelled' });
  });

  it('names the task in the journal entries of its job', async () => {
    const { engine } = await startingJob();
    expect(await firstValueFrom(journalEvents(engine, { after: 0 }))).toMatchObject({ task: 'task-1' });
  });

  it('names a program that is missing', async () => {
    const { supervisor, home } = await startingJob();
    expect(() => supervisor.checkProgram(['no-such-agent'], home, process.env)).toThrow(
      'There is no program "no-such-agent" in PATH.',
    );
  });
});
