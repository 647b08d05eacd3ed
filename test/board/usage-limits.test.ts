import { describe, expect, test } from 'vitest';
import { deferred, eventWith } from '../support/runtime.js';
import { MINUTE, openBoard, SECOND, sh, withBoard } from './support.js';

const HOUR = 60 * MINUTE;
const reason = 'The five-hour limit is reached.';
const timeIn = (clock, ms) => new Date(clock.now() + ms).toISOString();

describe('a usage limit', () => {
  test("holds back all of that worker's tasks, in every process, until it resets", async () => {
    const { add, claim, clock, another, stateOf } = await openBoard();
    const [a] = [await add('a'), await add('b')];
    const until = timeIn(clock, 3 * HOUR);
    expect(await (await claim()).pause({ reason, until })).toEqual({ status: 'recorded' });

    const later = withBoard(await another());
    const pause = { agent: 'w', reason, until, task: a.id };
    expect(await later.board.list()).toMatchObject([
      { state: 'scheduled', pause, attempts: [{ outcome: 'paused', text: reason }] },
      { state: 'ready', pause, standing: { why: `w is paused by a usage limit. ${reason}`, until } },
    ]);
    await clock.advance(3 * HOUR - 1);
    expect((await later.board.claim({ worker: 'w' })).status).toBe('empty');
    await clock.advance(1);
    expect((await later.claim()).task).toMatchObject({ key: 'a', pause: undefined });
    expect(await stateOf('b')).toBe('ready');
  });

  test("leaves other workers' tasks to run, however far back in the line they are", async () => {
    const { board, add, dispatch, reaches } = await openBoard();
    for (const key of ['a', 'b', 'c']) await add(key, { assignee: 'claude', priority: 1 });
    await add('d', { assignee: 'codex' });
    const handler = (attempt) => attempt.task.assignee === 'claude' && attempt.pause({ reason });
    dispatch({ handler, concurrency: 1 });
    await reaches('d', 'done');
    expect((await board.list()).map(({ attempts }) => attempts.length)).toEqual([1, 0, 0, 1]);
  });

  test('is waited out by a drain, with no failure counted however often it comes', async () => {
    const { hr, board, add, dispatch, clock } = await openBoard({
      config: { board: { failures: 1, rateLimits: 0, recoveries: 0 } },
    });
    await add('a');
    let limits = 3;
    const { result } = dispatch({
      handler: (attempt) => limits-- > 0 && attempt.pause({ reason }),
      drain: true,
    });
    let seq = 0;
    for (const minutes of [5, 10, 20]) {
      ({ seq } = await eventWith(hr, { kind: 'task', to: 'scheduled' }, seq));
      expect((await board.get('a')).pause.until).toBe(timeIn(clock, minutes * MINUTE));
      await clock.advance(minutes * MINUTE);
    }
    expect(await result).toMatchObject({ status: 'drained', counts: { done: 1 } });
  });

  test('that always resets in a moment is waited for longer and longer', async () => {
    const { board, add, claim, clock } = await openBoard();
    await add('a');
    for (const seconds of [1, 2, 4]) {
      await (await claim()).pause({ reason, until: timeIn(clock, 1) });
      expect((await board.get('a')).pause.until).toBe(timeIn(clock, seconds * SECOND));
      await clock.advance(seconds * SECOND);
    }
  });

  test('comes to the inbox after a day, and its worker stays paused until a human acts', async () => {
    const { hr, board, add, claim, clock } = await openBoard({ config: { board: { rateLimitWait: '12h' } } });
    await add('a');
    await add('b');
    for (let wait = 0; wait < 2; wait++) {
      await (await claim()).pause({ reason });
      expect(await hr.inbox()).toEqual([]);
      await clock.advance(12 * HOUR);
    }
    await clock.advance(100 * HOUR);
    expect(await hr.inbox()).toMatchObject([
      {
        key: 'a',
        block: { kind: 'paused', reason: `It has waited a day for the usage limit of w. ${reason}` },
      },
    ]);
    expect((await board.claim({ worker: 'w' })).status).toBe('empty');
    await board.unblock('a');
    expect((await claim()).task.key).toBe('a');
  });

  test('of a week comes to the inbox after a day, and still ends by itself', async () => {
    const { hr, add, claim, clock, stateOf } = await openBoard();
    await add('a');
    const until = timeIn(clock, 7 * 24 * HOUR);
    await (await claim()).pause({ reason, until });
    await clock.advance(24 * HOUR);
    expect(await hr.inbox()).toMatchObject([{ key: 'a', pause: { until } }]);
    await clock.advance(6 * 24 * HOUR);
    expect([await stateOf('a'), await hr.inbox()]).toEqual(['ready', []]);
  });

  test("is ended for all of the worker's tasks by one unblock, and for no other worker", async () => {
    const { board, add, claim, stateOf } = await openBoard();
    for (const key of ['a', 'b', 'c']) await add(key);
    for (const attempt of [await claim(), await claim(), await claim({ worker: 'another' })])
      await attempt.pause({ reason });
    expect(await board.unblock('b')).toEqual({ status: 'recorded', state: 'ready' });
    expect([await stateOf('a'), await stateOf('c')]).toEqual(['ready', 'scheduled']);
  });

  test("does not lift a human's block that is laid over it", async () => {
    const { board, add, claim, clock, stateOf } = await openBoard();
    for (const key of ['a', 'b']) await add(key);
    for (const attempt of [await claim(), await claim()]) await attempt.pause({ reason });
    await board.block('a', { reason: 'Not this one.' });
    await board.unblock('b');
    await clock.advance(48 * HOUR);
    expect(await stateOf('a')).toBe('blocked.forHuman');
  });

  test('with a time that has no zone is refused, and the attempt goes on', async () => {
    const { add, claim, stateOf } = await openBoard();
    await add('a');
    await expect((await claim()).pause({ reason, until: '3pm' })).rejects.toThrow('a time with its zone');
    expect(await stateOf('a')).toBe('running');
  });
});

