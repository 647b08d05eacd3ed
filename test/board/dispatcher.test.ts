import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openSqliteStore } from '../../src/adapters/store/sqlite/sqlite-store.js';
import { HandraiseError } from '../../src/base/error.js';
import { Budget } from '../../src/runtime/board/budget.js';
import { firstLine, lives } from '../jobs/support.js';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, eventWith } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { MINUTE, openBoard, SECOND, sh, withBoard } from './support.js';

const untilAborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
const noRecoveries = { config: { board: { recoveries: 0, rateLimits: 0 } } };

describe('a worker that exits without a report', () => {
  test.for([
    ['exit 0', undefined, 'review', ['review']],
    ['exit 0', 'complete', 'done', ['completed']],
    ['exit 0', 'fail', 'blocked.escalated', ['violation', 'violation', 'violation']],
    ['exit 3', undefined, 'blocked.escalated', ['failed', 'failed']],
    ['kill -9 $$', undefined, 'blocked.escalated', ['failed', 'failed']],
    ['exit 78', undefined, 'blocked.escalated', ['failed']],
    ['exit 75', undefined, 'blocked.escalated', ['rateLimited']],
  ])('by %s, with onExit %s, leaves its task %s', async ([script, onExit, state, outcomes]) => {
    const { board, add, stateOf } = await openBoard(noRecoveries);
    await add('a');
    expect((await board.work({ command: sh(script), onExit, drain: true })).status).toBe('drained');
    expect([await stateOf('a'), (await board.get('a')).attempts.map(({ outcome }) => outcome)]).toEqual([
      state,
      outcomes,
    ]);
  });

  test('by a rate limit is tried again later, with no failure counted, until that budget is spent', async () => {
    const { hr, board, add, dispatch, clock, stateOf } = await openBoard({
      config: { board: { rateLimits: 3 } },
    });
    await add('a');
    dispatch({ command: sh('exit 75') });
    let seq = 0;
    for (let round = 0; round < 3; round++) {
      ({ seq } = await eventWith(hr, { kind: 'task', to: 'scheduled' }, seq));
      await clock.advance(5 * MINUTE);
    }
    await eventWith(hr, { to: 'blocked' });
    expect([await stateOf('a'), (await board.get('a')).attempts.length]).toEqual(['blocked.breaker', 4]);
  });
});

test('a worker gets its briefing on stdin and its task in the environment, and its output is the summary', async () => {
  const { board, add, home } = await openBoard();
  const title = '$(touch pwned); `id` "quoted"';
  const { id, session } = await add('a', { title, workspace: 'scratch' });
  await board.work({
    command: sh('head -1; echo "$HANDRAISE_TASK $HANDRAISE_SESSION $HANDRAISE_HOME"; ls'),
    drain: true,
  });
  const { summary, attempts } = await board.get('a');
  expect(summary).toBe(`# ${title}\n${id} ${session} ${home}`);
  expect(readFileSync(board.jobLogs(attempts[0].job).stdout, 'utf8')).toBe(`${summary}\n`);
});

test('commands come from the config by assignee, and a task with no worker is left', async () => {
  const { board, add } = await openBoard({
    config: { workers: { bo: ['echo', 'bo'], default: ['echo', 'anyone'] } },
  });
  await Promise.all([add('a', { assignee: 'bo' }), add('b'), add('c', { assignee: 'cy' })]);
  expect((await board.work({ drain: true })).counts).toMatchObject({ review: 2, ready: 1 });
  expect((await board.list()).map(({ summary }) => summary)).toEqual(['bo', 'anyone', undefined]);
});

describe('a missing program', () => {
  test('stops the dispatcher before it claims anything', async () => {
    const { board, add } = await openBoard();
    await add('a');
    await expect(board.work({ command: ['no-such-agent'] })).rejects.toThrow('no-such-agent');
    const script = join(scratchFolder(), 'agent');
    writeFileSync(script, '#!/bin/sh\n');
    await expect(board.work({ command: [script] })).rejects.toThrow('is not executable');
    await expect(board.work()).rejects.toThrow('There is no worker');
    expect((await board.get('a')).attempts).toEqual([]);
  });

  test('that goes missing later stops it too, and counts no failure', async () => {
    const { board, add, dispatch, reaches } = await openBoard();
    const program = join(scratchFolder(), 'agent');
    writeFileSync(program, '#!/bin/sh\n');
    chmodSync(program, 0o755);
    const { result } = dispatch({ command: [program] });
    await add('a');
    await reaches('a', 'review');
    rmSync(program);
    await add('b');
    await expect(result).rejects.toMatchObject({ code: 'cannot_start' });
    expect(await board.get('b')).toMatchObject({ state: 'ready', attempts: [{ outcome: 'interrupted' }] });
  });
});

