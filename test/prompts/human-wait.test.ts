import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { HumanWaitLedger } from '../../src/runtime/prompts/human-wait-ledger.js';
import { deferred, eventWith, opened, openRuntime } from '../support/runtime.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const never = () => new Promise(() => {});
const pause = (clock, ms) => new Promise((resolve) => clock.after(ms, resolve));

/** An `onOpen` for a human who approves after `ms`. */
const approveAfter =
  ({ hr, clock }, ms) =>
  ({ id }) =>
    void clock.after(ms, () => hr.prompts.approve(id));

describe('the total', () => {
  test('counts only while the session really waits', async () => {
    const { hr, session, clock } = await openRuntime();
    const prompt = await session.raise({ title: 'Go?' });
    await clock.advance(MINUTE);
    expect(session.humanWaitMs()).toBe(0);
    const outcome = prompt.decision();
    await clock.advance(20 * SECOND);
    expect(session.humanWaitMs()).toBe(20 * SECOND);
    await hr.prompts.approve(prompt.id);
    await outcome;
    await clock.advance(MINUTE);
    expect(session.humanWaitMs()).toBe(20 * SECOND);
  });

  test('leaves out the listener and the guarded function', async () => {
    const runtime = await openRuntime();
    const { session, clock } = runtime;
    const onOpen = (prompt) => pause(clock, 7 * SECOND).then(() => approveAfter(runtime, 3 * SECOND)(prompt));
    const outcome = session.guard({ tool: 'build', key: 1, onOpen }, () => pause(clock, 20 * SECOND));
    await clock.advance(MINUTE);
    expect((await outcome).status).toBe('succeeded');
    expect(session.humanWaitMs()).toBe(3 * SECOND);
  });

  test("counts overlaps once, and never another session's wait", async () => {
    const { hr, session, clock } = await openRuntime();
    void session.humanWait(() => pause(clock, 30 * SECOND));
    await clock.advance(10 * SECOND);
    void hr.session('agent').humanWait(() => pause(clock, 30 * SECOND));
    await clock.advance(MINUTE);
    expect([session.humanWaitMs(), hr.session('other').humanWaitMs()]).toEqual([40 * SECOND, 0]);
  });

  test('clamps a hung wait to its limit and a minute, open or closed', async () => {
    const { session, clock } = await openRuntime();
    const hung = deferred();
    const wait = session.humanWait(() => hung.promise, { expiresIn: '2m' });
    await clock.advance(60 * MINUTE);
    expect(session.humanWaitMs()).toBe(3 * MINUTE);
    hung.reject(new Error('Gone.'));
    await expect(wait).rejects.toThrow('Gone.');
    await clock.advance(MINUTE);
    expect(session.humanWaitMs()).toBe(3 * MINUTE);
  });

  test('counts a chain of real prompts in full', async () => {
    const runtime = await openRuntime();
    const { session, clock } = runtime;
    const chain = (async () => {
      for (let n = 0; n < 3; n++)
        await session.ask({ title: 'Go?', onOpen: approveAfter(runtime, 4 * MINUTE) });
    })();
    await clock.advance(13 * MINUTE);
    await chain;
    expect(session.humanWaitMs()).toBe(12 * MINUTE);
  });

  test('does not move when the wall clock steps', async () => {
    const { session, clock } = await openRuntime();
    void session.humanWait(never);
    await clock.advance(SECOND);
    const totals = [60 * MINUTE, -120 * MINUTE].map((ms) => (clock.step(ms), session.humanWaitMs()));
    expect(totals).toEqual([SECOND, SECOND]);
  });

  test('is kept for 256 sessions: the oldest idle one goes, and never one that waits', async () => {
    const { hr, clock } = await openRuntime();
    void hr.session('waiting').humanWait(never);
    for (const name of ['oldest', 'older']) void hr.session(name).humanWait(() => pause(clock, SECOND));
    await clock.advance(2 * SECOND);
    for (let n = 0; n < 254; n++) await hr.session(`brief-${n}`).humanWait(() => {});
    expect(['waiting', 'oldest', 'older'].map((name) => hr.session(name).humanWaitMs())).toEqual([
      2 * SECOND,
      0,
      SECOND,
    ]);
  });

  test('is the length of the union of the clamped windows, at every moment', () => {
    const window = fc.record({
      opens: fc.nat(200),
      lasts: fc.integer({ min: 1, max: 200 }),
      expiresIn: fc.nat(50),
    });
    const property = fc.property(fc.array(window, { maxLength: 6 }), (windows) => {
      let second = 0;
      let expected = 0;
      const ledger = new HumanWaitLedger({ monotonicNow: () => second * SECOND });
      const closers = new Map();
      for (; second <= 400; second++) {
        for (const w of windows)
          if (w.opens === second) closers.set(w, ledger.openWindow('s', w.expiresIn * SECOND));
        for (const w of windows) if (w.opens + w.lasts === second) closers.get(w)();
        if (ledger.totalMs('s') !== expected) return false;
        const counts = (w) => w.opens <= second && second < w.opens + Math.min(w.lasts, w.expiresIn + 60);
        if (windows.some(counts)) expected += SECOND;
      }
      return true;
    });
    expect(fc.check(property, { seed: 1, numRuns: 200 }).counterexample).toBeNull();
  });
});