test('a worker that can work on nothing stops its dispatcher, and spends no budget', async () => {
  const { board, add } = await openBoard({ config: { board: { failures: 1 } } });
  await add('a');
  await add('b');
  const handler = async (attempt) => {
    await attempt.cannotWork({ reason: 'Sign in first.' });
  };
  await expect(board.work({ handler, concurrency: 1 })).rejects.toMatchObject({
    code: 'cannot_start',
    message: expect.stringContaining('Sign in first.'),
  });
  expect(await board.list()).toMatchObject([
    { state: 'ready', attempts: [{ outcome: 'interrupted', text: 'Sign in first.' }] },
    { state: 'ready', attempts: [] },
  ]);
});

test("a failure's reason has the worker's last error output, and a summary has none", async () => {
  const { board, add } = await openBoard({ config: { board: { failures: 1, recoveries: 0 } } });
  await add('fails');
  await add('works');
  const noise = 'yes noise | head -5000 >&2; echo "No such model." >&2; echo said';
  await board.work({ command: sh(`${noise}; grep -q '^# works'`), drain: true });
  const [{ block, attempts }, { summary }] = await board.list();
  expect(block.reason).toMatch(/^Attempt 1 tripped the breaker. It exited with code 1.\n[^]*No such model.$/);
  expect(attempts[0].text).toMatch(/^It exited with code 1.\n[^]{0,2048}\nsaid$/);
  expect(summary).toBe('said');
});

describe('usage', () => {
  test("is each attempt's latest totals, also after its report, and a later attempt reads its conversation", async () => {
    const { board, add, claim } = await openBoard();
    await add('a');
    const [first, conversation] = [await claim(), { agent: 'claude', id: 'c-1' }];
    await first.record({ conversation, usage: { inputTokens: 10, outputTokens: 1 } });
    await first.record({ usage: { inputTokens: 30 } });
    expect((await board.get('a')).attempt).toMatchObject({
      conversation,
      usage: { inputTokens: 30, outputTokens: 1 },
    });
    await first.fail();
    const second = await claim();
    expect(second.task.attempts[0].conversation).toEqual(conversation);
    expect(await first.record({ usage: { costUsd: 0.1 } })).toEqual({ status: 'recorded' });
    await second.record({ usage: { inputTokens: 5, costUsd: 0.2 } });
    const usage = { inputTokens: 35, outputTokens: 1, costUsd: 0.3, partial: ['outputTokens'] };
    expect([(await board.get('a')).usage, await board.usage()]).toEqual([usage, usage]);
  });

  test('that nobody reported is unknown, and makes a sum partial', async () => {
    const { board, add, claim } = await openBoard();
    for (const key of ['a', 'b', 'c']) await add(key);
    expect(await board.usage()).toBeUndefined();
    await (await claim()).complete();
    expect(await board.usage()).toEqual({});
    await (await claim()).record({ usage: { costUsd: 2 } });
    expect(await board.usage()).toEqual({ costUsd: 2, partial: ['costUsd'] });
    await board.archive('a');
    expect(await board.usage()).toEqual({ costUsd: 2 });
  });

  test('of attempts that a task no longer lists still counts', async () => {
    const { board, add, claim } = await openBoard({ config: { board: { failures: 100 } } });
    await add('a');
    for (let round = 0; round < 53; round++) {
      const attempt = await claim();
      await attempt.record({ usage: { inputTokens: 2 } });
      await attempt.fail();
    }
    expect((await board.get('a')).usage).toEqual({ inputTokens: 106 });
  });

  test.for([{ costUsd: -1 }, { costUsd: NaN }, { inputTokens: 1.5 }, { tokens: 1 }])(
    'of %o is refused',
    async (usage) => {
      const { add, claim } = await openBoard();
      await add('a');
      await expect((await claim()).record({ usage })).rejects.toMatchObject({ code: 'invalid_argument' });
    },
  );
});

