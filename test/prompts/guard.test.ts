import { once } from 'node:events';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, eventWith, history, opened, openRuntime } from '../support/runtime.js';

const HOUR = 3_600_000;
const pay = { tool: 'pay', input: { cents: 500 }, key: ['turn-1', 'call-1'] };
const allowAll = { config: { rules: [{ allow: '*' }] } };
const approving = (hr, options) => ({ ...pay, onOpen: ({ id }) => hr.prompts.approve(id, options) });

/** Starts the call, and returns once its function is running. The test ends it through `finish`. */
async function running({ hr, session }, options = {}) {
  const [started, finish] = [deferred(), deferred()];
  const outcome = session.guard({ ...approving(hr), ...options }, (_, context) => {
    started.resolve(context);
    return finish.promise;
  });
  return { ...(await started.promise), outcome, finish };
}

describe('a call that a rule allows', () => {
  test('is stored and claimed in one commit, and one that a human approves is not', async () => {
    const commits = [];
    const { hr, session, world } = await openFaultyRuntime({ config: { rules: [{ allow: 'read' }] } });
    world.beforeCommit = ({ journal }) => void commits.push(journal.map(({ event }) => event).join(' '));
    await session.guard({ tool: 'read', key: 1 }, () => {});
    await session.guard(approving(hr), () => {});
    expect(commits).toEqual(['raise claim', 'succeed', 'raise', 'approve', 'claim', 'succeed']);
  });

  test.for([
    ['its session is cancelled', (session) => session.cancel()],
    [
      'it is asked again with alwaysAsk',
      (session, call) => session.guard({ ...call, alwaysAsk: true, wait: 0 }, () => {}),
    ],
  ])('does not run if %s in the same turn', async ([, overtake]) => {
    const { session } = await openRuntime(allowAll);
    await session.guard({ tool: 'read', key: 1 }, () => {});
    const run = vi.fn();
    let time = performance.now();
    const now = vi.spyOn(performance, 'now');
    onTestFinished(() => now.mockRestore());
    // First the two share a commit, and then each takes so long that it gets its own.
    for (const stepMs of [0, 50]) {
      now.mockImplementation(() => (time += stepMs));
      const call = { ...pay, key: stepMs };
      const [outcome] = await Promise.all([session.guard(call, run), overtake(session, call)]);
      expect([stepMs, outcome.status, run.mock.calls]).toEqual([stepMs, 'cancelled', []]);
    }
  });

  test('does not run if the policy comes to deny it while it waits for that commit', async () => {
    let verdict = 'allow';
    const { hr, session } = await openRuntime({ policy: () => verdict });
    await session.guard({ tool: 'read', key: 1 }, () => {});
    const run = vi.fn();
    const outcome = session.guard(pay, run);
    verdict = 'deny';
    const { id, status } = await outcome;
    expect([status, (await hr.prompts.get(id)).state, run.mock.calls]).toEqual(['denied', 'denied', []]);
  });

  test('is not left running if the store fails as it is withdrawn', async () => {
    const { hr, session, world, clock } = await openFaultyRuntime(allowAll);
    const abort = new AbortController();
    world.beforeCommit = (changes) => (journals(changes, 'claim') ? abort.abort() : diskFull());
    await expect(session.guard({ ...pay, signal: abort.signal }, () => {})).rejects.toThrow('disk is full');
    world.beforeCommit = () => {};
    await clock.advance(1000);
    await expect.poll(async () => (await history(hr)).at(-1).to).toBe('cancelled');
  });

  test('does not run if it is withdrawn while that commit is under way', async () => {
    const { hr, session, world } = await openFaultyRuntime(allowAll);
    const [run, abort] = [vi.fn(), new AbortController()];
    world.beforeCommit = () => abort.abort();
    const { id, status } = await session.guard({ ...pay, signal: abort.signal }, run);
    expect([status, (await hr.prompts.get(id)).state, run.mock.calls]).toEqual([
      'cancelled',
      'cancelled',
      [],
    ]);
  });
});