describe('a handler', () => {
  const circular = {};
  circular.self = circular;
  const huge = '😀'.repeat(2_400_000);
  const cutShort = `${'😀'.repeat(4092)}… (cut short)`;

  test.for([
    ['returns a date', () => ({ at: new Date(0) }), '{"at":"1970-01-01T00:00:00.000Z"}'],
    ['returns a BigInt', () => ({ rows: 7n }), '{"rows":"7"}'],
    ['returns a circle', () => circular, 'Its handler returned a value that cannot be written as JSON.'],
    ['returns a function', () => () => {}, undefined],
    ['returns 9 MiB', () => huge, cutShort],
    ['reports 9 MiB', (attempt) => attempt.complete({ summary: huge }), cutShort],
  ])('that %s has done its task, once', async ([, work, summary]) => {
    const { board, add, dispatch, hr } = await openBoard();
    await add('a');
    dispatch({ handler: work });
    await eventWith(hr, { kind: 'task', event: 'workerEnded' });
    const task = await board.get('a');
    expect([task.state, task.attempts.length, task.summary]).toEqual(['done', 1, summary]);
  });

  test("runs parents first, and two dispatchers together keep to the board's limit", async () => {
    const first = await openBoard();
    const second = withBoard(await first.another());
    await first.board.load({
      tasks: Array.from({ length: 30 }, (_, n) => ({ title: `t${n}`, after: n < 10 ? [] : [`t${n - 10}`] })),
    });
    const finished = [];
    let [running, most] = [0, 0];
    async function handler(attempt) {
      most = Math.max(most, ++running);
      await attempt.heartbeat();
      running--;
      return `${finished.push(attempt.task.key)}`;
    }
    await Promise.all(
      [first, second].map(({ board }) => board.work({ handler, concurrency: 3, drain: true })),
    );
    expect([most <= 3, new Set(finished).size, finished.length]).toEqual([true, 30, 30]);
    for (let n = 10; n < 30; n++)
      expect(finished.indexOf(`t${n}`)).toBeGreaterThan(finished.indexOf(`t${n - 10}`));
  });

  test('that always fails is started four times, however long the dispatcher runs', async () => {
    const { add, dispatch, clock, stateOf, reaches } = await openBoard();
    const handler = vi.fn(() => Promise.reject(new Error('No luck.')));
    await add('a');
    dispatch({ handler });
    await reaches('a', 'blocked');
    await clock.advance(600 * MINUTE);
    expect([handler.mock.calls.length, await stateOf('a')]).toEqual([4, 'blocked.escalated']);
  });

  test('that lingers after its report keeps its task and its slot, and is ended after 30 s', async () => {
    const { board, add, dispatch, clock, reaches } = await openBoard();
    const started = [];
    await Promise.all([add('a'), add('b')]);
    dispatch({
      concurrency: 1,
      async handler(attempt, { signal }) {
        if (started.push(attempt.task.key) > 1) return;
        await attempt.block({ reason: 'Look at this.' });
        await untilAborted(signal);
        throw new Error('Ended.');
      },
    });
    await reaches('a', 'blocked');
    await board.unblock('a');
    await clock.advance(29 * SECOND);
    expect(started).toEqual(['a']);
    await clock.advance(SECOND);
    await reaches('b', 'done');
    expect([started, (await board.get('a')).attempts.map(({ outcome }) => outcome)]).toEqual([
      ['a', 'a', 'b'],
      ['blocked', 'completed'],
    ]);
  });

  test('is not timed out while it waits on a human, and blocks its task if nobody comes', async () => {
    const { hr, board, add, dispatch, clock, reaches } = await openBoard();
    await add('a', { timeLimit: '1m' });
    dispatch({ handler: ({ task }) => hr.session(task.session).ask({ title: 'Deploy?', expiresIn: '2h' }) });
    await eventWith(hr, { event: 'waitOpened' });
    await clock.advance(119 * MINUTE);
    expect((await board.get('a')).standing.why).toBe('Its worker waits on a human.');
    await clock.advance(MINUTE);
    await reaches('a', 'blocked');
    expect(await board.get('a')).toMatchObject({
      block: { kind: 'forHuman', reason: 'Nobody answered in time: Deploy?' },
      attempts: [{ outcome: 'blocked' }],
    });
  });

  test('that shows no sign of life for an hour is stopped, and one that beats is not', async () => {
    const { hr, board, add, dispatch, clock } = await openBoard({
      config: { board: { failures: 1, recoveries: 0 } },
    });
    await Promise.all([add('silent'), add('beating')]);
    const beating = deferred();
    dispatch({
      handler: (attempt, { signal }) => (
        attempt.task.key === 'beating' && beating.resolve(attempt),
        untilAborted(signal)
      ),
    });
    const attempt = await beating.promise;
    await clock.advance(40 * MINUTE);
    await attempt.heartbeat();
    await clock.advance(40 * MINUTE);
    await eventWith(hr, { to: 'blocked' });
    expect((await board.list()).map(({ state }) => state)).toEqual(['blocked', 'running']);
  });
});

