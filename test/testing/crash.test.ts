import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine, fromCallback, fromPromise } from 'xstate';
import { currentCall, fromGuard, fromPrompt, fromQuestion } from '../../src/index.js';
import { openTestRuntime } from '../../src/testing/index.js';
import { scratchFolder } from '../support/scratch.js';

async function opened({ expectsWarnings = false, ...options } = {}) {
  const runtime = await openTestRuntime(options);
  onTestFinished(async () => {
    await runtime.close();
    expect(runtime.warnings.length > 0).toBe(expectsWarnings);
  });
  const sleep = (ms) => new Promise((resolve) => runtime.clock.after(ms, resolve));
  const stateOf = async (id = 'x') => (await runtime.hr.snapshots.get('work', id)).state;
  return { ...runtime, runtime, sleep, stateOf };
}

const never = () => new Promise(() => {});
const approves = () => ({ type: 'approve' });

const invoking = (src, input) =>
  createMachine({
    id: 'work',
    initial: 'working',
    states: {
      working: {
        invoke: {
          src,
          input,
          onDone: { target: 'done', actions: assign({ output: ({ event }) => event.output }) },
          onError: 'failed',
        },
      },
      done: {},
      failed: {},
    },
  });

describe('a crash', () => {
  test('leaves a running call unknown, with no abort, and answers nobody', async () => {
    const { hr, clock, crash, runtime } = await opened({ human: approves });
    const [ended, aborted] = [vi.fn(), vi.fn()];
    const call = { tool: 'pay', key: 1, wait: '1m' };
    let finish;
    const pay = vi.fn((_, { signal }) => {
      signal.addEventListener('abort', aborted);
      return new Promise((resolve) => (finish = resolve));
    });
    hr.session('agent').guard(call, pay).then(ended, ended);
    await clock.advance(0);

    const next = await crash();
    const lastSeq = await next.lastSeq();
    finish('Paid.');
    hr.session('agent').raise({ title: 'From the grave' }).then(ended, ended);
    await clock.advance('1h');
    expect([runtime.hr, await next.lastSeq()]).toEqual([next, lastSeq]);
    expect(await next.prompts.list()).toMatchObject([{ state: 'unknown' }]);
    expect(await next.session('agent').guard(call, pay)).toMatchObject({ status: 'unknown' });
    expect([pay, ended, aborted].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0]);
  });

  test('stores a whole commit or none of it, at whichever moment it comes', async () => {
    let onStep;
    const counter = createMachine({
      id: 'work',
      context: { count: 0 },
      on: { add: { actions: assign({ count: ({ context }) => (onStep(), context.count + 1) }) } },
    });
    const { runtime } = await opened();
    await runtime.hr.actors(counter).get('x');
    const count = async () => (await runtime.hr.snapshots.get('work', 'x')).snapshot.context.count;
    const gains = new Set();
    for (let microtasks = 0; microtasks < 300; microtasks += 7) {
      const before = await count();
      let isAnswered = false;
      // The transaction takes no turn but its own, so the crash is set off from inside it.
      const crashed = new Promise((resolve) => (onStep = resolve)).then(async () => {
        for (let left = microtasks; left > 0; left--) await Promise.resolve();
        await runtime.crash();
      });
      void runtime.hr
        .actors(counter)
        .send('x', { type: 'add' })
        .then(() => (isAnswered = true));
      await crashed;
      const [wasAnswered, gain] = [isAnswered, (await count()) - before];
      await runtime.clock.advance(0);
      expect([isAnswered, await count()]).toEqual([wasAnswered, before + gain]);
      gains.add(gain);
    }
    expect(gains).toEqual(new Set([0, 1]));
  });

  test('spends a try of an activity, where a restart spends none', async () => {
    const { runtime, clock, stateOf } = await opened({ config: { actors: { tries: 2 } } });
    const ids = [];
    const machine = invoking(fromPromise(() => (ids.push(currentCall().id), never())));
    await runtime.hr.actors(machine).get('x');
    const states = [];
    for (const how of ['restart', 'crash', 'restart', 'crash']) {
      (await runtime[how]()).actors(machine);
      await clock.advance(0);
      states.push(await stateOf());
    }
    expect(states).toEqual(['working', 'working', 'working', 'failed']);
    expect(ids).toEqual(Array(4).fill(ids[0]));
  });

  test("runs no listener's cleanup, and wakes no work that slept on the clock", async () => {
    const { hr, clock, crash, sleep } = await opened();
    const [cleanUp, woke, testsOwn] = [vi.fn(), vi.fn(), vi.fn()];
    const invoke = [{ src: fromCallback(() => cleanUp) }, { src: fromPromise(() => sleep(1000).then(woke)) }];
    await hr.actors(createMachine({ id: 'work', invoke })).get('x');
    const job = await hr.jobs().start({ id: 'nap', handler: () => sleep(1000).then(woke) });
    clock.after(1000, testsOwn);
    await clock.advance(500);
    const next = await crash();
    await clock.advance('1m');
    expect([cleanUp, woke, testsOwn].map(({ mock }) => mock.calls.length)).toEqual([0, 0, 1]);
    expect(await (await next.jobs().get(job.id)).result()).toMatchObject({ cause: 'crashed' });
  });

  test('from inside a guarded function leaves its machine waiting for the human who settles it', async () => {
    const { hr, runtime, clock, stateOf } = await opened({ human: approves });
    const pay = vi.fn(() => void runtime.crash());
    const machine = invoking(fromGuard(pay), { tool: 'pay' });
    await hr.actors(machine).get('x');
    await clock.advance(0);
    runtime.hr.actors(machine);
    await clock.advance('1h');
    const [prompt] = await runtime.hr.prompts.list();
    expect([prompt.state, await stateOf()]).toEqual(['unknown', 'working']);
    await runtime.hr.prompts.settle(prompt.id, { as: 'done' });
    expect([await stateOf(), pay.mock.calls.length]).toEqual(['done', 1]);
  });

  test('frees the conch', async () => {
    const { hr, crash } = await opened();
    const { turn } = await hr.conch().acquire('ann');
    expect(await (await crash()).conch().status()).toMatchObject({ state: 'idle' });
    expect(turn.signal.aborted).toBe(false);
  });

  test('leaves a command running, for the next runtime to take over', async () => {
    const { hr, crash } = await opened();
    const [began, go] = ['began', 'go'].map((name) => join(scratchFolder(), name));
    const script = 'touch "$0"; until [ -e "$1" ]; do sleep 0.02; done';
    await hr.jobs().start({ id: 'build', command: ['sh', '-c', script, began, go] });
    await vi.waitUntil(() => existsSync(began), { timeout: 30_000 });
    const pool = (await crash()).jobs();
    await pool.recover();
    writeFileSync(go, '');
    expect(await (await pool.get('build')).result()).toMatchObject({ status: 'succeeded' });
  });

  test('in the midst of an import lets the lock go, and imports nothing', async () => {
    const source = await opened();
    await source.hr.session('agent').raise({ title: 'Go?' });
    const path = join(scratchFolder(), 'export');
    await source.hr.export(path);
    const { hr, runtime } = await opened();
    const next = await new Promise((resolve) => {
      async function* lines() {
        const [head, ...rest] = readFileSync(path, 'utf8').split(/(?<=\n)/);
        yield* [head, rest.shift()];
        resolve(runtime.crash());
        yield* rest;
      }
      void hr.import(Readable.from(lines(), { highWaterMark: 0 }));
    });
    await next.session('agent').raise({ title: 'Still there?' });
    expect(await next.prompts.list()).toMatchObject([{ title: 'Still there?' }]);
  });

  test.for([0, 1, 2, 3, 4])('after %i turns loses no answer of the human', async (turns) => {
    const { hr, clock, crash, human, runtime } = await opened({ human: approves });
    const { id } = await hr.session('agent').raise({ title: 'Go?' });
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    await crash();
    await clock.advance(0);
    expect(await runtime.hr.prompts.get(id)).toMatchObject({ state: 'approved' });
    expect([human.asked.length, human.receipts.length]).toEqual([1, 1]);
  });

  test('leaves nothing that keeps the process alive', async () => {
    const program = `
      import { openTestRuntime } from './dist/testing.js';
      const { hr, clock, crash, close } = await openTestRuntime();
      hr.session('agent').ask({ title: 'Go?' });
      await clock.advance(0);
      await crash();
      hr.events().subscribe();
      await close();
      console.log('closed');`;
    const args = ['--input-type=module', '--eval', program];
    expect((await promisify(execFile)(process.execPath, args, { timeout: 50_000 })).stdout).toBe('closed\n');
  });

  test('is refused once the runtime is closed', async () => {
    const { crash, close } = await opened();
    await close();
    await expect(crash()).rejects.toMatchObject({ code: 'closed' });
  });
});

