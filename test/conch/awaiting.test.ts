import { describe, expect, test, vi } from 'vitest';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, eventWith, history, opened } from '../support/runtime.js';
import { lossOf, MINUTE, openConch, SECOND, withConch } from './support.js';

async function awaiting(runtime, expiresIn = '30m') {
  const turn = await runtime.take('a');
  expect(await turn.markAwaitingHuman({ expiresIn })).toEqual({ status: 'recorded' });
  return { turn, ...runtime };
}

describe('a wait for a human', () => {
  test('outlasts the hold time, the lease, the longest turn and a release, to its own deadline', async () => {
    const { turn, line, clock, summary } = await awaiting(await openConch());
    const next = await line('b');
    await turn.hold();
    await clock.advance(10 * MINUTE);
    expect(await turn.release()).toEqual({ status: 'recorded' });
    await clock.advance(20 * MINUTE - 1);
    expect(await summary()).toBe('awaitingHuman a | b');
    await clock.advance(1);
    expect((await next.outcome).status).toBe('acquired');
  });

  test("outlasts its holder's death, and then passes on", async () => {
    const holder = await awaiting(withConch(await openFaultyRuntime()));
    const { conch, world, clock, summary } = withConch(await openFaultyRuntime(holder));
    world.probe = ({ pid }) => (pid === world.pid ? 'alive' : 'gone');
    expect(await conch.acquire('b', { wait: 0 })).toMatchObject({
      status: 'timedOut',
      reason: '"a" awaits a human until 2030-01-01T00:30:00.000Z.',
    });
    expect(await conch.isAwaitingHuman()).toBe(true);
    clock.step(30 * MINUTE);
    expect([await conch.isAwaitingHuman(), await summary()]).toEqual([false, 'idle']);
  });

  test('outlasts `close()`', async () => {
    const { hr, another } = await awaiting(await openConch());
    await hr.close();
    expect(await withConch(await another()).summary()).toBe('awaitingHuman a');
  });

  test('gives the floor back to a holder that has not released it', async () => {
    const { turn, line, clock, summary } = await awaiting(await openConch());
    await line('b');
    await clock.advance(20 * MINUTE);
    expect(await turn.resolveAwaitingHuman()).toEqual({ status: 'recorded' });
    expect(await turn.resolveAwaitingHuman()).toEqual({ status: 'notAwaiting' });
    await clock.advance(4 * MINUTE);
    expect([await summary(), turn.signal.aborted]).toEqual(['active a | b', false]);
  });

  test('can be resolved after the release, which then takes effect', async () => {
    const { turn, summary } = await awaiting(await openConch());
    await turn.release();
    await turn.resolveAwaitingHuman();
    expect(await summary()).toBe('idle');
  });

  test('is moved, either way, by marking again', async () => {
    const { conch, turn, clock } = await awaiting(await openConch());
    const before = (await conch.status()).holder;
    await clock.advance(MINUTE);
    await turn.markAwaitingHuman();
    expect((await conch.status()).holder).toEqual({ ...before, expiresAt: '2030-01-01T00:06:00.000Z' });
  });

  test('lets the original holder back in at once, and goes on', async () => {
    const { turn, take, summary } = await awaiting(await openConch());
    await turn.release();
    const again = await take('a');
    expect([again.token, await summary()]).toEqual([turn.token, 'awaitingHuman a']);
    await again.resolveAwaitingHuman();
    expect(await summary()).toBe('active a');
  });

  test.for([
    ['another session in its process', 'b', {}],
    ['its session in another process', 'a', { pid: 2 }],
    ['a later process with its pid', 'a', { startTime: 99 }],
    ['the same pid on another host', 'a', { host: 'elsewhere' }],
  ])('takes %s for a stranger', async ([, session, difference]) => {
    const self = { pid: 1, startTime: 7 };
    const holder = await awaiting(withConch(await openFaultyRuntime({ self })));
    const { conch } = withConch(await openFaultyRuntime({ ...holder, self: { ...self, ...difference } }));
    expect((await conch.acquire(session, { wait: 0 })).status).toBe('timedOut');
  });

  test('takes an identity that cannot be confirmed for a stranger', async () => {
    const { conch } = await awaiting(withConch(await openFaultyRuntime({ self: { startTime: -1 } })));
    expect((await conch.acquire('a', { wait: 0 })).status).toBe('timedOut');
  });

  test('makes a skipper wait like anyone else', async () => {
    const { turn, line, summary } = await awaiting(await openConch());
    await line('b');
    await line('alarm', { skip: true });
    await turn.resolveAwaitingHuman();
    expect(await summary()).toBe('active a | b alarm');
  });

  test('tells a skipper that is already speaking to stop', async () => {
    const { take } = await openConch();
    const [turn, skipper] = [await take('a'), await take('alarm', { skip: true })];
    await turn.markAwaitingHuman();
    expect((await lossOf(skipper)).code).toBe('humanAwaited');
  });

  test('is ended by no operator, except with force', async () => {
    const { conch, turn, line, summary } = await awaiting(await openConch());
    await line('b');
    const next = await line('c');
    const receipts = [await conch.give('c'), await conch.bump(), await conch.clear()];
    expect(receipts.map(({ status }) => status)).toEqual(['recorded', 'awaitingHuman', 'awaitingHuman']);
    expect(await summary()).toBe('awaitingHuman a | c b');
    await conch.clear({ force: true });
    expect([(await lossOf(turn)).code, (await next.outcome).status]).toEqual(['cleared', 'acquired']);
  });
});