test.for([
  ['its signal', ({ stop }) => stop()],
  ['`close()`', ({ hr, result }) => hr.close().then(() => result)],
])(
  'a dispatcher that is stopped by %s ends its workers, and returns their tasks with no failure',
  async ([, end]) => {
    const runtime = await openBoard({ config: { board: { failures: 1 } } });
    await runtime.add('a');
    const dispatcher = runtime.dispatch({ command: ['sleep', '1000'] });
    await eventWith(runtime.hr, { kind: 'job', to: 'running' });
    expect((await end({ ...runtime, ...dispatcher })).status).toBe('stopped');
    expect(await withBoard(await runtime.another()).board.get('a')).toMatchObject({
      state: 'ready',
      attempts: [{ outcome: 'interrupted' }],
    });
  },
);

test('a workspace that is not there blocks its own task, and the rest go on', async () => {
  const { board, add } = await openBoard();
  const [there, missing] = [scratchFolder(), join(scratchFolder(), 'missing')];
  await Promise.all([
    add('a', { workspace: { folder: missing } }),
    add('b', { workspace: { folder: there } }),
  ]);
  await board.work({ command: ['pwd'], drain: true });
  expect(await board.list()).toMatchObject([
    { block: { kind: 'forHuman', reason: expect.stringContaining(missing) } },
    { summary: there },
  ]);
  mkdirSync(missing);
  await board.unblock('a');
  await board.work({ command: ['pwd'], drain: true });
  expect((await board.get('a')).summary).toBe(missing);
});

test('a worker can run the lines of its briefing where handraise is not installed', async () => {
  const { board, add } = await openBoard();
  await add('a', { workspace: 'scratch' });
  vi.stubEnv('PATH', '/usr/bin:/bin');
  onTestFinished(() => void vi.unstubAllEnvs());
  await board.work({ command: sh('grep "task complete" | sh'), drain: true });
  expect(await board.get('a')).toMatchObject({
    state: 'done',
    summary: expect.stringMatching(/^What you did/),
  });
});

test('a running task that is damaged keeps no slot, and no drain waiting', async () => {
  const first = await openBoard();
  const { id } = await first.add('damaged');
  await first.claim({ detached: true });
  await first.add('sound');
  await first.hr.close();
  const db = new Database(join(first.home, 'handraise.db'));
  db.prepare("UPDATE actors SET snapshot = '{' WHERE id = ?").run(id);
  db.close();
  const { board, stateOf } = withBoard(await first.another({ onWarning: () => {} }));
  await board.work({ handler: () => {}, concurrency: 1, drain: true });
  expect(await stateOf('sound')).toBe('done');
});

describe('a dispatcher outlasts a store that is busy', () => {
  function busyOnceAt(event, world) {
    world.beforeCommit = (changes) => {
      if (!journals(changes, event)) return;
      world.beforeCommit = () => {};
      throw new HandraiseError('store_busy', 'The store is busy.');
    };
  }

  test('just as a worker starts', async () => {
    const { board, add, world } = withBoard(await openFaultyRuntime());
    await add('a');
    busyOnceAt('start', world);
    const handler = vi.fn();
    expect(await board.work({ handler, drain: true })).toMatchObject({
      status: 'drained',
      counts: { done: 1 },
    });
    expect(handler).toHaveBeenCalledOnce();
  });

  test("just as it takes over a dead dispatcher's worker", async () => {
    const dead = withBoard(await openFaultyRuntime({ env: process.env }));
    const flag = join(dead.home, 'go');
    await dead.add('a');
    dead.dispatch({ command: sh(`until [ -e '${flag}' ]; do sleep 0.02; done`), onExit: 'complete' });
    const { id: job } = await eventWith(dead.hr, { kind: 'job', event: 'start' });
    dead.world.beforeCommit = diskFull;

    const { hr, board, world } = withBoard(await openFaultyRuntime({ home: dead.home, clock: dead.clock }));
    world.probe = ({ pid }) => (pid === dead.world.pid ? 'gone' : 'alive');
    // This read finds the death, so no news of it comes later to prompt a second try.
    await board.jobUsage(job);
    busyOnceAt('adopt', world);
    const drained = board.work({ handler() {}, drain: true });
    await eventWith(hr, { id: job, event: 'adopt' });
    writeFileSync(flag, '');
    expect(await drained).toMatchObject({ status: 'drained', counts: { done: 1 } });
  });
});