describe('running once', () => {
  test('the claim is on disk before the function is called', async () => {
    const { hr, session, another } = await openRuntime();
    const witness = (await another()).hr;
    const outcome = await session.guard(
      approving(hr),
      async (_, { id }) => (await witness.prompts.get(id)).state,
    );
    expect(outcome).toMatchObject({ status: 'succeeded', value: 'running', replayed: false });
  });

  test('of many callers, one runs it and the rest get its result', async () => {
    const { hr, session, another } = await openRuntime();
    const sessions = [session, session, (await another()).session, (await another()).session];
    const run = vi.fn(() => ({ receipt: 7 }));
    const outcomes = Promise.all(sessions.map((caller) => caller.guard(pay, run)));
    await hr.prompts.approve((await eventWith(hr, { to: 'pending' })).id);
    expect(await outcomes).toMatchObject(
      sessions.map(() => ({ status: 'succeeded', value: { receipt: 7 } })),
    );
    expect((await outcomes).filter(({ replayed }) => !replayed)).toHaveLength(1);
    expect(run).toHaveBeenCalledOnce();
  });

  test('a null key opts out, and a missing one is an error', async () => {
    const { session } = await openRuntime(allowAll);
    const run = vi.fn();
    await session.guard({ ...pay, key: null }, run);
    await session.guard({ ...pay, key: null }, run);
    await expect(session.guard({ tool: 'pay' }, run)).rejects.toThrow(/request\.key: .*or null/);
    expect(run).toHaveBeenCalledTimes(2);
  });

  test('a denied or expired call runs nothing', async () => {
    const { hr, session, clock } = await openRuntime();
    const run = vi.fn();
    const denied = await session.guard(
      { ...pay, onOpen: ({ id }) => hr.prompts.deny(id, { reason: 'No.' }) },
      run,
    );
    const expired = session.guard({ ...pay, key: 2 }, run);
    await clock.advance(HOUR);
    expect([denied, await expired]).toMatchObject([
      { status: 'denied', reason: 'No.' },
      { status: 'expired' },
    ]);
    expect(run).not.toHaveBeenCalled();
  });

  test("a call's approval lapses after a day, and an ask's does not", async () => {
    const { hr, session, clock } = await openRuntime();
    const ask = { ...pay, title: 'Pay?' };
    await hr.prompts.approve((await session.guard({ ...pay, wait: 0 }, () => 'ran')).id);
    await hr.prompts.approve((await session.raise(ask)).id);
    clock.step(24 * HOUR);
    expect((await session.guard(pay, () => 'ran')).status).toBe('expired');
    expect((await session.ask(ask)).status).toBe('approved');
  });

  test('a caller with no patience runs a call that is already approved', async () => {
    const { hr, session } = await openRuntime();
    await hr.prompts.approve((await session.guard({ ...pay, wait: 0 }, () => 'ran')).id);
    expect(await session.guard({ ...pay, wait: 0 }, () => 'ran')).toMatchObject({
      value: 'ran',
      replayed: false,
    });
  });

  test('a caller that gives up on a call running elsewhere is not told that nothing ran', async () => {
    const runtime = await openRuntime();
    const call = await running(runtime);
    const controller = new AbortController();
    const joined = runtime.session.guard({ ...pay, signal: controller.signal }, () => 'again');
    expect((await runtime.session.guard({ ...pay, wait: 0 }, () => 'again')).status).toBe('pending');
    controller.abort();
    expect((await joined).status).toBe('unknown');
    expect(call.signal.aborted).toBe(false);
  });
});

