import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { deferred, eventWith, history, opened, openRuntime } from '../support/runtime.js';

/** Takes the write lock as a suspended process would hold it. Gives the way to let it go. */
function holdLock(home) {
  const db = new Sqlite(join(home, 'handraise.db'));
  db.exec('BEGIN IMMEDIATE');
  onTestFinished(() => void db.close());
  return () => db.close();
}

const statuses = async (outcomes) =>
  (await Promise.allSettled(outcomes)).map(
    ({ value, reason }) => value?.status ?? value?.state ?? reason.code,
  );

describe('while the write lock is held elsewhere', () => {
  test('a signal, a wait or a deadline ends each request, which is then never stored', async () => {
    const { hr, session, clock, home } = await openRuntime({ config: { rules: [{ allow: 'pay' }] } });
    await hr.board().add({ title: 'Ready' });
    const before = await hr.lastSeq();
    const release = holdLock(home);
    const run = vi.fn();
    const controller = new AbortController();
    const { signal } = controller;
    const requests = (limit) => [
      session.ask({ title: 'Go?', ...limit }),
      session.question({ title: 'Where?', ...limit }),
      session.guard({ tool: 'pay', key: 1, ...limit }, run),
      hr.conch().acquire(session, limit),
    ];
    const aborted = statuses([...requests({ signal }), hr.board().work({ handler: run, signal })]);
    const timedOut = statuses(requests({ wait: '1s' }));
    const atDeadline = session.guardAll([{ tool: 'pay', key: 2, run }], { deadline: '1s' });
    const patient = session.raise({ title: 'No hurry?' });
    await new Promise(setImmediate);
    controller.abort();
    await clock.advance('1s');

    expect(await aborted).toEqual(['cancelled', 'cancelled', 'cancelled', 'cancelled', 'stopped']);
    expect(await timedOut).toEqual(['store_busy', 'store_busy', 'store_busy', 'timedOut']);
    expect(await atDeadline).toMatchObject([{ status: 'cancelled' }]);
    release();
    const { id } = await patient;
    const changes = (await history(hr, { after: before })).filter(({ from, to }) => from !== to);
    expect(changes).toMatchObject([{ id }]);
    expect(run).not.toHaveBeenCalled();
  });

  test('a wait for what is stored ends with its stored state, though a timer is overdue', async () => {
    const { hr, session, clock, home } = await openRuntime({ config: { rules: [{ allow: 'pay' }] } });
    const run = vi.fn(() => 'paid');
    await session.guard({ tool: 'pay', key: 'done' }, run);
    const approved = await session.propose({ tool: 'pay', key: 'approved' });
    const prompt = await session.raise({ title: 'Go?' });
    await session.raise({ title: 'Soon over?', expiresIn: '1s' });
    const [started, end] = [deferred(), deferred()];
    const job = await hr.jobs().start({ handler: () => (started.resolve(), end.promise) });
    await started.promise;
    const release = holdLock(home);
    await clock.advance('2s');

    expect(
      await statuses([
        prompt.decision({ wait: 0 }),
        hr.prompts.wait(prompt.id, { wait: 0 }),
        job.result({ signal: AbortSignal.abort() }),
        session.guard({ tool: 'pay', key: 'approved', wait: 0 }, run),
        session.guard({ tool: 'pay', key: 'done', signal: AbortSignal.abort() }, run),
      ]),
    ).toEqual(['pending', 'pending', 'pending', 'pending', 'succeeded']);
    release();
    end.resolve();
    expect(await hr.prompts.get(approved.id)).toMatchObject({ state: 'approved' });
    expect(run).toHaveBeenCalledOnce();
  });

  test('a withdrawal is not reported before it is stored, and is stored when the lock comes', async () => {
    const { hr, session, home } = await openRuntime();
    const controller = new AbortController();
    const { id, outcome } = await opened((onOpen) =>
      session.ask({ title: 'Go?', signal: controller.signal, onOpen }),
    );
    const release = holdLock(home);
    controller.abort();
    expect(await outcome).toMatchObject({
      status: 'pending',
      reason: expect.stringContaining('not stored yet'),
    });
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'pending' });
    release();
    await eventWith(hr, { id, to: 'cancelled' });
  });

  test('a running call returns at its signal', async () => {
    const { hr, session, home } = await openRuntime({ config: { rules: [{ allow: 'pay' }] } });
    const [controller, started] = [new AbortController(), deferred()];
    const outcome = session.guard({ tool: 'pay', key: 1, signal: controller.signal }, () => {
      started.resolve();
      return new Promise(() => {});
    });
    await started.promise;
    const release = holdLock(home);
    controller.abort();
    expect(await outcome).toMatchObject({ status: 'unknown' });
    release();
    await eventWith(hr, { to: 'unknown' });
  });

  test('closing ends, and what it gave up is never stored', async () => {
    const { hr, session, home, another } = await openRuntime();
    const release = holdLock(home);
    const raised = statuses([session.raise({ title: 'Go?' })]);
    await hr.close();
    release();
    expect(await raised).toEqual(['store_busy']);
    expect(await (await another()).hr.lastSeq()).toBe(0);
  });

  test('Ctrl-C ends the command line, which says that its prompt is still open', async () => {
    const { start, home } = await openDesk();
    const ask = start('ask', 'Deploy?');
    const id = await ask.promptId();
    holdLock(home);
    ask.signalJob('SIGINT');
    const { code, stderr } = await ask.ended;
    expect(code).toBe(130);
    expect(stderr).toContain(`${id} may stay open until it expires`);
    expect(stderr).not.toContain('Warning');
  });
});