describe('a deadline', () => {
  test('stands still while a human thinks, and then goes on', async () => {
    const runtime = await openRuntime();
    const { session, clock } = runtime;
    const ended = vi.fn();
    const work = async () => {
      await pause(clock, 20 * SECOND);
      await session.ask({ title: 'Go?', onOpen: approveAfter(runtime, 4 * MINUTE) });
      await never();
    };
    void session.withDeadline('30s', work).then(ended);
    await clock.advance(4 * MINUTE + 30 * SECOND - 1);
    expect(ended).not.toHaveBeenCalled();
    await clock.advance(1);
    expect(ended).toHaveBeenCalledWith({ status: 'timedOut' });
  });

  test('gives the value, or the error, of a function that ends in time', async () => {
    const { session } = await openRuntime();
    expect(await session.withDeadline('1s', () => 7)).toEqual({ status: 'finished', value: 7 });
    await expect(session.withDeadline('1s', () => Promise.reject(new Error('Oops.')))).rejects.toThrow(
      'Oops.',
    );
  });

  test("gets no credit for earlier waits, or for another session's", async () => {
    const { hr, session, clock } = await openRuntime();
    void session.humanWait(() => pause(clock, MINUTE));
    await clock.advance(2 * MINUTE);
    const outcome = session.withDeadline('10s', () => hr.session('other').humanWait(never));
    await clock.advance(10 * SECOND);
    expect(await outcome).toEqual({ status: 'timedOut' });
  });

  test('is stretched by a hung wait only as far as the clamp', async () => {
    const { session, clock } = await openRuntime();
    const ended = vi.fn();
    void session.withDeadline('10s', () => session.humanWait(never, { expiresIn: '1m' })).then(ended);
    await clock.advance(2 * MINUTE + 10 * SECOND - 1);
    expect(ended).not.toHaveBeenCalled();
    await clock.advance(1);
    expect(ended).toHaveBeenCalledWith({ status: 'timedOut' });
  });

  test('withdraws the prompts opened inside it, and refuses those that come after', async () => {
    const { hr, session, clock } = await openRuntime({ config: { rules: [{ allow: 'read' }] } });
    const run = vi.fn();
    const late = deferred();
    const outcome = session.withDeadline('10s', async () => {
      await session.withDeadline('1h', () => session.guard({ tool: 'pay', key: 1, wait: 0 }, run));
      await pause(clock, 20 * SECOND);
      late.resolve(await session.guard({ tool: 'read', key: 2 }, run));
    });
    await clock.advance(MINUTE);
    expect([await outcome, await late.promise]).toMatchObject([
      { status: 'timedOut' },
      { status: 'cancelled' },
    ]);
    expect(await hr.prompts.list()).toMatchObject([{ tool: 'pay', state: 'cancelled' }]);
    expect(run).not.toHaveBeenCalled();
  });

  test('that passes during synchronous work lets nothing be approved after it', async () => {
    const { session, clock } = await openRuntime({ config: { rules: [{ allow: 'read' }] } });
    const late = deferred();
    const outcome = await session.withDeadline('1s', async () => {
      clock.stall(2 * SECOND);
      late.resolve(await session.ask({ title: 'Read?', tool: 'read' }));
    });
    expect([outcome.status, (await late.promise).status]).toEqual(['timedOut', 'cancelled']);
  });

  test('does not reach a listener that merely heard of a prompt inside it', async () => {
    const { hr, session, clock } = await openRuntime();
    const followUp = deferred();
    const heard = hr.events({ session: 'agent' }).subscribe(() => {
      heard.unsubscribe();
      followUp.resolve(hr.session('listener').raise({ title: 'And this?' }));
    });
    void session.withDeadline('1s', () => session.raise({ title: 'Go?' }).then(never));
    const { id } = await followUp.promise;
    await clock.advance(2 * SECOND);
    await eventWith(hr, { session: 'agent', to: 'cancelled' });
    expect((await hr.prompts.get(id)).state).toBe('pending');
  });
});

describe('guardAll', () => {
  test('gives each call its own outcome, in order, with a slow human and a hung tool', async () => {
    const runtime = await openRuntime({ config: { rules: [{ allow: 'read' }, { deny: 'rm' }] } });
    const outcomes = runtime.session.guardAll(
      [
        { tool: 'pay', key: 1, onOpen: approveAfter(runtime, 4 * MINUTE), run: () => 'paid' },
        { tool: 'read', key: 2, run: never },
        { tool: 'read', key: 3, run: () => Promise.reject(new Error('No such file.')) },
        { tool: 'rm', key: 4, run: () => 'removed' },
        { tool: 'read', key: 5, input: 1n, run: () => 'read' },
        { tool: 'pay', key: 6, onOpen: never, run: () => 'paid' },
      ],
      { deadline: '30s' },
    );
    await runtime.clock.advance(4 * MINUTE + 31 * SECOND);
    expect(await outcomes).toMatchObject([
      { status: 'succeeded', value: 'paid' },
      { status: 'unknown' },
      { status: 'failed', error: { message: 'No such file.' } },
      { status: 'denied' },
      { status: 'failed', error: { code: 'invalid_argument' } },
      { status: 'cancelled' },
    ]);
  });

  test('raises no leak warning for many calls under one signal', async () => {
    const { hr, session } = await openRuntime();
    const warned = vi.spyOn(process, 'emitWarning');
    const { signal } = new AbortController();
    const calls = await Promise.all(
      Array.from({ length: 30 }, (_, key) =>
        opened((onOpen) => session.guardAll([{ tool: 'pay', key, signal, onOpen, run: () => key }])),
      ),
    );
    await Promise.all(calls.map(({ id }) => hr.prompts.approve(id)));
    expect((await calls[29].outcome)[0].value).toBe(29);
    expect(warned).not.toHaveBeenCalled();
  });
});