describe('the input', () => {
  const schema = {
    type: 'object',
    properties: { cents: { type: 'integer', maximum: 500 } },
    required: ['cents'],
    additionalProperties: false,
  };

  test('is what was approved, whatever the caller has since done to its object', async () => {
    const { hr, session } = await openRuntime();
    const input = { cents: 500 };
    const outcome = session.guard({ ...approving(hr), input }, (approved) => approved.cents);
    input.cents = 1e6;
    expect((await outcome).value).toBe(500);
  });

  test.each(['^\\p{L}-1$', '^é\\-1$'])('is checked against the pattern %s', async (pattern) => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?', input: '', schema: { pattern } });
    expect(await hr.prompts.approve(id, { input: 'é-2' })).toMatchObject({ status: 'invalid' });
    expect(await hr.prompts.approve(id, { input: 'é-1' })).toEqual({ status: 'recorded' });
  });

  test('may be edited within its schema, and both versions are kept', async () => {
    const { hr, session } = await openRuntime();
    const { id, outcome } = await opened((onOpen) =>
      session.guard({ ...pay, schema, onOpen }, ({ cents }) => cents),
    );
    expect(await hr.prompts.approve(id, { input: { cents: 900 } })).toEqual({
      status: 'invalid',
      reason: 'The edit does not fit the schema: input/cents must be <= 500.',
    });
    expect((await hr.prompts.approve(id, { input: { cents: 1, cnets: 2 } })).reason).toContain('cnets');
    await hr.prompts.approve(id, { input: { cents: 100 } });
    expect(await hr.prompts.approve(id, { input: { cents: 200 } })).toEqual({ status: 'conflict' });

    expect(await outcome).toMatchObject({ value: 100, editedInput: { cents: 100 } });
    expect(await session.guard(pay, () => 0)).toMatchObject({ value: 100, editedInput: { cents: 100 } });
    expect(await hr.prompts.get(id)).toMatchObject({ input: { cents: 100 }, requestedInput: { cents: 500 } });
  });

  test.for([
    { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'number' }] },
    { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'number' }] },
    { $async: true, 'x-vendor': 1, items: { type: 'number' } },
  ])('is checked against %j', async (dialect) => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?', input: [1], schema: dialect });
    expect((await hr.prompts.approve(id, { input: ['one'] })).status).toBe('invalid');
    expect((await hr.prompts.approve(id, { input: [2] })).status).toBe('recorded');
  });

  test('an edit that changes nothing is no edit', async () => {
    const { hr, session } = await openRuntime();
    expect(
      (await session.guard(approving(hr, { input: { cents: 500 } }), () => 1)).editedInput,
    ).toBeUndefined();
  });
});

describe('the result', () => {
  test('of a throw is failed, with the error itself and then a copy', async () => {
    const { session } = await openRuntime(allowAll);
    const error = Object.assign(new RangeError('Card declined.'), { code: 'E_CARD' });
    expect((await session.guard(pay, () => Promise.reject(error))).error).toBe(error);
    const replay = await session.guard(pay, () => 'again');
    expect(replay).toMatchObject({
      status: 'failed',
      replayed: true,
      error: { name: 'RangeError', message: 'Card declined.', code: 'E_CARD' },
    });
  });

  test.for([undefined, null, 'text', 1n, Object.create(null)])(
    'of throwing %o is failed too',
    async (thrown) => {
      const { session } = await openRuntime(allowAll);
      await session.guard(pay, () => Promise.reject(thrown));
      expect(await session.guard(pay, () => 'again')).toMatchObject({
        status: 'failed',
        error: expect.any(Error),
      });
    },
  );

  test.for([
    ['too large', 'x'.repeat(8 * 1024 * 1024)],
    ['not JSON', new Map([[1, 2]])],
  ])('that is %s reaches the first caller, and a replay says that it was not kept', async ([, value]) => {
    const { session } = await openRuntime(allowAll);
    expect((await session.guard(pay, () => value)).value).toBe(value);
    expect(await session.guard(pay, () => 'again')).toMatchObject({
      status: 'succeeded',
      value: undefined,
      valueKept: false,
      reason: expect.stringContaining('not kept'),
    });
  });

  test.for([[undefined], [null], [{ a: 1, b: undefined }]])('%o is kept', async ([value]) => {
    const { session } = await openRuntime(allowAll);
    await session.guard(pay, () => value);
    const replay = await session.guard(pay, () => 'again');
    expect([replay.value, replay.valueKept]).toEqual([value, undefined]);
  });

  test('reaches the caller when its commit fails, and the commit is tried again', async () => {
    const runtime = await openFaultyRuntime();
    const { hr, world, clock } = runtime;
    const { id, outcome, finish } = await running(runtime);
    world.beforeCommit = diskFull;
    finish.resolve('paid');
    expect(await outcome).toMatchObject({ status: 'succeeded', value: 'paid' });
    await clock.advance(20_000);
    expect((await hr.prompts.get(id)).state).toBe('running');
    world.beforeCommit = () => {};
    await clock.advance(5000);
    expect(await runtime.session.guard(pay, () => 'again')).toMatchObject({ value: 'paid', replayed: true });
  });

  test('gets a last try at close', async () => {
    const runtime = await openFaultyRuntime();
    const { id, outcome, finish } = await running(runtime);
    runtime.world.beforeCommit = diskFull;
    finish.resolve('paid');
    await outcome;
    runtime.world.beforeCommit = () => {};
    await runtime.hr.close();
    expect((await (await openFaultyRuntime(runtime)).hr.prompts.get(id)).state).toBe('succeeded');
  });

  test('a claim that cannot be committed runs nothing, and loses nothing', async () => {
    const { hr, session, world } = await openFaultyRuntime();
    const run = vi.fn(() => 'paid');
    world.beforeCommit = (changes) => journals(changes, 'claim') && diskFull();
    await expect(session.guard(approving(hr), run)).rejects.toMatchObject({ code: 'store_full' });
    expect(run).not.toHaveBeenCalled();
    world.beforeCommit = () => {};
    expect((await session.guard(pay, run)).value).toBe('paid');
  });
});

