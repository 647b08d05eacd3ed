import { map, Subject } from 'rxjs';
import { describe, expect, test, vi } from 'vitest';
import {
  assign,
  createMachine,
  forwardTo,
  fromCallback,
  fromEventObservable,
  fromObservable,
  fromPromise,
  fromTransition,
  sendTo,
  spawnChild,
  toPromise,
  waitFor,
} from 'xstate';
import { currentCall } from '../../src/index.js';
import { deferred, history } from '../support/runtime.js';
import { inState } from './processes.js';

const DAY = 24 * 60 * 60_000;

/** Invokes `logic` once, and keeps what comes of it. */
const invoking = (logic, busy = {}) =>
  createMachine({
    id: 'errand',
    context: ({ input }) => ({ heard: [], ...input }),
    initial: 'busy',
    states: {
      busy: {
        invoke: {
          id: 'work',
          src: logic,
          input: ({ context }) => context.given,
          onDone: { target: 'done', actions: assign({ output: ({ event }) => event.output }) },
          onError: { target: 'failed', actions: assign({ error: ({ event }) => event.error }) },
          ...busy.invoke,
        },
        on: {
          leave: 'left',
          tell: { actions: sendTo('work', ({ event }) => ({ type: 'told', n: event.n })) },
          said: { actions: assign({ heard: ({ context, event }) => [...context.heard, event.n] }) },
        },
        after: busy.after,
      },
      left: { on: { again: 'busy' } },
      done: { type: 'final' },
      failed: {},
    },
  });

/** Logic whose every run the test sees, and ends. */
function manual() {
  const runs = [];
  const logic = fromPromise(({ input, signal }) => {
    const run = { ...deferred(), input, signal, id: currentCall().id };
    runs.push(run);
    return run.promise;
  });
  return { runs, logic, started: (count) => vi.waitFor(() => expect(runs).toHaveLength(count)) };
}

