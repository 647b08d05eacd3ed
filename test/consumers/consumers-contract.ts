import { describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { currentCall } from '../../src/index.js';
import { deferred, eventWith, history } from '../support/runtime.js';

const RAISED = { kind: 'prompt', entered: ['pending'] };
const raise = (hr, session, title) => hr.session(session).raise({ title, expiresIn: '30d' });
const questions = (hr) => hr.prompts.list({ session: 'consumers:c', state: 'pending' });

/** A handler that notes each title, and whose `until(n)` resolves once it has been called that often. */
function recorder(act = () => {}) {
  const titles = [];
  const waiters = [];
  const handler = (event, context) => {
    titles.push(event.title ?? event.to);
    for (const { count, resolve } of waiters) if (titles.length >= count) resolve();
    return act(event, context);
  };
  const until = (count) =>
    new Promise((resolve) => (titles.length >= count ? resolve() : waiters.push({ count, resolve })));
  return { titles, handler, until };
}

function throwingAt(title) {
  const state = { isBroken: true };
  const act = (event) => {
    if (state.isBroken && event.title === title) throw new Error('The provider is down.');
  };
  return Object.assign(state, recorder(act));
}

/** Lets each back-off end, and the try after it run. */
async function tryAgain({ hr, clock }, times) {
  for (let n = 0; n < times; n++) {
    await hr.tick();
    clock.stall('1h');
  }
  await hr.tick();
}

export function testConsumers(newProcess) {
  describe('a consumer', () => {
    test('with a new name gets what matches from that moment on, with no tick', async () => {
      const { hr } = await newProcess();
      await raise(hr, 's', 'before');
      const { titles, handler, until } = recorder();
      hr.consume('c', RAISED, handler);
      const { id } = await raise(hr, 's', 'one');
      await hr.prompts.approve(id);
      await raise(hr, 's', 'two');
      await until(2);
      await hr.tick();
      expect(titles).toEqual(['one', 'two']);
    });

    test('can begin in the past, and afterwards goes by its cursor, through a time with no process', async () => {
      const first = await newProcess();
      const { titles, handler } = recorder();
      await raise(first.hr, 's', 'one');
      first.hr.consume('c', { ...RAISED, after: 0 }, handler);
      await first.hr.tick();
      const [asker, second] = [await first.another(), await first.another()];
      await first.hr.close();
      await raise(asker.hr, 's', 'two');
      second.hr.consume('c', { ...RAISED, after: 0 }, handler);
      expect(await second.hr.tick()).toMatchObject({ status: 'idle' });
      expect(titles).toEqual(['one', 'two']);
    });

    test("takes a session's events in turn across processes, and sessions side by side", async () => {
      const one = await newProcess();
      const other = await one.another();
      const gate = deferred();
      const { titles, handler, until } = recorder(({ title }) => title === 'a1' && gate.promise);
      for (const { hr } of [one, other]) hr.consume('c', RAISED, handler);
      await raise(one.hr, 'a', 'a1');
      await until(1);
      await raise(other.hr, 'a', 'a2');
      await raise(other.hr, 'b', 'b1');
      await until(2);
      expect(titles).toEqual(['a1', 'b1']);
      gate.resolve();
      await until(3);
      await Promise.all([one.hr.tick(), other.hr.tick()]);
      expect(titles).toEqual(['a1', 'b1', 'a2']);
    });

    test('keeps a backlog of any length in order, in a small snapshot', async () => {
      const { hr } = await newProcess();
      const gate = deferred();
      const { titles, handler } = recorder(() => gate.promise);
      hr.consume('c', RAISED, handler);
      const sent = Array.from({ length: 600 }, (_, n) => `${'ab'[n % 2]}${n}`);
      await Promise.all(sent.map((title) => raise(hr, title[0], title)));
      await eventWith(hr, { kind: 'handraise-backlog', event: 'claim' });
      for (const { snapshot } of await hr.snapshots.list({ kind: 'handraise-backlog' }))
        expect(snapshot.context.spans.length).toBeLessThanOrEqual(100);
      gate.resolve();
      await hr.tick();
      for (const session of 'ab') {
        const ofSession = (all) => all.filter((title) => title[0] === session);
        expect(ofSession(titles)).toEqual(ofSession(sent));
      }
    });

    test('of everything is not fed by its own records, nor by those of another', async () => {
      const { hr, clock } = await newProcess();
      const [one, other] = [recorder(), recorder()];
      hr.consume('c', {}, one.handler);
      hr.consume('d', {}, other.handler);
      await raise(hr, 's', 'one');
      await hr.tick();
      const seq = await hr.lastSeq();
      await clock.advance('1m');
      await hr.tick();
      expect([one.titles, other.titles]).toEqual([['one'], ['one']]);
      expect(await hr.lastSeq()).toBe(seq);
    });

    test("hears a user's actor enter a state in any region, the first one included", async () => {
      const { hr } = await newProcess();
      const flip = { initial: 'off', states: { off: { on: { flip: 'on' } }, on: { on: { flip: 'off' } } } };
      const lamp = createMachine({ id: 'lamp', type: 'parallel', states: { body: {}, light: flip } });
      const events = [];
      hr.consume('c', { kind: 'lamp', entered: 'light.off' }, ({ event }) => events.push(event));
      const hall = await hr.actors(lamp).get('hall');
      for (const type of ['other', 'flip', 'flip']) await hall.send({ type });
      await hr.tick();
      expect(events).toEqual(['xstate.init', 'flip']);
    });

    test('gives its handler the same idempotency key at each try', async () => {
      const process = await newProcess();
      const keys = [];
      process.hr.consume('c', RAISED, () => {
        if (keys.push(currentCall().id) === 1) throw new Error('No.');
      });
      await raise(process.hr, 's', 'one');
      await raise(process.hr, 's', 'two');
      await tryAgain(process, 1);
      expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
    });

    test('that waits on a human in one session leaves its slot to the others', async () => {
      const { hr } = await newProcess({ config: { actors: { concurrency: 1 } } });
      const { handler, until, titles } = recorder(
        ({ title }) => title === 'a1' && hr.session('inner').ask({ title: 'inner' }),
      );
      hr.consume('c', RAISED, handler);
      await raise(hr, 'a', 'a1');
      await until(2);
      expect(titles).toEqual(['a1', 'inner']);
    });

    test('that gets a lent slot is not withdrawn with the call that lent it', async () => {
      const { hr } = await newProcess({ config: { actors: { concurrency: 1 }, rules: [{ allow: 'pay' }] } });
      await raise(hr, 'a', 'a1');
      await raise(hr, 'b', 'b1');
      const [opened, outcomes, hurry] = [deferred(), [], new AbortController()];
      const call = { tool: 'pay', key: 1, signal: hurry.signal };
      const ask = (title, onOpen) => hr.session('inner').ask({ title, onOpen });
      hr.consume('c', { ...RAISED, after: 0 }, async ({ title }) => {
        if (title === 'a1') await hr.session('inner').guard(call, () => ask('hurried'));
        if (title === 'b1') outcomes.push(await ask('patient', opened.resolve));
      });
      const { id } = await opened.promise;
      const withdrawn = eventWith(hr, { kind: 'prompt', to: 'cancelled' });
      hurry.abort();
      await withdrawn;
      expect(await hr.prompts.approve(id)).toEqual({ status: 'recorded' });
      await hr.tick();
      expect(outcomes).toMatchObject([{ status: 'approved' }]);
    });

    test('can be stopped by its own handler', async () => {
      const { hr } = await newProcess();
      const { titles, handler } = recorder(() => consumer.stop());
      const consumer = hr.consume('c', RAISED, handler);
      await Promise.all(['one', 'two'].map((title) => raise(hr, 's', title)));
      await hr.tick();
      expect(titles).toEqual(['one']);
    });

    test('whose name is in use in the same runtime warns that the two share the events', async () => {
      const { hr, warnings } = await newProcess();
      await hr.consume('c', RAISED, () => {}).stop();
      hr.consume('c', RAISED, () => {});
      expect(warnings).toEqual([]);
      hr.consume('c', { kind: 'task' }, () => {});
      expect(warnings).toMatchObject([{ message: expect.stringContaining('"c" was started twice') }]);
    });

    test('refuses bad arguments at once', async () => {
      const { hr } = await newProcess();
      expect(() => hr.consume('', {}, () => {})).toThrow(/consumer name/);
      expect(() => hr.consume('c', { live: false }, () => {})).toThrow(/live/);
      expect(() => hr.consume('c', { entered: [] }, () => {})).toThrow(/entered/);
      expect(() => hr.consume('c', {})).toThrow(/handler/);
      expect(() => hr.consume('c', { kind: 'prompt', entered: ['aproved'] }, () => {})).toThrow(
        /"aproved".*approved/,
      );
    });
  });

  describe('an event whose handler throws', () => {
    async function stuck() {
      const process = await newProcess();
      const flaky = throwingAt('bad');
      process.hr.consume('c', RAISED, flaky.handler);
      for (const title of ['good', 'bad', 'later']) await raise(process.hr, 'a', title);
      await tryAgain(process, 3);
      expect(await questions(process.hr)).toEqual([]);
      await tryAgain(process, 1);
      const [question] = await questions(process.hr);
      flaky.titles.length = 0;
      return { ...process, flaky, question };
    }

    test('is tried again with back-off, and holds up only its own session', async () => {
      const { hr, clock, warnings } = await newProcess();
      const { titles, handler } = throwingAt('bad');
      hr.consume('c', RAISED, handler);
      for (const title of ['bad', 'later']) await raise(hr, 'a', title);
      await raise(hr, 'b', 'other');
      const waits = [];
      for (let tries = 0; tries < 3; tries++) {
        waits.push(Date.parse((await hr.tick()).dueAt) - clock.now());
        clock.stall(waits.at(-1));
      }
      expect(waits).toEqual([1000, 2000, 4000]);
      expect(titles.toSorted((one, other) => one.localeCompare(other))).toEqual([
        'bad',
        'bad',
        'bad',
        'other',
      ]);
      expect(warnings[0].message).toMatch(/"c" failed.*The provider is down/);
    });

    test('comes to the inbox once, and leaves it when a later try succeeds', async () => {
      const process = await stuck();
      const { hr, flaky, question } = process;
      expect(question).toMatchObject({
        title: expect.stringMatching(/"c" is stuck on event \d+, of a: The provider is down\./),
        choices: ['retry', 'drop'],
      });
      await tryAgain(process, 2);
      expect((await questions(hr)).map(({ id }) => id)).toEqual([question.id]);
      flaky.isBroken = false;
      await tryAgain(process, 1);
      expect(flaky.titles).toEqual(['bad', 'bad', 'bad', 'later']);
      expect(await hr.prompts.get(question.id)).toMatchObject({ state: 'cancelled' });
    });

    test('is tried at once when a human says so, and asked about again if it fails', async () => {
      const { hr, flaky, question } = await stuck();
      await hr.prompts.reply(question.id, 'retry');
      await hr.tick();
      expect(flaky.titles).toEqual(['bad']);
      expect(await questions(hr)).toMatchObject([{ id: expect.not.stringContaining(question.id) }]);
    });

    test('is the only one passed over when a human drops it, from a process that has no consumer', async () => {
      const { hr, flaky, question, another } = await stuck();
      await (await another()).hr.prompts.reply(question.id, 'drop', { by: 'fay' });
      await flaky.until(1);
      await hr.tick();
      expect(flaky.titles).toEqual(['later']);
      expect(await history(hr, { kind: 'handraise-backlog' })).toContainEqual(
        expect.objectContaining({ event: 'drop', by: 'fay' }),
      );
    });

    test('is kept by prune, with what it is about, until it has been handled', async () => {
      const process = await newProcess();
      const { hr, clock } = process;
      const flaky = throwingAt('bad');
      hr.consume('c', RAISED, flaky.handler);
      const [early, bad] = [await raise(hr, 'a', 'early'), await raise(hr, 'a', 'bad')];
      await hr.prompts.deny(bad.id);
      await hr.prompts.deny(early.id);
      await hr.tick();
      clock.stall('1m');
      await hr.tick();
      expect(await hr.prune({ olderThan: 0 })).toMatchObject({ waitsFor: ['c'] });
      expect(await hr.prompts.get(bad.id)).toBeDefined();
      flaky.isBroken = false;
      flaky.titles.length = 0;
      await tryAgain(process, 1);
      expect(flaky.titles).toEqual(['bad']);
      const result = await hr.prune({ olderThan: 0 });
      expect(result).toMatchObject({ actors: { prompt: 2, 'handraise-backlog': 1 } });
      expect(result.waitsFor).toBeUndefined();
    });

    test('goes, with its question, when the consumer is discarded', async () => {
      const { hr, another } = await stuck();
      const operator = (await another()).hr;
      await hr.close();
      expect(await operator.discard('handraise-consumer', 'c')).toEqual({ status: 'recorded' });
      expect(await questions(operator)).toEqual([]);
      expect((await operator.prune({ olderThan: 0 })).waitsFor).toBeUndefined();
      expect(await operator.snapshots.list({ kind: 'handraise-backlog' })).toEqual([]);
    });
  });

  describe('a process that handles an event', () => {
    async function busy() {
      const process = await newProcess();
      const [gate, began] = [deferred(), deferred()];
      const consumer = process.hr.consume(
        'c',
        RAISED,
        (_, { signal }) => (began.resolve(signal), gate.promise),
      );
      await Promise.all(['one', 'two'].map((title) => raise(process.hr, 's', title)));
      const signal = await began.promise;
      const next = await process.another();
      const heard = recorder();
      const takeOver = async () => {
        next.hr.consume('c', RAISED, heard.handler);
        await tryAgain(next, 1);
        return heard.titles;
      };
      return { ...process, gate, signal, consumer, takeOver };
    }

    test('and dies leaves it to the next', async () => {
      const { kill, takeOver } = await busy();
      kill();
      expect(await takeOver()).toEqual(['one', 'two']);
    });

    test('and closes aborts it, and leaves it to the next', async () => {
      const { hr, signal, takeOver } = await busy();
      await hr.close();
      expect(signal.aborted).toBe(true);
      expect(await takeOver()).toEqual(['one', 'two']);
    });

    test.for(['closes with a grace', 'stops'])('and %s finishes it, and begins no other', async (how) => {
      const { hr, gate, signal, consumer, takeOver } = await busy();
      const ending = how === 'stops' ? consumer.stop() : hr.close({ grace: '1m' });
      gate.resolve();
      await ending;
      expect(signal.aborted).toBe(false);
      expect(await takeOver()).toEqual(['two']);
    });

    test('keeps a tick busy', async () => {
      const { hr } = await busy();
      expect(await hr.tick({ budget: 0 })).toMatchObject({ status: 'busy' });
    });

    test('which kills every process is the one that the human can drop', async () => {
      const watcher = await newProcess({ config: { actors: { tries: 2 } } });
      const titles = [];
      await Promise.all(['good', 'fatal', 'later'].map((title) => raise(watcher.hr, 's', title)));
      for (let lives = 0; lives < 6 && !titles.includes('later'); lives++) {
        const { hr, kill, clock } = await watcher.another();
        const died = deferred();
        hr.consume('c', { ...RAISED, after: 0 }, ({ title }) => {
          titles.push(title);
          if (title === 'fatal') return new Promise(() => died.resolve(kill()));
        });
        await Promise.race([died.promise, tryAgain({ hr, clock }, 1)]);
        for (const { id } of await questions(watcher.hr)) await watcher.hr.prompts.reply(id, 'drop');
      }
      expect(titles).toEqual(['good', 'fatal', 'good', 'fatal', 'fatal', 'fatal', 'later']);
    });
  });
}