describe('an abort', () => {
  test('before the request still replays a call that has run', async () => {
    const { session } = await openRuntime(allowAll);
    await session.guard(pay, () => 'paid');
    expect(await session.guard({ ...pay, signal: AbortSignal.abort() }, () => 'again')).toMatchObject({
      value: 'paid',
      replayed: true,
    });
  });

  test('between the claim and the call runs nothing', async () => {
    const { hr, session, world } = await openFaultyRuntime();
    const controller = new AbortController();
    world.afterCommit = (changes) => journals(changes, 'claim') && controller.abort();
    const run = vi.fn();
    expect((await session.guard({ ...approving(hr), signal: controller.signal }, run)).status).toBe(
      'cancelled',
    );
    expect(run).not.toHaveBeenCalled();
  });

  test('that stops the function leaves it unknown, for a human to settle', async () => {
    const { hr, session } = await openRuntime(allowAll);
    const controller = new AbortController();
    const { id, status } = await session.guard({ ...pay, signal: controller.signal }, (_, { signal }) => {
      controller.abort();
      signal.throwIfAborted();
    });
    expect(status).toBe('unknown');
    expect((await session.guard(pay, () => 'again')).status).toBe('unknown');
    expect(await hr.inbox()).toMatchObject([{ id, state: 'unknown' }]);
    expect(await hr.prompts.settle(id, { as: 'retry' })).toEqual({ status: 'recorded' });
    expect(await session.guard(pay, () => 'again')).toMatchObject({ value: 'again', replayed: false });
  });

  test('that stops the function only after another try was allowed leaves the call free to be settled', async () => {
    const { hr, session, world, clock } = await openFaultyRuntime();
    const controller = new AbortController();
    const [started, work] = [deferred(), deferred()];
    const request = { ...pay, signal: controller.signal, onOpen: ({ id }) => hr.prompts.approve(id) };
    const outcome = session.guard(request, () => (started.resolve(), work.promise));
    await started.promise;
    controller.abort();
    const { id } = await outcome;
    world.verdict = 'unknown';
    expect(await hr.prompts.settle(id, { as: 'retry' })).toEqual({ status: 'recorded' });

    world.verdict = 'alive';
    work.reject(new Error('It stopped.'));
    await clock.advance(24 * 3_600_000);
    expect(await hr.prompts.settle(id, { as: 'done' })).toEqual({ status: 'recorded' });
  });

  test('that the function ignores returns at once, and the late result still settles it', async () => {
    const runtime = await openRuntime();
    const controller = new AbortController();
    const { id, outcome, finish } = await running(runtime, { signal: controller.signal });
    controller.abort();
    expect((await outcome).status).toBe('unknown');
    expect((await runtime.hr.prompts.settle(id, { as: 'retry' })).status).toBe('running');
    finish.resolve('paid');
    await eventWith(runtime.hr, { id, to: 'succeeded' });
    expect((await runtime.session.guard(pay, () => 'again')).value).toBe('paid');
  });

  test('that the function answers with a value gives that value', async () => {
    const { session } = await openRuntime(allowAll);
    const controller = new AbortController();
    const outcome = await session.guard({ ...pay, signal: controller.signal }, async (_, { signal }) => {
      queueMicrotask(() => controller.abort());
      await once(signal, 'abort');
      return 'partial';
    });
    expect(outcome).toMatchObject({ status: 'succeeded', value: 'partial' });
  });

  test('by `close()` is recorded before the store closes', async () => {
    const runtime = await openRuntime();
    const { id, outcome, signal } = await running(runtime);
    await runtime.hr.close();
    expect([signal.reason.code, (await outcome).status]).toEqual(['closed', 'unknown']);
    expect((await (await runtime.another()).hr.prompts.get(id)).state).toBe('unknown');
  });
});