describe('a prompt that is withdrawn', () => {
  async function askAndWithdraw({ hr, board }) {
    const asker = new AbortController();
    const { session } = await board.get('a');
    await hr.session(session).ask({ title: 'Deploy?', signal: asker.signal, onOpen: () => asker.abort() });
  }

  test('by a handler blocks nothing', async () => {
    const runtime = await openBoard();
    await runtime.add('a');
    await runtime.board.work({ handler: () => askAndWithdraw(runtime), drain: true });
    expect(await runtime.stateOf('a')).toBe('done');
  });

  test.for([
    ['blocks its task', (pid) => process.kill(pid), 'blocked.forHuman'],
    ['blocks nothing if the dispatcher is then stopped', (_, stop) => stop(), 'ready'],
  ])('under a command %s', async ([, end, state]) => {
    const runtime = await openBoard();
    const stdout = join(scratchFolder(), 'pid');
    await runtime.add('a');
    const { result, stop } = runtime.dispatch({
      command: sh(`echo $$ >${stdout}; exec sleep 600`),
      drain: true,
    });
    const pid = await firstLine({ logs: { stdout } });
    await askAndWithdraw(runtime);
    await end(Number(pid), stop);
    await result;
    expect(await runtime.stateOf('a')).toBe(state);
  });
});

test.for(['block', 'cancel'])(
  "a human's %s asks the worker to stop at once, and kills it after the grace",
  async (verb) => {
    const { board, add, dispatch, clock } = await openBoard();
    const [started, asked] = ['started', 'asked'].map((name) => join(scratchFolder(), name));
    await add('a');
    const script = `trap 'echo yes >${asked}' TERM; echo $$ >${started}; while :; do sleep 1 & wait; done`;
    const { result } = dispatch({ command: sh(script), drain: true });
    const pid = await firstLine({ logs: { stdout: started } });
    await board[verb]('a', { reason: 'Stop.' });
    await firstLine({ logs: { stdout: asked } });
    expect(await lives(pid)).toBe(true);
    await clock.advance(5 * SECOND);
    await result;
    expect(await lives(pid)).toBe(false);
  },
);

test('the claims for all free slots share one commit', async () => {
  const { board, add, world } = withBoard(await openFaultyRuntime());
  for (const key of ['a', 'b', 'c', 'd']) await add(key);
  const claims = [];
  world.afterCommit = ({ journal }) => claims.push(journal.filter(({ event }) => event === 'claim').length);
  await board.work({ handler: () => {}, concurrency: 3, drain: true });
  expect(claims.filter(Boolean)).toEqual([3, 1]);
});

test('a slot that comes free after the budget was checked is not filled on that check', async () => {
  const { board, add, world } = withBoard(await openFaultyRuntime());
  for (const key of ['dear', 'cheap', 'c', 'd']) await add(key);
  const [mayEnd, ended] = [deferred(), deferred()];
  const check = vi.spyOn(Budget.prototype, 'whySpent');
  onTestFinished(() => check.mockRestore());
  async function checkAndLetDearEnd(reader) {
    const verdict = await this.whySpent(reader);
    world.afterCommit = ({ actors }) =>
      actors.some(({ kind, state }) => kind === 'job' && state.startsWith('settled')) && ended.resolve();
    mayEnd.resolve();
    await ended.promise;
    return verdict;
  }
  async function handler(attempt) {
    const { key } = attempt.task;
    if (key === 'cheap') check.mockImplementationOnce(checkAndLetDearEnd);
    if (key === 'dear') await mayEnd.promise;
    await attempt.record({ usage: { costUsd: key === 'dear' ? 5 : 0.1 } });
  }
  const result = await board.work({ handler, budget: { costUsd: 1 }, concurrency: 2, drain: true });
  expect(result).toMatchObject({ status: 'budgetSpent', counts: { done: 3, ready: 1 } });
});

test('a task is claimed within a minute, if a failover undid a change that only an empty search had seen', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const real = await openSqliteStore(join(scratchFolder(), 'handraise.db'));
  const store = { ...real, firstInLine: vi.fn((...args) => real.firstInLine(...args)) };
  const { add, dispatch, reaches } = withBoard(await openFaultyRuntime({ store }));
  await add('a');
  store.firstInLine.mockClear().mockResolvedValueOnce([]);
  const handler = vi.fn();
  dispatch({ handler });
  await vi.waitFor(() => expect(store.firstInLine).toHaveResolved());
  await nextTurn();
  expect(handler).not.toHaveBeenCalled();
  vi.advanceTimersByTime(MINUTE);
  await reaches('a', 'done');
  expect(handler).toHaveBeenCalledOnce();
});