describe("acquires by the holder's own session, while a human is awaited,", () => {
  test.for([
    ['a mark', ({ take }) => take('a').then((turn) => turn.markAwaitingHuman())],
    ['a released mark', (runtime) => awaiting(runtime).then(({ turn }) => turn.release())],
    ['a prompt', ({ hr }) => hr.session('a').raise({ title: 'Ship it?', conch: 'default' })],
  ])('enter one at a time after %s', async ([, begin]) => {
    const runtime = await openConch();
    await begin(runtime);
    const outcomes = await Promise.all([1, 2].map(() => runtime.conch.acquire('a', { wait: 0 })));
    expect(outcomes.map(({ status }) => status)).toEqual(['acquired', 'timedOut']);
  });

  test('follow one another within the wait, ahead of other sessions', async () => {
    const { turn, take, line, summary } = await awaiting(await openConch());
    await line('b');
    const [first, second, third] = [await take('a'), await line('a'), await line('a')];
    await first.release();
    expect([(await second.outcome).turn.token, await summary()]).toEqual([
      turn.token,
      'awaitingHuman a | b a',
    ]);
    await (await second.outcome).turn.hold();
    expect([(await third.outcome).turn.token, turn.signal.aborted]).toEqual([turn.token, false]);
  });

  test('give the floor back to the holder when the wait ends, and the rest wait for their own turns', async () => {
    const { turn, take, line, summary } = await awaiting(await openConch());
    const [guest, next] = [await take('a'), await line('a')];
    await turn.resolveAwaitingHuman();
    expect([(await lossOf(guest)).code, await summary()]).toEqual(['resumedElsewhere', 'active a | a']);
    await turn.release();
    expect((await next.outcome).turn.token).toBe(turn.token + 1);
  });

  test('take the turn over by resolving the wait', async () => {
    const { turn, take, summary } = await awaiting(await openConch());
    const guest = await take('a');
    await guest.resolveAwaitingHuman();
    expect([(await lossOf(turn)).code, guest.signal.aborted]).toEqual(['resumedElsewhere', false]);
    await guest.release();
    expect(await summary()).toBe('idle');
  });

  test('still get a turn if the wait ends just as they are let in', async () => {
    const { turn, take, line } = await awaiting(await openConch());
    const [guest, next] = [await take('a'), await line('a')];
    await Promise.all([guest.release(), turn.resolveAwaitingHuman(), turn.release()]);
    expect((await next.outcome).status).toBe('acquired');
  });
});

