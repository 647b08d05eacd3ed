// `mode: 'defer'` and `runDeferred`, for every framework and on either store.
import { firstValueFrom, ReplaySubject, take, toArray } from 'rxjs';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { currentCall } from '../../../src/index.js';
import { deferred, eventWith } from '../../support/runtime.js';
import { byOrder, refund, refundSchema, textsOf } from './own-key-scenarios.js';

const WAITING = expect.stringMatching(/has not run yet.*Do not repeat it/);

export function testDeferring({ createAgent, toolsWith, runDeferred }, newProcess) {
  async function setUp({ rules = [], execute: own, ...options } = {}) {
    const first = await newProcess({ config: { rules } });
    const { hr } = first;
    const paid = [];
    const execute = own ?? (({ euros }) => (paid.push(euros), `Paid ${euros}.`));
    const agent = createAgent({
      session: hr.session('chat'),
      schema: refundSchema,
      execute,
      mode: 'defer',
      ...options,
    });
    const heard = new ReplaySubject();
    const results = [];
    heard.subscribe((result) => results.push(result));
    const tools = toolsWith({ schema: refundSchema, execute });
    return {
      ...first,
      agent,
      paid,
      results,
      tools,
      start: (on = hr, overrides = {}) =>
        runDeferred(on, { name: 'support', tools, onResult: (result) => heard.next(result), ...overrides }),
      hear: (count) => firstValueFrom(heard.pipe(take(count), toArray())),
      /** Has the model make the call, and gives its prompt's id. */
      async ask(call = refund('a'), sendOptions = {}) {
        await agent.send([[call]], sendOptions);
        return (await hr.prompts.list()).at(-1).id;
      },
    };
  }

  describe('a deferred call', () => {
    test('lets the chat go on, and runs once after the answer in whichever instance is up', async () => {
      const request = () => ({ meta: { chat: 7 } });
      const { hr, kill, another, agent, start, hear, paid, results } = await setUp({ request });
      const first = await agent.send([[refund('a')]]);
      expect(first).toMatchObject({ suspended: false, told: [{ id: 'a', text: WAITING }] });
      expect(await agent.send([], first)).toMatchObject({ suspended: false });
      const [{ id }] = await hr.inbox();
      kill();

      const instances = [await another(), await another()];
      for (const instance of instances) start(instance.hr);
      await instances[0].hr.prompts.approve(id, { by: 'ada' });
      const [result] = await hear(1);
      expect(result).toMatchObject({
        session: 'chat',
        tool: 'pay',
        callId: 'a',
        promptId: id,
        status: 'succeeded',
        by: 'ada',
      });
      expect([result.meta, result.input, result.output.text ?? result.output]).toEqual([
        { chat: 7 },
        refund('a').input,
        'Paid 5.',
      ]);
      expect(result.message).toMatch(/call of pay with {.*"euros":5.*\n.*do not repeat it.*Paid 5\.$/);
      await Promise.all(instances.map((instance) => instance.hr.tick()));
      expect([paid, results.length]).toEqual([[5], 1]);
    });

    test('that was approved before runDeferred ever started runs at a tick, with its id as an idempotency key', async () => {
      const { hr, ask, start, results } = await setUp({ execute: () => currentCall().id });
      const id = await ask();
      await hr.prompts.approve(id);
      start();
      await hr.tick();
      expect(results).toMatchObject([{ message: expect.stringContaining(`Its result: ${id}`) }]);
    });

    test('that no instance runs comes back to the inbox, which says what to start', async () => {
      const { hr, clock, ask, start, hear } = await setUp();
      await hr.prompts.approve(await ask());
      clock.stall('15m');
      expect(await hr.inbox()).toMatchObject([
        { notRun: { advice: expect.stringContaining('calls runDeferred') } },
      ]);
      start();
      expect([await hear(1), await hr.inbox()]).toMatchObject([[{ status: 'succeeded' }], []]);
    });

    test('is reported whichever way it ends', async () => {
      const execute = () => Promise.reject(new Error('The bank is shut.'));
      const { hr, clock, ask, start, hear } = await setUp({ execute, expiresIn: '1h' });
      start();
      await hr.prompts.deny(await ask(refund('a')), { reason: 'No.' });
      await hr.prompts.approve(await ask(refund('b')));
      await hear(2);
      await ask(refund('c'));
      await hr.session('chat').cancel();
      await ask(refund('d'));
      // Otherwise the hour could end the lease of a handler that is at work, and its event would come again.
      await hr.tick();
      await clock.advance(3_600_000);
      expect(await hear(4)).toMatchObject([
        {
          callId: 'a',
          status: 'denied',
          reason: 'No.',
          message: expect.stringMatching(/A human denied.*No\.$/),
        },
        {
          callId: 'b',
          status: 'failed',
          error: { message: 'The bank is shut.' },
          message: expect.stringMatching(/shut\.$/),
        },
        { callId: 'c', status: 'cancelled' },
        { callId: 'd', status: 'expired', by: 'clock' },
      ]);
    });

    test('that a rule decides is run or refused within the chat, and not reported', async () => {
      const rules = [{ allow: 'pay' }, { deny: 'pay', input: { euros: 2 } }];
      const { hr, agent, start, results, paid } = await setUp({ rules });
      start();
      expect(textsOf(await agent.send([[refund('a', 1), refund('b', 2)]]))).toEqual([
        'Paid 1.',
        expect.stringMatching(/policy denied/),
      ]);
      await hr.tick();
      expect([paid, results]).toEqual([[1], []]);
    });

    test('that is retried joins its prompt, runs nothing itself, and later gets the result', async () => {
      const { hr, agent, ask, start, hear, paid } = await setUp({ request: byOrder });
      const id = await ask();
      expect(textsOf(await agent.send([[refund('b')]]))).toEqual([WAITING]);
      await hr.prompts.approve(id);
      expect([textsOf(await agent.send([[refund('c')]])), paid]).toEqual([[WAITING], []]);
      start();
      await hear(1);
      expect((await agent.send([[refund('d')]])).told).toEqual([{ id: 'd', text: 'Paid 5.' }]);
      expect([paid, (await hr.prompts.list()).length]).toEqual([[5], 1]);
    });

    test("outlives its request's signal, and so does a payment that is under way", async () => {
      const [started, mayEnd] = [deferred(), deferred()];
      const execute = (_, signal) => (started.resolve(signal), mayEnd.promise);
      const { hr, agent, ask } = await setUp({ execute, rules: [{ allow: 'pay', input: { euros: 1 } }] });
      const browser = new AbortController();
      await ask(refund('a'), { signal: browser.signal });
      const ended = Promise.allSettled([agent.send([[refund('b', 1)]], { signal: browser.signal })]);
      const signal = await started.promise;
      browser.abort();
      expect(signal.aborted).toBe(false);
      mayEnd.resolve('Paid.');
      await Promise.all([ended, eventWith(hr, { to: 'succeeded' })]);
      expect(await hr.prompts.list()).toMatchObject([{ state: 'pending' }, { state: 'succeeded' }]);
    });

    test('runs with the edit and says so, unless the edit does not fit the tool', async () => {
      const { hr, ask, start, hear, paid } = await setUp();
      const schema = refundSchema.refine(({ euros }) => euros !== 13, 'is unlucky');
      start(hr, { tools: toolsWith({ schema, execute: ({ euros }) => paid.push(euros) }) });
      await hr.prompts.approve(await ask(refund('a')), { input: refund('a', 4).input });
      await hr.prompts.approve(await ask(refund('b')), { input: refund('b', 13).input });
      expect(await hear(2)).toMatchObject([
        {
          status: 'succeeded',
          input: { euros: 4 },
          message: expect.stringMatching(/"euros":5.*\n.*edited.*"euros":4/),
        },
        { status: 'failed' },
      ]);
      expect(paid).toEqual([4]);
    });

    test('is stopped by a deny rule that came after its approval', async () => {
      const { hr, another, ask, start, hear, paid } = await setUp();
      await hr.prompts.approve(await ask());
      start((await another({ rules: [{ deny: 'pay' }] })).hr);
      expect([await hear(1), paid]).toMatchObject([[{ status: 'denied', by: 'rule' }], []]);
    });

    test('whose instance dies in it is unknown, and runs again only when a human says so', async () => {
      const { hr, clock, another, ask, start, hear, paid } = await setUp();
      const [doomed, started] = [await another(), deferred()];
      start(doomed.hr, {
        tools: toolsWith({ schema: refundSchema, execute: () => (started.resolve(), deferred().promise) }),
      });
      const id = await ask();
      await hr.prompts.approve(id);
      await started.promise;
      doomed.kill();
      start();
      await hr.tick();
      clock.stall('1m');
      await hr.tick();
      expect([await hear(1), paid]).toMatchObject([[{ status: 'unknown' }], []]);
      await hr.prompts.settle(id, { as: 'retry' });
      expect([(await hear(2))[1].status, paid]).toEqual(['succeeded', [5]]);
    });

    test('finishes within the grace of a close, and the next instance reports it', async () => {
      const [started, mayEnd] = [deferred(), deferred()];
      const { hr, another, ask, start, hear } = await setUp({
        execute: () => (started.resolve(), mayEnd.promise),
      });
      const leaving = await another();
      start(leaving.hr);
      await hr.prompts.approve(await ask());
      await started.promise;
      const closed = leaving.hr.close({ grace: '30s' });
      mayEnd.resolve('Paid.');
      await closed;
      start();
      expect(await hear(1)).toMatchObject([{ status: 'succeeded' }]);
    });

    test('is reported again after onResult throws, and does not run again', async () => {
      const { hr, clock, ask, start, paid } = await setUp({});
      const statuses = [];
      start(hr, {
        onResult: ({ status }) => statuses.push(status) === 1 && Promise.reject(new Error('Down.')),
      });
      await hr.prompts.approve(await ask());
      await hr.tick();
      clock.stall('2s');
      await hr.tick();
      expect([statuses, paid]).toEqual([['succeeded', 'succeeded'], [5]]);
    });

    test('whose tool is missing keeps its approval, ends in the inbox, and runs after the next deploy', async () => {
      const { hr, clock, ask, start, hear, paid } = await setUp();
      const old = start(hr, { tools: toolsWith({ name: 'other', schema: z.object({}), execute: () => '' }) });
      await hr.prompts.approve(await ask());
      for (let tries = 0; tries < 6; tries++) await hr.tick().then(() => clock.stall('30s'));
      expect(await hr.prompts.list({ state: 'pending' })).toMatchObject([
        { title: expect.stringMatching(/"pay", which is not among the tools/) },
      ]);
      await old.stop();
      clock.stall('1m');
      start();
      expect([await hear(1), paid]).toMatchObject([[{ status: 'succeeded' }], [5]]);
    });

    test('is left alone where a function gives no tools for it, and guarded tools serve as well as bare ones', async () => {
      const { hr, agent, ask, start, results, paid } = await setUp();
      start(hr, { tools: async ({ input }) => (input.euros === 5 ? agent.tools : undefined) });
      await hr.prompts.approve(await ask(refund('a', 5)));
      await hr.prompts.approve(await ask(refund('b', 6)));
      await hr.prompts.deny(await ask(refund('c', 7)));
      await hr
        .session('chat')
        .guard(
          { tool: 'pay', key: 1, input: { euros: 5 }, onOpen: ({ id }) => hr.prompts.deny(id) },
          () => {},
        );
      await hr.tick();
      expect([results.map(({ callId }) => callId), paid]).toEqual([['a'], [5]]);
    });

    test('keeps a result that holds a date, as the model would read it', async () => {
      const { hr, ask, start, hear } = await setUp({ execute: () => ({ on: new Date(0) }) });
      start();
      await hr.prompts.approve(await ask());
      expect((await hear(1))[0].message).toContain('{"on":"1970-01-01T00:00:00.000Z"}');
    });
  });

  test('runDeferred refuses a misspelt option at once', async () => {
    const { hr, start } = await setUp();
    expect(() => start(hr, { onResult: undefined })).toThrow('options.onResult');
    expect(() => start(hr, { tools: undefined })).toThrow('options.tools');
  });
}