describe('the virtual clock', () => {
  test('runs a long chain of activities, each at its own time, however slow the machine is', async () => {
    const { hr, clock, sleep } = await opened();
    // Every transaction seems to have outrun its time.
    let realMs = 0;
    vi.spyOn(performance, 'now').mockImplementation(() => (realMs += 1000));
    const times = [];
    const step = fromPromise(async () => {
      if (times.length % 2 === 1) await sleep(100);
      times.push(clock.monotonicNow());
    });
    const invoke = { src: step, onDone: { target: 'working', reenter: true } };
    await hr
      .actors(createMachine({ id: 'work', initial: 'working', states: { working: { invoke } } }))
      .get('x');
    await clock.advance(2000);
    expect(times).toEqual(Array.from({ length: 41 }, (_, index) => Math.ceil(index / 2) * 100));
  });

  test('starts all the work that a crash has left, through a small pool', async () => {
    const { hr, clock, crash } = await opened({ config: { actors: { concurrency: 3 } } });
    const actors = hr.actors(invoking(fromPromise(never)));
    await Promise.all(Array.from({ length: 60 }, (_, id) => actors.get(`${id}`)));
    const next = (await crash()).actors(invoking(fromPromise(async () => {})));
    await clock.advance(0);
    expect(await next.list({ state: 'done' })).toHaveLength(60);
  });

  test('fires at the next advance what a step of the wall clock has made due', async () => {
    const { hr, clock } = await opened();
    const ring = vi.fn();
    await hr.actors(createMachine({ id: 'work', after: { 60_000: { actions: ring } } })).get('x');
    await clock.advance(0);
    clock.step(60_000);
    await clock.advance(0);
    expect(ring).toHaveBeenCalledOnce();
  });
});

