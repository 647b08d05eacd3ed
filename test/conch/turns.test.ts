import { describe, expect, test } from 'vitest';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { eventWith, history } from '../support/runtime.js';
import { lossOf, MINUTE, openConch, SECOND, withConch } from './support.js';

describe('a turn', () => {
  test('belongs to one caller, even within one process and one session', async () => {
    const { conch, take, line, summary } = await openConch();
    const first = await take('a');
    const second = await line('a');
    expect(await summary()).toBe('active a | a');
    expect(await first.release()).toEqual({ status: 'recorded' });
    const { turn } = await second.outcome;
    expect([first.token, turn.token, first.signal.aborted]).toEqual([1, 2, false]);
    await turn[Symbol.asyncDispose]();
    expect(await conch.status()).toEqual({ state: 'idle', holder: null, queue: [] });
  });

  test('of one conch does not touch another', async () => {
    const { hr, session, take } = await openConch();
    await take('a');
    expect((await hr.conch('phone').acquire(session, { wait: 0 })).status).toBe('acquired');
  });

  test('that is over cannot disturb its successor', async () => {
    const { conch, take, summary, another } = await openConch();
    const former = await take('a');
    const operator = (await another()).hr.conch();
    await operator.bump();
    const { turn: successor } = await operator.acquire('b');
    await successor.markAwaitingHuman();
    const acts = [
      former.hold(),
      former.resume(),
      former.markAwaitingHuman(),
      former.resolveAwaitingHuman(),
      former.adopt(process.pid),
      former.release(),
    ];
    expect((await Promise.all(acts)).map(({ status }) => status)).toEqual(Array(6).fill('stale'));
    expect([await summary(), await conch.isAwaitingHuman(), successor.signal.aborted]).toEqual([
      'awaitingHuman b',
      true,
      false,
    ]);
  });

  test('is released by `withTurn`, however its function ends', async () => {
    const { conch, summary } = await openConch();
    expect(await conch.withTurn('a', ({ token }) => token)).toEqual({ status: 'finished', value: 1 });
    await expect(conch.withTurn('a', () => Promise.reject(new Error('Oops.')))).rejects.toThrow('Oops.');
    expect(await summary()).toBe('idle');
  });

  test('whose release cannot be committed is released as soon as it can', async () => {
    const { take, world, clock, summary } = withConch(await openFaultyRuntime());
    const turn = await take('a');
    world.beforeCommit = diskFull;
    await expect(turn.release()).rejects.toMatchObject({ code: 'store_full' });
    await clock.advance(SECOND);
    world.beforeCommit = () => {};
    await clock.advance(5 * SECOND);
    expect(await summary()).toBe('idle');
  });
});

describe('the queue', () => {
  test('is served in order, and a newcomer never passes it', async () => {
    const { conch, take, another, hr } = await openConch();
    const other = (await another()).hr.conch();
    const holder = await take('a');
    const order = [];
    const turns = [];
    for (const [via, name] of [
      [conch, 'b'],
      [other, 'c'],
      [conch, 'd'],
    ]) {
      turns.push(via.withTurn(name, () => order.push(name)));
      await eventWith(hr, { by: name, receipt: 'queued' });
    }
    await Promise.all([holder.release(), conch.withTurn('newcomer', () => order.push('newcomer')), ...turns]);
    expect(order).toEqual(['b', 'c', 'd', 'newcomer']);
  });

  test('is promoted by the very event that frees the conch', async () => {
    const { hr, take, line } = await openConch();
    const holder = await take('a');
    await line('b');
    await holder.release();
    expect(await eventWith(hr, { event: 'release' })).toMatchObject({
      from: 'active',
      to: 'granted',
      by: 'a',
      holder: 'b',
      session: 'b',
      turn: 2,
    });
  });

  test('loses a waiter that times out, and tells it who has the floor', async () => {
    const { take, line, clock, summary } = await openConch();
    await take('a');
    const { outcome } = await line('b', { wait: '10s' });
    await line('c');
    await clock.advance(10 * SECOND);
    expect(await outcome).toMatchObject({
      status: 'timedOut',
      holder: { session: 'a', state: 'active', pid: process.pid },
      reason: '"a" has the conch.',
    });
    expect(await summary()).toBe('active a | c');
  });

  test.for(['release', 'claim'])(
    'passes on what a waiter got, if it is cancelled just after the %s',
    async (event) => {
      const { take, line, world } = withConch(await openFaultyRuntime());
      const controller = new AbortController();
      const holder = await take('a');
      const [b, c] = [await line('b', { signal: controller.signal }), await line('c')];
      world.afterCommit = (changes) => journals(changes, event) && controller.abort();
      await holder.release();
      expect([(await b.outcome).status, (await c.outcome).status]).toEqual(['cancelled', 'acquired']);
    },
  );

  test('is not joined by a caller whose signal has already aborted', async () => {
    const { hr, conch } = await openConch();
    expect((await conch.acquire('a', { signal: AbortSignal.abort() })).status).toBe('cancelled');
    expect(await history(hr)).toEqual([]);
  });

  test('is left when an enclosing deadline passes', async () => {
    const { hr, session, conch, take, clock, summary } = await openConch();
    await take('a');
    void session.withDeadline('5s', () => conch.acquire(session));
    await clock.advance(5 * SECOND);
    await eventWith(hr, { event: 'leave' });
    expect(await summary()).toBe('active a');
  });
});

