import { join } from 'node:path';
import Database from 'better-sqlite3';
import { lastValueFrom, toArray } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { deferred, openRuntime } from '../support/runtime.js';
import { heldHandler, reaches, untilAborted } from './support.js';

const resultOf = async (pool, spec) => (await pool.start(spec)).result();

describe('a pool', () => {
  it('runs at most its concurrency at once, and the rest in order', async () => {
    const { hr } = await openRuntime();
    const pool = hr.jobs({ concurrency: 2 });
    const held = Array.from({ length: 4 }, heldHandler);
    const jobs = await Promise.all(held.map(({ handler }) => pool.start({ handler })));
    await Promise.all([held[0].started, held[1].started]);
    held[1].finish(1);
    await held[2].started;
    expect(await Promise.all(jobs.map((job) => job.state()))).toEqual([
      'running',
      'settled',
      'running',
      'queued',
    ]);

    held.forEach(({ finish }, index) => finish(index));
    expect((await pool.all(jobs)).map(({ value }) => value)).toEqual([0, 1, 2, 3]);
  });

  it('refuses a job beyond the limit of its queue', async () => {
    const { hr } = await openRuntime({ config: { jobs: { queue: 1 } } });
    const pool = hr.jobs({ concurrency: 1 });
    const start = () => pool.start({ handler: untilAborted });
    await Promise.all([start(), start()]);
    await expect(start()).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  it('never starts a job that was cancelled in the queue', async () => {
    const { hr } = await openRuntime();
    const pool = hr.jobs({ concurrency: 1 });
    const [first, second] = [heldHandler(), heldHandler()];
    await pool.start({ handler: first.handler });
    const queued = await pool.start({ handler: second.handler });
    expect(await queued.cancel()).toEqual({ status: 'settled' });
    first.finish();
    expect(await resultOf(pool, { handler: () => 'next' })).toMatchObject({ value: 'next' });
    expect(await queued.result()).toMatchObject({ status: 'cancelled' });
    expect(second.hasStarted).toBe(false);
  });

  it('names a function that ignores its signal, which keeps its slot and its id', async () => {
    const { hr, clock } = await openRuntime();
    const pool = hr.jobs({ concurrency: 1 });
    const deaf = heldHandler();
    const job = await pool.start({ id: 'deaf', handler: deaf.handler });
    await deaf.started;
    const cancelled = pool.cancelAll();
    await reaches(hr, job, { to: 'closing' });
    await clock.advance(5000);
    expect(await cancelled).toEqual({ closing: ['deaf'] });

    await expect(pool.start({ id: 'deaf', handler() {} })).rejects.toMatchObject({ code: 'busy' });
    const next = await pool.start({ handler: () => 'next' });
    expect(await next.state()).toBe('queued');
    deaf.finish('too late');
    expect(await job.result()).toEqual({
      id: 'deaf',
      status: 'cancelled',
      cause: 'cancelled',
      reason: 'It was cancelled.',
    });
    expect(await next.result()).toMatchObject({ value: 'next' });
  });

  it('gives an id to one of two runtimes, and frees it when the job ends', async () => {
    const { hr, another } = await openRuntime();
    const pools = [hr.jobs(), (await another()).hr.jobs()];
    const starts = await Promise.allSettled(
      pools.map((pool) => pool.start({ id: 'one', handler: untilAborted })),
    );
    expect(starts.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['busy']);

    const loser = pools[starts.findIndex(({ reason }) => reason)];
    await (await loser.get('one')).cancel();
    expect(await resultOf(loser, { id: 'one', handler: () => 2 })).toMatchObject({ value: 2 });
  });

  it('keeps a result for every later read, from any runtime', async () => {
    const { hr, another } = await openRuntime();
    const job = await hr.jobs().start({ id: 'sum', handler: () => ({ total: 3 }) });
    (await job.result()).value.total = 4;
    await job.cancel();
    const elsewhere = await (await another()).hr.jobs().get('sum');
    expect(await elsewhere.result()).toMatchObject({ status: 'succeeded', value: { total: 3 } });
    expect(await job.result()).toEqual(await elsewhere.result());
  });

  it('turns a throw before the first await into a failed result', async () => {
    const { hr } = await openRuntime();
    function handler() {
      throw new Error('No model.');
    }
    expect(await resultOf(hr.jobs(), { handler })).toMatchObject({
      status: 'failed',
      cause: 'threw',
      reason: 'No model.',
    });
  });

  it.each([
    [undefined],
    [{}],
    [{ command: 'ls' }],
    [{ command: [] }],
    [{ command: ['ls'], handler() {} }],
    [{ handler() {}, output: { type: 'nonsense' } }],
    [{ handler() {}, timeLimit: '5' }],
  ])('refuses %j, and loses no slot to it', async (spec) => {
    const pool = (await openRuntime()).hr.jobs({ concurrency: 1 });
    await expect(pool.start(spec)).rejects.toMatchObject({ code: 'invalid_argument' });
    expect(await resultOf(pool, { handler: () => 1 })).toMatchObject({ value: 1 });
  });

  it('reports progress from the start, and completes when the job settles', async () => {
    const { hr } = await openRuntime();
    const job = await hr.jobs().start({
      async handler({ progress }) {
        await progress('reading');
        await hr.currentJob().progress('writing');
      },
    });
    expect(await lastValueFrom(job.progress().pipe(toArray()))).toEqual(['reading', 'writing']);
    expect(hr.currentJob()).toBeUndefined();
  });

  it('lets a job go on asking after the job that started it has returned', async () => {
    const { hr, session } = await openRuntime();
    const pool = hr.jobs({ concurrency: 1 });
    const ask = () => session.ask({ title: 'Deploy?', onOpen: ({ id }) => hr.prompts.approve(id) });
    await resultOf(pool, { handler: async () => (await pool.start({ id: 'inner', handler: ask })).id });
    expect((await (await pool.get('inner')).result()).value).toMatchObject({ status: 'approved' });
  });

  it('records running and queued jobs as interrupted before it closes', async () => {
    const { hr, another } = await openRuntime();
    const pool = hr.jobs({ concurrency: 1 });
    await reaches(hr, await pool.start({ id: 'a', handler: untilAborted }), { to: 'running' });
    await pool.start({ id: 'b', handler: untilAborted });
    await hr.close();
    const later = (await another()).hr.jobs();
    const interrupted = { status: 'cancelled', cause: 'interrupted' };
    expect(await later.all([await later.get('a'), await later.get('b')])).toMatchObject([
      interrupted,
      interrupted,
    ]);
  });
});

describe('waiting', () => {
  it('gives the first result, and leaves the other jobs running', async () => {
    const pool = (await openRuntime()).hr.jobs();
    const slow = await pool.start({ handler: untilAborted });
    const quick = await pool.start({ id: 'quick', handler: () => 1 });
    expect(await pool.first([slow, quick])).toMatchObject({ id: 'quick', value: 1 });
    expect(await slow.result({ wait: 0 })).toEqual({ id: slow.id, status: 'pending' });
  });

  it('ends a scope only after the jobs that nobody awaited, and their own', async () => {
    const pool = (await openRuntime()).hr.jobs({ concurrency: 1 });
    const order = [];
    const inner = () => order.push('inner');
    const outer = () => void pool.start({ handler: inner });
    order.push(
      await pool.scope(() => {
        void pool.start({ handler: outer });
        return 'scope';
      }),
    );
    expect(order).toEqual(['inner', 'scope']);
  });

  it('cancels the jobs of a scope that throws, and no others', async () => {
    const { hr } = await openRuntime();
    const pool = hr.jobs();
    const outside = await pool.start({ handler: untilAborted });
    await reaches(hr, outside, { to: 'running' });
    const scope = pool.scope(() => {
      void pool.start({ id: 'inside', handler: untilAborted });
      throw new Error('Plan changed.');
    });
    await expect(scope).rejects.toThrow('Plan changed.');
    expect(await (await pool.get('inside')).result({ wait: 0 })).toMatchObject({ status: 'cancelled' });
    expect(await outside.state()).toBe('running');
  });

  it('sees no deadlock in a wait for a queued job that has been cancelled', async () => {
    const pool = (await openRuntime()).hr.jobs({ concurrency: 1 });
    async function handler() {
      const queued = await pool.start({ handler() {} });
      await queued.cancel();
      return (await Promise.all([queued.result(), pool.first([queued])])).map(({ status }) => status);
    }
    expect(await resultOf(pool, { handler })).toMatchObject({ value: ['cancelled', 'cancelled'] });
  });

  it('throws deadlock at the last holder of a slot to wait on the queue, and the rest go on', async () => {
    const pool = (await openRuntime()).hr.jobs({ concurrency: 2 });
    const bothRun = deferred();
    async function handler() {
      await bothRun.promise;
      return resultOf(pool, { handler: () => 'inner' }).then(
        ({ value }) => value,
        ({ code }) => code,
      );
    }
    const jobs = [await pool.start({ handler }), await pool.start({ handler })];
    bothRun.resolve();
    expect(new Set((await pool.all(jobs)).map(({ value }) => value))).toEqual(new Set(['deadlock', 'inner']));
  });
});

describe('output', () => {
  const output = {
    type: 'object',
    properties: { n: { type: 'number' } },
    required: ['n'],
    'x-unknown': true,
  };
  const printing = (text) => ({ command: ['printf', '%s', text] });

  it.each([
    ['a matching return', { handler: () => ({ n: 1 }) }, { status: 'succeeded', value: { n: 1 } }],
    ['matching stdout', printing('{"n":1}\n'), { status: 'succeeded', value: { n: 1 } }],
    ['no return', { handler() {} }, { status: 'failed', output: 'missing' }],
    ['blank stdout', printing(' \n'), { status: 'failed', output: 'missing' }],
    ['broken JSON', printing('{"n":'), { status: 'failed', output: 'invalid' }],
    [
      'a wrong type',
      printing('{"n":"1"}'),
      { output: 'invalid', reason: 'Its output is invalid: output/n must be number.' },
    ],
    [
      'a value that JSON would lose',
      { handler: () => ({ n: NaN }) },
      { status: 'failed', output: 'invalid' },
    ],
  ])('judges %s', async (_, spec, expected) => {
    expect(await resultOf((await openRuntime()).hr.jobs(), { ...spec, output })).toMatchObject(expected);
  });
});

describe('a resume record', () => {
  const saving = (record) => ({ id: 'chat', handler: ({ saveResume }) => saveResume(record) });
  const reading = { id: 'chat', handler: ({ resume }) => resume };

  function damage(home, text) {
    const db = new Database(join(home, 'handraise.db'));
    db.prepare("UPDATE payloads SET text = '{' WHERE text = ?").run(text);
    db.close();
  }

  it('is read back by later starts, through runs that store none', async () => {
    const pool = (await openRuntime()).hr.jobs();
    await resultOf(pool, saving({ model: 'small' }));
    await resultOf(pool, reading);
    expect((await resultOf(pool, reading)).value).toEqual({ model: 'small' });
    expect(await pool.resumeRecord('chat')).toEqual({ model: 'small' });
  });

  it('is not changed by a run that has settled', async () => {
    const pool = (await openRuntime()).hr.jobs();
    const held = heldHandler();
    held.finish();
    await resultOf(pool, { id: 'chat', handler: held.handler });
    await (await held.started).saveResume('too late');
    expect(await pool.resumeRecord('chat')).toBeUndefined();
  });

  it('is skipped if malformed, and is a plain error if no older one serves', async () => {
    const { hr, home } = await openRuntime();
    const pool = hr.jobs();
    await resultOf(pool, saving('old'));
    await resultOf(pool, saving('new'));
    damage(home, '"new"');
    expect(await pool.resumeRecord('chat')).toBe('old');
    damage(home, '"old"');
    await expect(pool.start(reading)).rejects.toThrow('The resume record of job "chat" is not JSON');
    expect(await resultOf(pool, { ...reading, resume: false })).toMatchObject({
      status: 'succeeded',
      value: undefined,
    });
  });
});

it.for([
  [
    'a date',
    { at: new Date(0) },
    { at: '1970-01-01T00:00:00.000Z' },
    'as JSON.stringify writes it: output.at',
  ],
  ['a BigInt', { rows: 7n }, undefined, 'was not kept: output.rows is a bigint'],
  ['9 MiB', 'x'.repeat(9 * 2 ** 20), undefined, 'was not kept: The limit for output is 8 MiB'],
])(
  'a function with no schema that returns %s has succeeded, and says what was kept',
  async ([, returned, value, why]) => {
    const { hr } = await openRuntime();
    const result = await (await hr.jobs().start({ handler: () => returned })).result();
    expect(result).toMatchObject({ status: 'succeeded', value, reason: expect.stringContaining(why) });
  },
);