describe('a prompt on a conch', () => {
  const question = { title: 'Ship it?', conch: 'default', key: 1 };

  test('takes a free floor, and an answer from any process frees it in the same commit', async () => {
    const { hr, session, conch, line, another } = await openConch();
    const { id, outcome } = await opened((onOpen) => session.ask({ ...question, conch, onOpen }));
    expect((await conch.status()).holder).toMatchObject({
      session: 'agent',
      state: 'awaitingHuman',
      prompts: [id],
      expiresAt: '2030-01-01T00:05:00.000Z',
    });
    const next = await line('b');

    const human = await openFaultyRuntime(await another());
    const commits = [];
    human.world.afterCommit = ({ journal }) => commits.push(journal.map(({ kind, to }) => `${kind} ${to}`));
    await human.hr.prompts.approve(id);
    expect(commits).toEqual([['prompt approved.recorded', 'conch granted']]);
    expect([(await outcome).status, (await next.outcome).status]).toEqual(['approved', 'acquired']);
    expect(await hr.inbox()).toEqual([]);
  });

  test('is queued until the floor comes, and only then is announced and begins to expire', async () => {
    const { hr, session, take, clock } = await openConch();
    const turn = await take('a');
    const onOpen = vi.fn();
    const outcome = session.ask({ ...question, expiresIn: '1m', onOpen });
    await clock.advance(3 * MINUTE);
    expect([await hr.inbox(), onOpen.mock.calls]).toEqual([[], []]);
    expect(await hr.prompts.list()).toMatchObject([{ state: 'queued', conch: 'default' }]);

    await turn.release();
    await clock.advance(MINUTE);
    expect(onOpen.mock.calls).toMatchObject([[{ state: 'pending', expiresAt: '2030-01-01T00:04:00.000Z' }]]);
    expect([(await outcome).status, session.humanWaitMs()]).toEqual(['expired', MINUTE]);
  });

  test('is announced when it opens, even if its asker is not waiting', async () => {
    const { session, take } = await openConch();
    const turn = await take('a');
    const announced = deferred();
    const { id } = await session.raise({ ...question, onOpen: announced.resolve });
    await turn.release();
    expect((await announced.promise).id).toBe(id);
  });

  test('keeps its place with no process, and opens without one', async () => {
    const holder = await openConch();
    const turn = await holder.take('a');
    const asker = await holder.another();
    const { id } = await asker.session.raise(question);
    await asker.hr.close();
    await holder.line('b');
    await turn.release();
    expect([await holder.summary(), (await holder.hr.prompts.get(id)).state]).toEqual([
      'awaitingHuman agent | b',
      'pending',
    ]);
  });

  test.for([
    ['approved', ({ hr, id }) => hr.prompts.approve(id)],
    ['denied', ({ hr, id }) => hr.prompts.deny(id)],
    ['cancelled', ({ session }) => session.cancel()],
    ['expired', ({ clock }) => clock.advance(5 * MINUTE)],
  ])('that is %s gives up its place, or its floor', async ([status, end]) => {
    const queued = await awaiting(await openConch());
    const free = await openConch();
    for (const runtime of [queued, free]) {
      const prompt = await runtime.session.raise(question);
      await end({ ...runtime, id: prompt.id });
      expect((await prompt.decision()).status).toBe(status);
    }
    expect([await queued.summary(), await free.summary()]).toEqual(['awaitingHuman a', 'idle']);
  });

  test('that a rule decides never touches the conch', async () => {
    const { hr, session } = await openConch({ config: { rules: [{ allow: 'read' }] } });
    expect((await session.guard({ ...question, tool: 'read' }, () => 'text')).value).toBe('text');
    expect(await history(hr, { kind: 'conch' })).toEqual([]);
  });

  test("marks its session's own turn, which goes on after the answer", async () => {
    const { hr, session, conch, summary } = await openConch();
    const { value } = await conch.withTurn(session, async (turn) => {
      await conch.enqueue('b');
      const { id } = await session.raise(question);
      const during = [await summary(), await turn.resolveAwaitingHuman()];
      await hr.prompts.approve(id);
      return [...during, await summary()];
    });
    expect(value).toEqual(['awaitingHuman agent | b', { status: 'awaitingHuman' }, 'active agent | b']);
  });

  test('from inside a turn shares it, whatever its session', async () => {
    const { session, conch } = await openConch();
    const { value } = await conch.withTurn(
      'a',
      async () => (await session.raise(question)) && conch.status(),
    );
    expect(value).toMatchObject({ state: 'awaitingHuman', holder: { session: 'a' }, queue: [] });
  });

  test('opens when its session gets the floor by another way', async () => {
    const { session, take, line, summary } = await openConch();
    const turn = await take('a');
    const own = await line('agent');
    await line('b');
    await session.raise(question);
    await turn.release();
    await own.outcome;
    expect(await summary()).toBe('awaitingHuman agent | b');
  });

  test('lets its asker take a turn to speak the question', async () => {
    const { hr, session, conch, summary } = await openConch();
    const onOpen = ({ id }) => conch.withTurn(session, () => hr.prompts.approve(id));
    expect((await session.ask({ ...question, onOpen })).status).toBe('approved');
    await eventWith(hr, { event: 'release' });
    expect(await summary()).toBe('idle');
  });

  test('is joined, and added to, by any process of its session; the turn ends with the last', async () => {
    const first = await openConch();
    const { id } = await first.session.raise({ ...question, expiresIn: '1h' });
    await first.hr.close();
    const { hr, session, conch, line, summary } = withConch(await first.another());
    await line('b');
    const rejoined = await opened((onOpen) => session.ask({ ...question, onOpen }));
    const added = await session.raise({ ...question, key: 2, expiresIn: '10m' });
    expect([rejoined.id, (await conch.status()).holder.expiresAt]).toEqual([id, '2030-01-01T01:00:00.000Z']);

    await hr.prompts.approve(id);
    await rejoined.outcome;
    expect((await conch.status()).holder).toMatchObject({
      prompts: [added.id],
      expiresAt: '2030-01-01T00:10:00.000Z',
    });
    await hr.prompts.approve(added.id);
    await eventWith(hr, { event: 'claim' });
    expect(await summary()).toBe('active b');
  });

  test("does not end the holder's own mark, unless that has passed", async () => {
    const { hr, turn, clock, summary } = await awaiting(await openConch(), '1m');
    const raise = (key) => hr.session('a').raise({ ...question, key });
    await hr.prompts.approve((await raise(1)).id);
    expect(await summary()).toBe('awaitingHuman a');
    const { id } = await raise(2);
    await clock.advance(2 * MINUTE);
    await hr.prompts.approve(id);
    expect([await summary(), turn.signal.aborted]).toEqual(['active a', false]);
  });

  test('whose turn was cleared stays open, and its answer leaves the next turn alone', async () => {
    const runtime = await openConch();
    const { id } = await runtime.session.raise(question);
    await runtime.conch.clear({ force: true });
    await awaiting(runtime);
    expect(await runtime.hr.prompts.approve(id)).toEqual({ status: 'recorded' });
    expect(await runtime.summary()).toBe('awaitingHuman a');
  });

  test("gets no credit against a deadline for another session's human", async () => {
    const { hr, session, clock, summary } = await awaiting(await openConch());
    const outcome = session.withDeadline('30s', () => session.ask(question));
    await clock.advance(30 * SECOND);
    expect(await outcome).toEqual({ status: 'timedOut' });
    await eventWith(hr, { to: 'cancelled' });
    expect(await summary()).toBe('awaitingHuman a');
  });

  test('is cancelled with its session, even straight after it was asked', async () => {
    const { session, summary } = await openConch();
    const outcome = session.ask({ ...question, wait: 0 });
    await session.cancel();
    expect([(await outcome).status, await summary()]).toEqual(['cancelled', 'idle']);
  });

  test('of several sessions open one after another, with nobody present', async () => {
    const { hr, clock } = await openConch();
    for (const name of ['a', 'b', 'c']) await hr.session(name).raise({ ...question, expiresIn: '1m' });
    clock.step(10 * MINUTE);
    const events = (await history(hr, { kind: 'prompt' })).filter(({ to }) => to !== 'queued');
    expect(events.map(({ session, to, at }) => `${at.slice(14, 16)} ${session} ${to}`)).toEqual([
      '00 a pending',
      '01 a expired',
      '01 b pending',
      '02 b expired',
      '02 c pending',
      '03 c expired',
    ]);
  });
});