describe('a ticket', () => {
  test('is told by event when its turn comes, and can be claimed from another process, once', async () => {
    const { hr, conch, take, another } = await openConch();
    const holder = await take('a');
    const { ticket, position } = await conch.enqueue('b');
    expect([position, (await conch.acquire('b', { ticket, wait: 0 })).status]).toEqual([1, 'timedOut']);
    await holder.release();
    expect(await eventWith(hr, { granted: ticket })).toMatchObject({ session: 'b', to: 'granted' });

    expect((await conch.acquire('thief', { ticket })).status).toBe('stale');
    const claims = await Promise.all(
      [conch, (await another()).hr.conch()].map((via) => via.acquire('b', { ticket })),
    );
    expect(claims.map(({ status }) => status).toSorted((a, b) => a.localeCompare(b))).toEqual([
      'acquired',
      'stale',
    ]);
  });

  test('lapses 30 s after the floor came free, however long it had queued', async () => {
    const { conch, take, line, clock, summary } = await openConch();
    const holder = await take('a');
    const { ticket } = await conch.enqueue('b');
    const next = await line('c');
    await clock.advance(2 * MINUTE);
    await holder.release();
    await clock.advance(30 * SECOND - 1);
    expect(await summary()).toBe('granted b | c');
    await clock.advance(1);
    expect([(await next.outcome).status, (await conch.acquire('b', { ticket })).status]).toEqual([
      'acquired',
      'stale',
    ]);
  });

  test('can be given back, which no other place can', async () => {
    const { conch, line, summary } = await openConch();
    const [granted, queued] = [await conch.enqueue('a'), await conch.enqueue('b')];
    const caller = await line('c');
    const places = [(await conch.status()).queue[1], queued, queued, granted];
    const receipts = [];
    for (const { ticket } of places) receipts.push((await conch.leave(ticket)).status);
    expect(receipts).toEqual(['notFound', 'recorded', 'notFound', 'recorded']);
    await caller.outcome;
    expect(await summary()).toBe('active c');
  });
});

describe('a hold', () => {
  test('keeps the floor until it lapses, and each hold starts that time over', async () => {
    const { take, line, clock, summary } = await openConch();
    const turn = await take('a');
    const next = await line('b');
    await turn.hold();
    await clock.advance(9 * SECOND);
    await turn.hold();
    await clock.advance(10 * SECOND - 1);
    expect(await summary()).toBe('held a | b');
    await clock.advance(1);
    expect([(await next.outcome).status, (await lossOf(turn)).code]).toEqual(['acquired', 'holdLapsed']);
  });

  test('is resumed by its owner at once', async () => {
    const { take, line, clock, summary } = await openConch();
    const turn = await take('a');
    await line('b');
    await turn.hold();
    expect(await turn.resume()).toEqual({ status: 'recorded' });
    await clock.advance(MINUTE);
    expect(await summary()).toBe('active a | b');
  });

  test("is taken over by its owner's next acquire, so that only one of them speaks", async () => {
    const { conch, take, summary } = await openConch();
    const first = await take('a');
    await first.hold();
    expect((await conch.acquire('b', { wait: 0 })).reason).toBe('"a" holds the conch between utterances.');
    const second = await take('a');
    expect([second.token, (await lossOf(first)).code, (await first.resume()).status]).toEqual([
      1,
      'resumedElsewhere',
      'stale',
    ]);
    await second.release();
    expect(await summary()).toBe('idle');
  });
});