describe('close', () => {
  test('hands back a claim that has not been used, and keeps a result that is already known', async () => {
    const { hr, session, another } = await openRuntime(allowAll);
    const run = vi.fn(() => 'paid');
    const quit = () => (void hr.close(), 'bye');
    const [first, second] = await Promise.allSettled([
      session.guard({ tool: 'quit', key: 1 }, quit),
      session.guard(pay, run),
    ]);
    await hr.close();
    expect([first.value.value, second.reason.code, run.mock.calls.length]).toEqual(['bye', 'closed', 0]);
    const later = (await another()).session;
    expect(await later.guard({ tool: 'quit', key: 1 }, run)).toMatchObject({ value: 'bye', replayed: true });
    expect(await later.guard(pay, run)).toMatchObject({ value: 'paid', replayed: false });
  });

  test('keeps a prompt that a running call had opened, and lets that call be settled', async () => {
    const { hr, session, another } = await openRuntime();
    const inner = deferred();
    const outer = session.guard(approving(hr), (_, { signal }) =>
      session.ask({ title: 'Sure?', signal, onOpen: inner.resolve }),
    );
    const { id } = await inner.promise;
    await hr.close();
    const { prompts } = (await another()).hr;
    expect((await prompts.get(id)).state).toBe('pending');
    expect(await prompts.settle((await outer).id, { as: 'retry' })).toEqual({ status: 'recorded' });
  });

  test('rejects `guardAll`, since `failed` would invite a repeat', async () => {
    const { hr, session } = await openRuntime();
    const { outcome } = await opened((onOpen) => session.guardAll([{ ...pay, onOpen, run: () => 'paid' }]));
    await hr.close();
    await expect(outcome).rejects.toMatchObject({ code: 'closed' });
  });
});

describe('the lease', () => {
  /** A runner, and an onlooker whose probes of it give `verdict`. */
  async function watched(verdict) {
    const runner = await openFaultyRuntime();
    const onlooker = await openFaultyRuntime(runner);
    onlooker.world.verdict = verdict;
    const call = await running(runner);
    return { ...call, clock: runner.clock, onlooker, look: () => onlooker.hr.prompts.get(call.id) };
  }

  test('is renewed while the function runs', async () => {
    const { clock, look } = await watched('unknown');
    await clock.advance(600_000);
    expect(await look()).toMatchObject({ state: 'running', overdue: undefined });
  });

  test('that lapses only marks a live runner overdue, until it renews', async () => {
    const { clock, look, onlooker, id } = await watched('alive');
    clock.step(HOUR);
    expect(await look()).toMatchObject({ state: 'running', overdue: true });
    expect((await onlooker.hr.prompts.settle(id, { as: 'retry' })).status).toBe('running');
    await clock.advance(30_001);
    expect(await look()).toMatchObject({ state: 'running', overdue: undefined });
  });

  test('decides for a runner that cannot be probed, whose late result still counts', async () => {
    const { clock, look, finish, outcome } = await watched('unknown');
    clock.step(89_999);
    expect((await look()).state).toBe('running');
    clock.step(1);
    expect((await look()).state).toBe('unknown');
    finish.resolve('paid');
    await outcome;
    expect((await look()).state).toBe('succeeded');
  });

  test('does not protect a runner that is gone', async () => {
    const { onlooker } = await watched('gone');
    expect(await onlooker.session.guard(pay, () => 'again')).toMatchObject({
      status: 'unknown',
      replayed: true,
    });
  });

  test('a runner that comes back to a settled call is told to stop, and changes nothing', async () => {
    const { clock, look, onlooker, id, signal, finish } = await watched('unknown');
    clock.step(HOUR);
    expect(await onlooker.hr.prompts.settle(id, { as: 'done', by: 'ann' })).toEqual({ status: 'recorded' });
    await clock.advance(30_001);
    expect(signal.aborted).toBe(true);
    finish.resolve('paid');
    await eventWith(onlooker.hr, { event: 'succeed', receipt: 'stale' });
    expect(await look()).toMatchObject({
      state: 'succeeded',
      decisions: [{ type: 'approve' }, { type: 'settle', by: 'ann' }],
    });
    expect(await onlooker.session.guard(pay, () => 'again')).toMatchObject({
      status: 'succeeded',
      valueKept: false,
    });
  });

  test('its token is not in the journal', async () => {
    const { onlooker } = await watched('alive');
    const [claim] = (await history(onlooker.hr)).filter(({ event }) => event === 'claim');
    expect(Object.keys(claim).toSorted()).toEqual([
      'at',
      'by',
      'event',
      'from',
      'id',
      'inputDigest',
      'kind',
      'receipt',
      'seq',
      'session',
      'to',
    ]);
  });
});