describe('the scripted human', () => {
  const edit = { type: 'approve', input: { n: 2 } };
  const schema = { type: 'object', properties: { n: { type: 'number' } } };

  test.for([
    ['prompt', fromPrompt(), { title: 'Go?' }, { type: 'deny' }, { status: 'denied' }],
    ['question', fromQuestion(), { title: 'Where?' }, { type: 'reply', text: 'eu' }, { answer: 'eu' }],
    ['guard', fromGuard(({ n }) => n), { tool: 'pay', input: { n: 1 }, schema }, edit, { value: 2 }],
  ])('answers an invoked %s once, across a crash', async ([, logic, input, answer, output]) => {
    const { hr, clock, crash, human } = await opened({ human: () => ({ ...answer, after: '1m' }) });
    const machine = invoking(logic, input);
    await hr.actors(machine).get('x');
    await clock.advance('30s');
    const handle = await (await crash()).actors(machine).get('x');
    await clock.advance('30s');
    expect(handle.getSnapshot().context.output).toMatchObject(output);
    expect(human.asked).toHaveLength(1);
  });

  test('is asked about a stuck actor, and can have it try again or drop the event', async () => {
    const script = (_, index) => ({ type: 'reply', text: ['retry', 'drop'][index] });
    const { hr, clock, human } = await opened({ human: script, expectsWarnings: true });
    const breaks = assign(() => JSON.parse('{'));
    await hr.actors(createMachine({ id: 'work', after: { 1000: { actions: breaks } } })).get('x');
    await clock.advance('1h');
    expect(human.asked.map(({ meta }) => meta.stuck.id)).toEqual(['x', 'x']);
    expect([(await hr.snapshots.get('work', 'x')).timers, await hr.inbox()]).toEqual([[], []]);
  });
});