export function testActivities(newProcess) {
  describe('an invoked promise', () => {
    test('is claimed in the commit that enters its state, and its result shares one with the next claim', async () => {
      const step = (next) => ({ invoke: { src: fromPromise(async () => {}), onDone: next } });
      const states = { a: step('b'), b: step('c'), c: step('end'), end: { type: 'final' } };
      const { hr, world } = await newProcess();
      const chains = hr.actors(createMachine({ id: 'chain', initial: 'a', states }));
      await hr.tick();
      const before = world.commits;
      await toPromise(await chains.get('c'));
      expect(world.commits - before).toBe(4);
    });

    test('runs in one process, and in another with the same id if that one dies', async () => {
      const { runs, logic, started } = manual();
      const first = await newProcess();
      const second = await first.another();
      second.hr.actors(invoking(logic));
      await first.hr.actors(invoking(logic)).get('e', { input: { given: 7 } });
      await second.hr.tick();
      expect(runs).toMatchObject([{ input: 7 }]);

      first.kill();
      const ticked = second.hr.tick();
      await started(2);
      runs[1].resolve('second');
      runs[0].resolve('first');
      expect(await ticked).toEqual({ status: 'idle' });
      expect(runs[1].id).toBe(runs[0].id);
      expect((await second.hr.snapshots.get('errand', 'e')).snapshot.context.output).toBe('second');

      const third = await second.another();
      third.hr.actors(invoking(logic));
      await third.hr.tick();
      expect(runs).toHaveLength(2);
    });

    test('that throws goes to onError once, as its name, message and code', async () => {
      const work = vi.fn(() =>
        Promise.reject(Object.assign(new TypeError('No route'), { code: 'E_ROUTE', socket: {} })),
      );
      const { hr } = await newProcess();
      const errand = await hr.actors(invoking(fromPromise(work))).get('e');
      const { error } = (await inState(errand, 'failed')).context;
      expect({ ...error }).toEqual({ name: 'TypeError', message: 'No route', code: 'E_ROUTE' });
      expect([error instanceof Error, String(error)]).toEqual([true, 'TypeError: No route']);
      expect(work).toHaveBeenCalledOnce();
    });

    test('whose runners keep dying goes to onError, and one that is only closed counts no try', async () => {
      const { runs, logic, started } = manual();
      let process = await newProcess({ config: { actors: { tries: 2 } } });
      await process.hr.actors(invoking(logic)).get('e');
      for (const [count, end] of ['close', 'close', 'kill', 'kill'].entries()) {
        await started(count + 1);
        await (end === 'kill' ? process.kill() : process.hr.close());
        process = await process.another();
        process.hr.actors(invoking(logic));
      }
      await process.hr.tick();
      expect((await process.hr.snapshots.get('errand', 'e')).snapshot.context.error.code).toBe(
        'activity_lost',
      );
      expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, true, false, false]);
    });

    test('is aborted, in its own process, when another leaves the state, and its late result is dropped', async () => {
      const { runs, logic, started } = manual();
      const here = await newProcess();
      const errand = await here.hr.actors(invoking(logic)).get('e');
      await started(1);
      const there = (await here.another()).hr.actors(invoking(logic));
      await there.send('e', { type: 'leave' });
      await vi.waitFor(() => expect(runs[0].signal.aborted).toBe(true), { timeout: 5000 });

      await errand.send({ type: 'again' });
      await started(2);
      runs[0].resolve('stale');
      runs[1].resolve('fresh');
      expect((await inState(errand, 'done')).context.output).toBe('fresh');
      expect(runs[1].id).not.toBe(runs[0].id);
    });

    test('whose claim was committed without its process knowing is taken up when the lease lapses', async () => {
      const { runs, logic, started } = manual();
      const { hr, clock, world } = await newProcess();
      const errands = hr.actors(invoking(logic));
      await hr.tick();
      world.losesAnswer = true;
      await expect(errands.get('e')).rejects.toMatchObject({ code: 'store_in_doubt' });
      world.losesAnswer = false;
      await errands.find('e');
      expect(runs).toEqual([]);
      clock.step(31_000);
      await hr.lastSeq();
      await started(1);
    });

    test('waits its turn when the process runs as many as it may', async () => {
      const { runs, logic, started } = manual();
      const { hr } = await newProcess({ config: { actors: { concurrency: 2 } } });
      const errands = hr.actors(invoking(logic));
      await Promise.all([1, 2, 3, 4, 5].map((given) => errands.get(`e${given}`, { input: { given } })));
      expect(await hr.tick({ budget: 0 })).toMatchObject({ status: 'busy' });
      for (const ended of [0, 1, 2, 3, 4]) {
        await started(Math.min(5, ended + 2));
        runs[ended].resolve();
      }
      await hr.tick();
      expect(await errands.list({ state: 'done' })).toHaveLength(5);
    });

    test('lends its slot while it waits on another actor, so that those which wait cannot take them all', async () => {
      const { hr } = await newProcess({ config: { actors: { concurrency: 2 } } });
      const states = {
        a: { invoke: { src: fromPromise(async () => {}), onDone: 'b' } },
        b: { type: 'final' },
      };
      const helpers = hr.actors(createMachine({ id: 'helper', initial: 'a', states }));
      const errands = hr.actors(
        invoking(fromPromise(async ({ input }) => toPromise(await helpers.get(input)))),
      );
      const all = await Promise.all(
        ['a', 'b', 'c', 'd', 'e'].map((given) => errands.get(given, { input: { given } })),
      );
      await Promise.all(all.map((errand) => inState(errand, 'done')));
      expect(await helpers.list({ state: 'b' })).toHaveLength(5);
    });

    test.for(['a human', 'the conch'])(
      'lends its slot while it waits on %s, and only then',
      async (awaited) => {
        const { hr } = await newProcess({ config: { actors: { concurrency: 1 } } });
        const { runs, logic, started } = manual();
        const [waited, mayEnd] = [deferred(), deferred()];
        const { turn } = await hr.conch().acquire('first');
        const wait = async () => {
          await (awaited === 'a human'
            ? hr.session('s').ask({ title: 'Go on?' })
            : hr.conch().acquire('second'));
          waited.resolve();
          await mayEnd.promise;
        };
        await hr.actors(createMachine({ id: 'waiter', invoke: { src: fromPromise(wait) } })).get('w');
        const errands = hr.actors(invoking(logic));
        const early = await errands.get('early', { input: {} });
        await started(1);

        await turn.release();
        for (const { id } of await hr.prompts.list()) await hr.prompts.approve(id);
        await waited.promise;
        runs[0].resolve();
        await inState(early, 'done');
        await errands.get('late', { input: {} });
        expect(await hr.tick({ budget: 0 })).toMatchObject({ status: 'busy' });
        expect(runs).toHaveLength(1);
        mayEnd.resolve();
        await started(2);
      },
    );

    test('whose output is not JSON still ends once, and a machine that reads what could not be kept is told why', async () => {
      const circle = {};
      circle.self = circle;
      const outputs = { dated: { at: new Date(0) }, circle };
      const { hr, warnings } = await newProcess();
      const errands = hr.actors(invoking(fromPromise(async ({ input }) => outputs[input])));
      const dated = await errands.get('dated', { input: { given: 'dated' } });
      expect((await inState(dated, 'done')).context.output).toEqual({ at: '1970-01-01T00:00:00.000Z' });
      await errands.get('circle', { input: { given: 'circle' } });
      const states = { a: { invoke: { src: fromPromise(async () => circle), onDone: 'b' } }, b: {} };
      await inState(await hr.actors(createMachine({ id: 'blind', initial: 'a', states })).get('b'), 'b');
      await hr.tick();
      expect(warnings.map(({ message }) => message).join('\n')).toMatch(
        /JSON.stringify gives it: its output.at is an instance of Date[^]*errand circle is stuck.*could not be kept.*circular/,
      );
    });

    test('behind a timeout that retries starts once after two days down, and spends one try', async () => {
      const { runs, logic, started } = manual();
      const retry = {
        target: 'busy',
        reenter: true,
        actions: assign({ tries: ({ context }) => context.tries + 1 }),
      };
      const machine = invoking(logic, { after: { 30_000: retry } });
      const first = await newProcess();
      await first.hr.actors(machine).get('e', { input: { tries: 0 } });
      await started(1);
      first.kill();
      first.clock.step(2 * DAY);

      const { hr } = await first.another();
      const errand = await hr.actors(machine).get('e');
      await started(2);
      runs[1].resolve();
      expect((await inState(errand, 'done')).context.tries).toBe(1);
      expect(runs).toHaveLength(2);
    });

    test('can ask in a session, and that prompt goes with the state but stays through a close', async () => {
      const first = await newProcess();
      const asking = ({ hr }) =>
        invoking(
          fromPromise(({ signal }) => hr.session('s').ask({ title: 'Go?', key: currentCall().id, signal })),
        );
      await first.hr.actors(asking(first)).get('e');
      const [{ id }] = await vi.waitUntil(
        async () => (await first.hr.inbox()).length > 0 && first.hr.inbox(),
      );
      await first.hr.close();

      const second = await first.another();
      expect((await second.hr.prompts.get(id)).state).toBe('pending');
      const errands = second.hr.actors(asking(second));
      await vi.waitFor(async () =>
        expect(await history(second.hr, { kind: 'handraise-activity' })).toHaveLength(3),
      );
      await second.clock.advance(1);
      await errands.send('e', { type: 'leave' });
      expect((await second.hr.prompts.wait(id)).state).toBe('cancelled');
    });
  });

  describe('callback and observable logic', () => {
    test('runs in one process, hears and speaks in order, and starts again in another if that one dies', async () => {
      const log = [];
      const echo = (where) =>
        invoking(
          fromCallback(({ receive, sendBack }) => {
            log.push(`start ${where}`);
            receive(({ n }) => sendBack({ type: 'said', n: `${n}${where}` }));
            return () => log.push(`stop ${where}`);
          }),
        );
      const first = await newProcess();
      await first.hr.actors(echo('a')).get('e');
      const second = await first.another();
      const errand = await second.hr.actors(echo('b')).get('e');
      await Promise.all([1, 2, 3].map((n) => errand.send({ type: 'tell', n })));
      await waitFor(errand, ({ context }) => context.heard.length === 3);

      first.kill();
      await errand.send({ type: 'tell', n: 4 });
      await second.hr.tick();
      const { context } = await waitFor(errand, (snapshot) => snapshot.context.heard.length === 4);
      expect(context.heard).toEqual(['1a', '2a', '3a', '4b']);
      await errand.send({ type: 'leave' });
      await vi.waitFor(() => expect(log).toEqual(['start a', 'start b', 'stop b']));
    });

    test('sees the actors of its tree as they are now, even those that came after it', async () => {
      let look;
      const watcher = fromCallback(
        ({ system }) => void (look = () => system.get('tally')?.getSnapshot().context),
      );
      const tally = fromTransition((count) => count + 1, 0);
      const on = {
        open: { actions: spawnChild(tally, { id: 't', systemId: 'tally' }) },
        add: { actions: forwardTo('t') },
      };
      const machine = createMachine({ id: 'shop', invoke: { src: watcher }, on });
      const here = await newProcess();
      (await here.hr.actors(machine).get('s')).stop();
      expect(look()).toBeUndefined();
      for (const type of ['open', 'add']) await here.hr.actors(machine).send('s', { type });
      expect(look()).toBe(1);
      await (await here.another()).hr.actors(machine).send('s', { type: 'add' });
      await vi.waitFor(() => expect(look()).toBe(2), { timeout: 5000 });
    });

    test('gives its values to onSnapshot, and its end to onDone', async () => {
      const values = new Subject();
      const onSnapshot = {
        actions: assign({
          heard: ({ context, event }) => [...context.heard, event.snapshot.context ?? 'start'],
        }),
      };
      const { hr } = await newProcess();
      const errand = await hr
        .actors(
          invoking(
            fromObservable(() => values),
            { invoke: { onSnapshot } },
          ),
        )
        .get('e');
      await vi.waitUntil(() => values.observed);
      [1, 2].forEach((value) => values.next(value));
      values.complete();
      expect((await inState(errand, 'done')).context.heard).toEqual(['start', 1, 2]);
    });

    test('of events is unsubscribed when its state is left', async () => {
      const events = new Subject();
      const logic = fromEventObservable(() => events.pipe(map((n) => ({ type: 'said', n }))));
      const { hr } = await newProcess();
      const errand = await hr.actors(invoking(logic)).get('e');
      await vi.waitUntil(() => events.observed);
      for (let n = 0; n < 250; n++) events.next(n);
      await waitFor(errand, ({ context }) => context.heard.length === 250);
      expect((await errand.send({ type: 'leave' })).context.heard).toEqual([...Array(250).keys()]);
      await vi.waitUntil(() => !events.observed);
    });

    test('that throws, or sends what cannot be stored, goes to onError', async () => {
      const logic = fromCallback(({ input, sendBack }) => {
        if (input === 'throws') throw new Error('No socket');
        sendBack({ type: 'said', n: new Map() });
      });
      const errands = (await newProcess()).hr.actors(invoking(logic));
      const failureOf = async (given) =>
        (await inState(await errands.get(given, { input: { given } }), 'failed')).context.error.message;
      expect(await failureOf('throws')).toBe('No socket');
      expect(await failureOf('map')).toContain('event.n is an instance of Map');
    });
  });

  describe('a tick', () => {
    test('drives an actor that no process stays up for, and says when to come back', async () => {
      const work = vi.fn(async () => {});
      const states = {
        a: { after: { 60_000: 'b' } },
        b: { invoke: { src: fromPromise(work), onDone: 'c' } },
        c: { after: { 5000: 'd' } },
        d: {},
      };
      const machine = createMachine({ id: 'cron', initial: 'a', states });
      let process = await newProcess();
      const { clock } = process;
      await process.hr.actors(machine).get('c');
      const waits = [];
      for (;;) {
        await process.hr.close();
        process = await process.another();
        process.hr.actors(machine);
        const { dueAt } = await process.hr.tick({ budget: '10s' });
        if (!dueAt) break;
        waits.push(Date.parse(dueAt) - clock.now());
        clock.step(waits.at(-1));
      }
      expect([waits, work.mock.calls.length]).toEqual([[60_000, 5000], 1]);
      expect((await process.hr.snapshots.get('cron', 'c')).state).toBe('d');
    });
  });

  describe('closing with a grace', () => {
    test('lets a call, an activity and an action finish, and begins nothing new', async () => {
      const { runs, logic, started } = manual();
      const [call, action] = [deferred(), deferred()];
      const states = {
        a: { entry: () => action.promise, invoke: { src: logic, onDone: 'b' } },
        b: { invoke: { src: logic } },
      };
      const { hr, another } = await newProcess({ config: { rules: [{ allow: 'pay' }] } });
      await hr.actors(createMachine({ id: 'two', initial: 'a', states })).get('t');
      const pay = vi.fn(() => call.promise);
      const paid = hr.session('s').guard({ tool: 'pay', key: 1 }, pay);
      await Promise.all([started(1), vi.waitUntil(() => pay.mock.calls.length)]);

      const onClosed = vi.fn();
      const closed = hr.close({ grace: '30s' }).then(onClosed);
      const late = hr
        .session('s')
        .guard({ tool: 'pay', key: 2 }, pay)
        .catch(({ code }) => code);
      runs[0].resolve();
      call.resolve('paid');
      expect(await paid).toMatchObject({ status: 'succeeded' });
      await vi.waitFor(async () => expect((await hr.snapshots.get('two', 't')).state).toBe('b'));
      expect(onClosed).not.toHaveBeenCalled();
      action.resolve();
      await closed;
      expect(await late).toBe('closed');
      expect([runs.length, pay.mock.calls.length]).toEqual([1, 1]);
      const prompts = await (await another()).hr.prompts.list();
      expect(prompts.map(({ state }) => state)).toEqual(['succeeded', 'approved']);
    });

    test('gives back an activity that outlasts it', async () => {
      const { runs, logic, started } = manual();
      const { hr, clock, another } = await newProcess();
      await hr.actors(invoking(logic)).get('e');
      await started(1);
      const closed = hr.close({ grace: '5s' });
      await clock.advance('5s');
      await closed;
      expect(runs[0].signal.aborted).toBe(true);
      const [activity] = await (await another()).hr.snapshots.list({ kind: 'handraise-activity' });
      expect(activity).toMatchObject({ state: 'due', snapshot: { context: { deaths: 0 } } });
    });
  });
}