describe('nesting', () => {
  test('a call may guard further calls, and those are answered in any order', async () => {
    const { hr, session } = await openRuntime();
    const outer = await session.guard(approving(hr), async () => {
      const inner = (n) => opened((onOpen) => session.guard({ tool: 'step', key: n, onOpen }, () => n));
      const [one, two] = await Promise.all([inner(1), inner(2)]);
      await hr.prompts.approve(two.id);
      const second = await two.outcome;
      await hr.prompts.deny(one.id);
      return [(await one.outcome).status, second.value];
    });
    expect(outer.value).toEqual(['denied', 2]);
  });

  test('a call that guards itself, at any depth, throws `deadlock`', async () => {
    const { session } = await openRuntime(allowAll);
    const outer = await session.guard(pay, () =>
      session.guard({ tool: 'step', key: 1 }, () => session.guard(pay, () => 0)),
    );
    expect(outer.value.error.code).toBe('deadlock');
  });

  test('does not count a call that has ended, though it began the next', async () => {
    const { session } = await openRuntime({ store: ':memory:', ...allowAll });
    const last = deferred();
    const turn = (n) =>
      session
        .guard({ tool: 'step', key: n }, () =>
          n < 120 ? void setImmediate(() => turn(n + 1)) : last.resolve(n),
        )
        .catch(last.reject);
    void turn(1);
    expect(await last.promise).toBe(120);
  });

  test('stops at a hundred levels', async () => {
    const { session } = await openRuntime(allowAll);
    let refusal;
    const nest = (depth) =>
      session
        .guard({ tool: 'step', key: depth }, () => nest(depth + 1).then(() => {}))
        .catch((error) => (refusal = { depth, code: error.code }));
    await nest(1);
    expect(refusal).toEqual({ depth: 101, code: 'limit_exceeded' });
  });

  test("a command started with the call's environment cannot answer on that store, or guard the same call", async () => {
    const runtime = await openFaultyRuntime();
    const { env } = await running(runtime);
    const { id } = await runtime.session.raise({ title: 'Go?' });
    const inside = await openFaultyRuntime({ ...runtime, env });
    const { prompts } = inside.hr;
    const refusals = await Promise.all(
      [
        prompts.approve(id),
        prompts.deny(id),
        prompts.reply(id, 'x'),
        prompts.settle(id, { as: 'done' }),
        inside.session.guard(pay, () => 0),
      ].map((attempt) => attempt.catch(({ code }) => code)),
    );
    expect(refusals).toEqual(['forbidden', 'forbidden', 'forbidden', 'forbidden', 'deadlock']);

    const elsewhere = await openFaultyRuntime({ env });
    expect(await elsewhere.hr.prompts.approve((await elsewhere.session.raise({ title: 'Go?' })).id)).toEqual({
      status: 'recorded',
    });
  });
});