describe('a budget', () => {
  async function workWith(budget, usage) {
    const runtime = await openBoard();
    for (const key of ['a', 'b', 'c', 'd']) await runtime.add(key);
    const handler = (attempt) => attempt.record({ usage });
    const work = () => runtime.board.work({ handler, budget, concurrency: 1, drain: true });
    return { ...runtime, work, result: await work() };
  }

  test.for([
    [{ costUsd: 1 }, { costUsd: 0.6 }, 2, 'The budget of $1.00 is spent: the board has used $1.20.'],
    [{ tokens: 3000 }, { inputTokens: 900, outputTokens: 100 }, 3, 'The budget of 3,000 tokens is spent'],
    [{ costUsd: 9, tokens: 2000 }, { inputTokens: 1000 }, 2, 'The budget of 2,000 tokens is spent'],
    [{ costUsd: 9 }, { inputTokens: 1000 }, 1, 'reported tokens and no cost. Give the budget in tokens.'],
    [{ tokens: 9 }, { costUsd: 1 }, 1, 'reported a cost and no tokens'],
    [{ costUsd: 9 }, undefined, 1, 'reported no usage'],
  ])('of %o, with attempts that use %o, stops the claims after %i', async ([budget, usage, done, why]) => {
    const { result } = await workWith(budget, usage);
    expect(result).toMatchObject({
      status: 'budgetSpent',
      reason: expect.stringContaining(why),
      counts: { done, ready: 4 - done },
    });
  });

  test('in dollars goes on after an attempt that was cut short before it had told its cost', async () => {
    const { board, add } = await openBoard();
    for (const key of ['a', 'b']) await add(key);
    async function handler(attempt) {
      await attempt.record({ usage: { inputTokens: 1000 } });
      if (attempt.task.key === 'a') await attempt.block({ reason: 'Cut short.' });
      else await attempt.record({ usage: { costUsd: 1 } });
    }
    const result = await board.work({ handler, budget: { costUsd: 9 }, concurrency: 1, drain: true });
    expect(result).toMatchObject({ status: 'drained', counts: { blocked: 1, done: 1 } });
  });

  test('is not refilled by a restart, and is by archiving', async () => {
    const { board, work } = await workWith({ costUsd: 1 }, { costUsd: 0.6 });
    expect(await work()).toMatchObject({ status: 'budgetSpent', counts: { done: 2 } });
    for (const key of ['a', 'b']) await board.archive(key);
    expect(await work()).toMatchObject({ status: 'drained', counts: { ready: 0 } });
  });

  test('that is spent says so at once, and lets the workers that run finish', async () => {
    const warned = deferred();
    const { board, add, dispatch } = await openBoard({ onWarning: warned.resolve });
    await add('a');
    async function handler(attempt) {
      await attempt.record({ usage: { costUsd: 5 } });
      await board.add({ title: 'More' });
      await warned.promise;
    }
    const { result } = dispatch({ handler, budget: { costUsd: 1 } });
    expect((await warned.promise).message).toMatch(/^No more tasks are claimed.* is spent/);
    expect(await result).toMatchObject({ status: 'budgetSpent', counts: { done: 1, ready: 1 } });
  });
});