describe('the lease', () => {
  /** A holder, and an onlooker whose probes of it give `verdict`. */
  async function watched(verdict) {
    const holder = withConch(await openFaultyRuntime());
    const onlooker = withConch(await openFaultyRuntime(holder));
    onlooker.world.verdict = verdict;
    return { turn: await holder.take('a'), ...onlooker };
  }

  test('is renewed for as long as the holder runs', async () => {
    const { turn, clock, summary } = await watched('unknown');
    await clock.advance(60 * MINUTE);
    expect([await summary(), turn.signal.aborted]).toEqual(['active a', false]);
  });

  test.for([
    ['alive', 5 * MINUTE],
    ['unknown', 90 * SECOND],
  ])('of a frozen holder that probes as %s ends after %i ms, and it is told', async ([verdict, leaseMs]) => {
    const { turn, clock, summary } = await watched(verdict);
    clock.step(leaseMs - 1);
    expect(await summary()).toBe('active a');
    clock.step(1);
    expect([await summary(), (await lossOf(turn)).code]).toEqual(['idle', 'leaseOver']);
  });

  test('does not keep the floor for a holder that is gone: status and acquire agree', async () => {
    const { summary } = await watched('gone');
    expect(await summary()).toBe('idle');
    const { conch, world } = await watched('alive');
    world.probe = ({ pid }) => (pid === world.pid ? 'alive' : 'gone');
    expect((await conch.acquire('b', { wait: 0 })).status).toBe('acquired');
  });
});

describe('the longest turn', () => {
  test('counts from when someone began to wait, across holds', async () => {
    const { conch, take, line, clock } = await openConch();
    const turn = await take('a');
    await clock.advance(20 * MINUTE);
    const next = await line('b');
    await clock.advance(4 * MINUTE);
    await turn.hold();
    await turn.resume();
    expect((await conch.status()).holder.expiresAt).toBe('2030-01-01T00:25:00.000Z');
    await clock.advance(MINUTE);
    expect([(await lossOf(turn)).code, (await next.outcome).status]).toEqual(['tooLong', 'acquired']);
  });

  test('no longer applies once nobody waits', async () => {
    const { take, line, clock, summary } = await openConch();
    await take('a');
    await line('b', { wait: '4m' });
    await clock.advance(20 * MINUTE);
    expect(await summary()).toBe('active a');
  });
});

describe('re-entering', () => {
  test('inside `withTurn` shares the turn, which ends at the last release', async () => {
    const { conch, summary } = await openConch();
    const { value: inner } = await conch.withTurn('a', async () => {
      await conch.withTurn('library', () => {});
      expect(await summary()).toBe('active a');
      return (await conch.acquire('a')).turn;
    });
    expect([inner.token, await summary()]).toEqual([1, 'active a']);
    await inner.release();
    expect(await summary()).toBe('idle');
  });

  test("works for a command with the turn's environment, on that conch and while that turn lasts", async () => {
    const parent = withConch(await openFaultyRuntime());
    const turn = await parent.take('a');
    await parent.hr.conch('phone').acquire('b');
    const child = withConch(await openFaultyRuntime({ ...parent, env: turn.env }));
    expect((await child.take('child')).token).toBe(turn.token);
    expect((await child.hr.conch('phone').acquire('child', { wait: 0 })).status).toBe('timedOut');
    await parent.conch.bump();
    await parent.take('b');
    expect((await child.conch.acquire('child', { wait: 0 })).status).toBe('timedOut');
  });

  test('an inner hold does not put a speaking outer turn at risk', async () => {
    const { conch, clock, summary } = await openConch();
    const { value } = await conch.withTurn('a', async () => {
      await (await conch.acquire('a')).turn.hold();
      await clock.advance(MINUTE);
      return summary();
    });
    expect([value, await summary()]).toEqual(['active a', 'held a']);
  });
});

describe('an operator', () => {
  test('gives the next turn, and the holder keeps its own', async () => {
    const { hr, conch, take, line, summary } = await openConch();
    await take('a');
    await line('b');
    await line('c');
    const { ticket } = await conch.enqueue('d');
    const receipts = [
      await conch.give('c', { by: 'ann' }),
      await conch.give(ticket),
      await conch.give('nobody'),
      await conch.give('a'),
    ];
    expect(receipts.map(({ status }) => status)).toEqual(['recorded', 'recorded', 'notFound', 'notFound']);
    expect(await summary()).toBe('active a | d c b');
    expect(await eventWith(hr, { event: 'give' })).toMatchObject({ by: 'ann', waiter: 'c' });
  });

  test.for([
    ['bump', 'bumped', 'The turn was bumped by ann.'],
    ['clear', 'cleared', 'The conch was cleared by ann.'],
  ])('ends a turn with %s, and its holder is told why', async ([verb, code, message]) => {
    const { hr, take, line, another } = await openConch();
    const operator = (await another()).hr.conch();
    expect(await operator[verb]()).toEqual({ status: 'idle' });
    const turn = await take('a');
    const next = await line('b');
    expect(await operator[verb]({ by: 'ann' })).toEqual({ status: 'recorded' });
    expect(await lossOf(turn)).toMatchObject({ name: 'TurnLost', code, message });
    expect((await next.outcome).status).toBe('acquired');
    expect(await eventWith(hr, { event: verb, receipt: 'recorded' })).toMatchObject({
      by: 'ann',
      reason: code,
    });
  });
});

describe('skipping', () => {
  test('speaks out of turn, and disturbs nobody', async () => {
    const { take, line, summary } = await openConch();
    await take('a');
    await line('b');
    const skipper = await take('alarm', { skip: true });
    expect([skipper.skipped, await skipper.markAwaitingHuman(), await skipper.release()]).toEqual([
      true,
      { status: 'stale' },
      { status: 'stale' },
    ]);
    expect(await summary()).toBe('active a | b');
  });

  test('takes a real turn when the floor is free', async () => {
    const { take, summary } = await openConch();
    expect([(await take('alarm', { skip: true })).skipped, await summary()]).toEqual([false, 'active alarm']);
  });
});

test('close releases turns and leaves the queue', async () => {
  const { hr, conch, take, line, another } = await openConch();
  const turn = await take('a');
  const waiting = await line('b');
  const late = conch.acquire('c');
  late.catch(() => {});
  await hr.close();
  expect(turn.signal.reason.code).toBe('closed');
  await expect(waiting.outcome).rejects.toMatchObject({ code: 'closed' });
  await expect(late).rejects.toMatchObject({ code: 'closed' });
  expect(await withConch(await another()).summary()).toBe('idle');
});

test.for([
  ['a session that is no name', (conch) => conch.acquire(7), 'session'],
  ['a misspelt option', (conch) => conch.acquire('b', { wiat: 0 }), 'wiat'],
  ['a wait with no unit', (conch) => conch.acquire('b', { wait: '30' }), 'wait'],
  ['a mark that never ends', (_, turn) => turn.markAwaitingHuman({ expiresIn: '366d' }), '365d'],
])('%s is refused, and the holder keeps its turn', async ([, misuse, cause]) => {
  const { conch, take, summary } = await openConch();
  await expect(misuse(conch, await take('a'))).rejects.toThrow(cause);
  expect(await summary()).toBe('active a');
});

test('the last in a long line still gets the floor when all those ahead have died', async () => {
  const holder = withConch(await openFaultyRuntime());
  await holder.take('a');
  const waiters = [];
  for (const name of ['b', 'c', 'd']) {
    const runtime = withConch(
      await openFaultyRuntime({ ...holder, self: name === 'd' ? { pid: process.pid } : {} }),
    );
    waiters.push({ ...runtime, ...(await runtime.line(name)) });
  }
  const last = waiters[2];
  last.world.probe = ({ pid }) => (pid === process.pid ? 'alive' : 'gone');
  expect((await last.outcome).status).toBe('acquired');
});

describe.for(['bump', 'clear'])('a %s that names a turn', (verb) => {
  test('ends that turn, and is stale for whatever follows it', async () => {
    const { conch, take, summary } = await openConch();
    const { token } = await take('a');
    const { ticket } = await conch.enqueue('b');
    const late = async () => [(await conch[verb]({ turn: token })).status, await summary()];
    expect(await late()).toEqual(['recorded', 'granted b']);
    expect(await late()).toEqual(['stale', 'granted b']);
    const next = await take('b', { ticket });
    expect(await late()).toEqual(['stale', 'active b']);
    await next.hold();
    expect(await late()).toEqual(['stale', 'held b']);
    await next.markAwaitingHuman();
    expect(await late()).toEqual(['stale', 'awaitingHuman b']);
    expect(await conch.clear({ turn: token, force: true })).toEqual({ status: 'stale' });
    await conch.clear({ turn: next.token, force: true });
    expect(await late()).toEqual(['stale', 'idle']);
  });
});
