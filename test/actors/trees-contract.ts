import { describe, expect, test, vi } from 'vitest';
import {
  assign,
  createActor,
  createMachine,
  enqueueActions,
  fromPromise,
  sendParent,
  sendTo,
  setup,
  spawnChild,
  waitFor,
} from 'xstate';
import { fromPrompt } from '../../src/index.js';
import { deferred, history } from '../support/runtime.js';
import { inState } from './processes.js';

const keep = assign({ got: ({ context, event }) => [...context.got, event.n] });
const counter = createMachine({ id: 'counter', context: { got: [] }, on: { add: { actions: keep } } });
const gotBy = async (hr, kind, id) => (await hr.snapshots.get(kind, id)).snapshot.context.got;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function testTrees(newProcess) {
  describe('children', () => {
    const worker = createMachine({
      context: { got: [] },
      initial: 'working',
      states: {
        working: {
          invoke: { src: fromPrompt(), input: { title: 'Go?' } },
          on: { add: { actions: keep } },
          after: { 1000: 'tired' },
        },
        tired: { tags: 'slow' },
      },
    });
    const boss = setup({ actors: { worker } }).createMachine({
      id: 'boss',
      context: ({ spawn }) => ({ team: [spawn('worker'), spawn('worker', { systemId: 'second' })] }),
      initial: 'open',
      states: {
        open: {
          on: {
            poke: {
              actions: ({ system, context }) =>
                void system.get('second').send({ type: 'add', n: context.team[0].getSnapshot().value }),
            },
            shut: 'shut',
          },
        },
        shut: { type: 'final' },
      },
    });

    test('have addresses of their own, and their references work in a snapshot and in an action', async () => {
      const { hr, clock, another } = await newProcess();
      await hr.actors(boss).get('b');
      const handle = await (await another()).hr.actors(boss).get('b');
      const [first, second] = handle.getSnapshot().context.team;
      expect(Object.values(handle.getSnapshot().children)).toEqual([first, second]);
      expect((await first.send({ type: 'add', n: 1 })).context.got).toEqual([1]);
      await hr.actors(boss).send('b', { type: 'poke' });
      await waitFor(second, ({ context }) => context.got[0] === 'working');

      await clock.advance(1000);
      await vi.waitFor(() => expect(first.getSnapshot().hasTag('slow')).toBe(true), { timeout: 5000 });
      const { children } = await hr.snapshots.get('boss', 'b');
      expect(children).toMatchObject([{ kind: 'boss/worker', src: 'worker' }, { kind: 'boss/worker' }]);
      expect((await hr.snapshots.get('boss/worker', children[0].id)).parent).toEqual({
        kind: 'boss',
        id: 'b',
      });
    });

    test('are in a persisted snapshot, as createActor takes them', async () => {
      const machine = setup({ actors: { counter } }).createMachine({
        id: 'keeper',
        context: ({ spawn }) => ({ ref: spawn('counter', { id: 'c' }) }),
      });
      const handle = await (await newProcess()).hr.actors(machine).get('k');
      await handle.getSnapshot().children.c.send({ type: 'add', n: 1 });
      const { context } = createActor(machine, { snapshot: handle.getPersistedSnapshot() }).getSnapshot();
      expect(context.ref.getSnapshot().context.got).toEqual([1]);
    });

    test('all stop with their parent, prompts and timers too', async () => {
      const { hr } = await newProcess();
      const handle = await hr.actors(boss).get('b');
      expect(await hr.inbox()).toHaveLength(2);
      await handle.send({ type: 'shut' });
      expect([await hr.inbox(), await hr.tick()]).toEqual([[], { status: 'idle' }]);
      const workers = await hr.actors('boss/worker').list();
      expect(workers.map(({ snapshot }) => snapshot.status)).toEqual(['stopped', 'stopped']);
    });

    test('that have no id stop with their parent too, and are forgotten once they are done', async () => {
      const [quick, signals] = [fromPromise(async () => {}), []];
      const slow = fromPromise(({ signal }) => new Promise(() => signals.push(signal)));
      const on = { quick: { actions: spawnChild(quick) }, slow: { actions: spawnChild(slow) }, end: 'end' };
      const { hr } = await newProcess();
      const handle = await hr
        .actors(createMachine({ id: 'loose', initial: 'on', states: { on: { on }, end: { type: 'final' } } }))
        .get('l');
      await handle.send({ type: 'quick' });
      await hr.tick();
      for (const type of ['slow', 'slow']) await handle.send({ type });
      expect((await hr.snapshots.get('loose', 'l')).children).toHaveLength(2);
      await handle.send({ type: 'end' });
      await vi.waitFor(() => expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]));
    });

    const fail = () => {
      throw new RangeError('Out of stock');
    };
    test.for([
      ['as it is made', { context: fail }],
      ['in a step', { context: {}, on: { go: { actions: assign(fail) } } }],
      ['in an action', { on: { go: { actions: fail } } }],
      [
        'in the action of a final state',
        { initial: 'a', states: { a: { on: { go: 'b' } }, b: { type: 'final', entry: fail } } },
      ],
      [
        'in a promise, two levels down',
        { invoke: { src: createMachine({ invoke: { src: fromPromise(async () => fail()) } }) } },
      ],
    ])('that throw %s go to the onError above', async ([, config]) => {
      const onError = { target: 'failed', actions: assign({ error: ({ event }) => String(event.error) }) };
      const invoke = { id: 'kid', src: createMachine(config), onDone: 'done', onError };
      const states = { on: { entry: sendTo('kid', { type: 'go' }), invoke }, done: {}, failed: {} };
      const { hr, warnings } = await newProcess();
      const handle = await hr
        .actors(createMachine({ id: 'parent', context: {}, initial: 'on', states }))
        .get('p');
      await hr.tick();
      expect(handle.getSnapshot()).toMatchObject({
        value: 'failed',
        context: { error: 'RangeError: Out of stock' },
      });
      expect(warnings).toEqual([]);
    });

    test('may be of their own machine, to a stated depth', async () => {
      const actors = {};
      const nest = setup({ actors }).createMachine({
        id: 'nest',
        context: ({ input }) => ({ left: input }),
        entry: enqueueActions(
          ({ context, enqueue }) =>
            context.left > 0 && enqueue.spawnChild('nest', { id: 'next', input: context.left - 1 }),
        ),
      });
      actors.nest = nest;
      const nests = (await newProcess()).hr.actors(nest);
      let ref = await nests.get('deep', { input: 100 });
      for (let depth = 0; depth < 100; depth++) ref = ref.getSnapshot().children.next;
      expect(ref.getSnapshot().context.left).toBe(0);
      await expect(nests.get('deeper', { input: 101 })).rejects.toMatchObject({ code: 'limit_exceeded' });
      expect(await nests.list()).toHaveLength(1);
    });

    test('past the stated number are refused with the mend, and nothing of that step is stored', async () => {
      const crowd = setup({ actors: { part: createMachine({}) } }).createMachine({
        id: 'crowd',
        entry: enqueueActions(({ enqueue }) => times(2001, () => enqueue.spawnChild('part'))),
      });
      const crowds = (await newProcess()).hr.actors(crowd);
      await expect(crowds.get('c')).rejects.toMatchObject({
        code: 'limit_exceeded',
        message: expect.stringMatching(/2,?000 children.*a level of children in between/),
      });
      expect(await crowds.list()).toEqual([]);
    });

    test('can all be looked at by a guard, by the hundred', async () => {
      const part = createMachine({ initial: 'a', states: { a: { on: { go: 'b' } }, b: { type: 'final' } } });
      const whole = setup({ actors: { part } }).createMachine({
        id: 'whole',
        context: ({ spawn }) => ({ parts: times(100, () => spawn('part')) }),
        initial: 'waiting',
        states: {
          waiting: {
            on: {
              go: {
                actions: enqueueActions(({ context, enqueue }) =>
                  context.parts.forEach((ref) => enqueue.sendTo(ref, { type: 'go' })),
                ),
              },
              'xstate.done.actor.*': {
                guard: ({ context }) => context.parts.every((ref) => ref.getSnapshot().status === 'done'),
                target: 'done',
              },
            },
          },
          done: {},
        },
      });
      const handle = await (await newProcess()).hr.actors(whole).get('w');
      expect((await handle.send({ type: 'go' })).value).toBe('done');
    });
  });

  describe('a message', () => {
    const relay = createMachine({
      id: 'relay',
      context: ({ input }) => ({ to: input }),
      on: {
        pass: {
          actions: sendTo(
            ({ context }) => context.to,
            ({ event }) => ({ type: 'add', n: event.n }),
          ),
        },
        later: { actions: sendTo(({ context }) => context.to, { type: 'add', n: 'late' }, { delay: 500 }) },
      },
    });

    test("waits in the sender's commit for a process that has the receiver's machine, and is handled once, in order", async () => {
      const first = await newProcess();
      await first.hr.actors(counter).get('c');
      await first.hr.close();
      const sender = await first.another();
      const handle = await sender.hr.actors(relay).get('r', { input: sender.hr.actors('counter').ref('c') });
      await handle.send({ type: 'later' });
      for (const n of [1, 2]) await handle.send({ type: 'pass', n });
      await first.clock.advance(500);
      await handle.send({ type: 'pass', n: 3 });
      expect([await gotBy(sender.hr, 'counter', 'c'), sender.warnings]).toEqual([[], []]);

      const both = await Promise.all([first.another(), first.another()]);
      await Promise.all(both.map(({ hr }) => (hr.actors(counter), hr.tick())));
      expect(await gotBy(sender.hr, 'counter', 'c')).toEqual([1, 2, 'late', 3]);
      expect((await history(sender.hr, { kind: 'counter' })).at(-1)).toMatchObject({
        event: 'add',
        payload: { n: 3 },
        sender: { kind: 'relay', id: 'r' },
      });
    });

    test('from outside passes no earlier one that waits, though the wall clock goes back', async () => {
      const first = await newProcess();
      await first.hr.actors(counter).get('c');
      await first.hr.close();
      const { hr, clock } = await first.another();
      for (const n of [1, 2]) {
        await hr.actors('counter').send('c', { type: 'add', n });
        clock.step(-5000);
      }
      await hr.actors(counter).send('c', { type: 'add', n: 3 });
      expect(await gotBy(hr, 'counter', 'c')).toEqual([1, 2, 3]);
    });

    test('to an actor that does not exist is refused, and is not lost', async () => {
      const { hr, clock } = await newProcess();
      const counters = hr.actors(counter);
      const handle = await hr.actors(relay).get('r', { input: counters.ref('c') });
      await expect(handle.send({ type: 'pass', n: 1 })).rejects.toThrow(
        'Cannot send to counter c: there is no such actor',
      );
      await handle.send({ type: 'later' });
      await clock.advance(500);
      const made = await counters.get('c');
      await clock.advance(1000);
      await waitFor(made, ({ context }) => context.got[0] === 'late');
    });

    test('with a key counts once, whichever process sends it', async () => {
      const { hr, another } = await newProcess();
      const handle = await hr.actors(counter).get('c');
      const named = (await another()).hr.actors('counter');
      await Promise.all([1, 2].map((n) => handle.send({ type: 'add', n }, { key: 'hook-1' })));
      const statuses = [];
      for (const [id, key] of [
        ['c', 'hook-1'],
        ['c', 'hook-2'],
        ['c', 'hook-2'],
        ['x', 'hook-3'],
      ])
        statuses.push((await named.send(id, { type: 'add', n: key }, { key })).status);
      expect(statuses).toEqual(['duplicate', 'recorded', 'duplicate', 'notFound']);
      expect((await handle.send({ type: 'add', n: 3 }, { key: 'hook-2' })).context.got).toEqual([
        1,
        'hook-2',
      ]);
    });

    test('that nobody awaits is a warning if it fails, and one that is awaited is not', async () => {
      const { hr, warnings } = await newProcess();
      const handle = await hr.actors(counter).get('c');
      await expect(handle.send({ type: 'add', n: new Set() })).rejects.toThrow('instance of Set');
      void handle.send({ type: 'add', n: new Map() });
      await vi.waitFor(() =>
        expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('Map')]),
      );
    });

    test('between two actors that answer each other for ever starves nobody', async () => {
      const count = assign({ turns: ({ context }) => context.turns + 1 });
      const pong = createMachine({ on: { ping: { actions: sendParent({ type: 'pong' }) } } });
      const on = { pong: { actions: [count, sendTo('other', { type: 'ping' })] }, halt: 'off' };
      const states = { on: { invoke: { id: 'other', src: pong }, on }, off: {} };
      const { hr, clock } = await newProcess();
      const handle = await hr
        .actors(createMachine({ id: 'ping', context: { turns: 0 }, initial: 'on', states }))
        .get('p');
      const { turns } = (await handle.send({ type: 'pong' })).context;
      await hr.session('s').raise({ title: 'Still there?' });
      await clock.advance(1);
      const later = await handle.send({ type: 'halt' });
      expect([turns, later.value]).toEqual([501, 'off']);
      expect(later.context.turns).toBeGreaterThan(turns);
    });

    test('is refused past the limit of those that wait', async () => {
      const first = await newProcess();
      await first.hr.actors(counter).get('c');
      await first.hr.close();
      const named = (await first.another()).hr.actors('counter');
      const large = { type: 'add', n: 'x'.repeat(7 * 2 ** 20) };
      for (let sent = 0; sent < 5; sent++) await named.send('c', large);
      await expect(named.send('c', { type: 'add' })).rejects.toMatchObject({ code: 'limit_exceeded' });
    });
  });

  describe('a step that throws', () => {
    const picky = (isMended) =>
      createMachine({
        id: 'counter',
        context: { got: [] },
        on: {
          add: {
            actions: [assign(({ event }) => (event.n === 'bad' && !isMended ? JSON.parse('{') : {})), keep],
          },
        },
      });
    const relay = createMachine({
      id: 'relay',
      on: {
        pass: {
          actions: sendTo(
            ({ event }) => event.to,
            ({ event }) => ({ type: 'add', n: event.n }),
          ),
        },
      },
    });

    async function stuck() {
      const process = await newProcess();
      const { hr, clock } = process;
      const handle = await hr.actors(picky(false)).get('c');
      const sender = await hr.actors(relay).get('r');
      for (const n of ['bad', 'behind']) await sender.send({ type: 'pass', to: handle, n });
      expect((await handle.send({ type: 'add', n: 'other' })).context.got).toEqual(['other']);
      expect(await hr.inbox()).toEqual([]);
      for (const wait of [1000, 2000]) await clock.advance(wait).then(() => hr.tick());
      const [item] = await hr.inbox();
      return { ...process, item };
    }

    test('shows in the inbox with its error, holds back only its own sender, and goes on once the code is mended', async () => {
      const { hr, item, warnings, another } = await stuck();
      expect(item).toMatchObject({
        kind: 'question',
        choices: ['retry', 'drop'],
        meta: { stuck: { kind: 'counter', id: 'c', event: 'add' } },
      });
      expect(item.title).toMatch(/^counter c is stuck.*on "add": .*JSON/);
      expect(warnings[0].message).toContain('Its data is untouched');
      await hr.close();

      const mended = (await another()).hr;
      mended.actors(picky(true));
      await mended.tick();
      expect([await gotBy(mended, 'counter', 'c'), await mended.inbox()]).toEqual([
        ['other', 'bad', 'behind'],
        [],
      ]);
    });

    test('is asked about again after a retry that fails, and is dropped from a process without the machine', async () => {
      const { hr, item, another } = await stuck();
      await hr.prompts.reply(item.id, 'retry');
      const desk = (await another()).hr;
      const [again] = await desk.inbox();
      await desk.prompts.reply(again.id, 'drop', { by: 'ada' });
      await hr.tick();
      expect([await gotBy(hr, 'counter', 'c'), await hr.inbox()]).toEqual([['other', 'behind'], []]);
      expect(
        (await history(hr, { kind: 'counter' })).find(({ event }) => event === 'handraise.drop'),
      ).toMatchObject({ by: 'ada', waiting: 'add' });
    });

    test('on the failure of a promise with no onError says so, and leaves the inbox when the state is left', async () => {
      const states = { a: { invoke: { src: 'call' }, on: { skip: 'b' } }, b: {} };
      const call = fromPromise(() => Promise.reject(new Error('503')));
      const { hr, clock } = await newProcess();
      const handle = await hr
        .actors(createMachine({ id: 'bare', initial: 'a', states }, { actors: { call } }))
        .get('b');
      for (const wait of [0, 1000, 2000]) await clock.advance(wait).then(() => hr.tick());
      expect((await hr.inbox())[0].title).toContain('"call" failed, and no `onError` takes that: 503');
      await handle.send({ type: 'skip' });
      expect([await hr.inbox(), await hr.tick()]).toEqual([[], { status: 'idle' }]);
    });
  });

  describe('a deploy', () => {
    const order = (states, config = {}) =>
      createMachine({ id: 'order', context: {}, initial: Object.keys(states)[0], states, ...config });

    async function deployed(before, ids = ['o']) {
      const first = await newProcess();
      for (const id of ids) (await first.hr.actors(before).get(id)).stop();
      return { first, ...(await first.another()) };
    }

    test('under the same version gets one warning, and arms a new delay without arming a spent one', async () => {
      const remind = vi.fn();
      const spent = { 10: { actions: () => remind() } };
      const { first, hr, clock, warnings, another } = await deployed(
        order({ placed: { after: spent }, lapsed: {} }),
      );
      await clock.advance(10).then(() => first.hr.tick());
      await first.hr.close();
      const changed = order({ placed: { after: { ...spent, 1000: 'lapsed' } }, lapsed: {} });
      hr.actors(changed);
      expect(await hr.tick()).toEqual({ status: 'idle', dueAt: new Date(clock.now() + 1000).toISOString() });
      const next = await another();
      next.hr.actors(changed);
      await clock.advance(1000).then(() => next.hr.tick());
      expect([(await hr.snapshots.get('order', 'o')).state, remind.mock.calls.length]).toEqual(['lapsed', 1]);
      expect([...warnings, ...next.warnings].map(({ message }) => message)).toEqual([
        expect.stringContaining('its version is still 1'),
      ]);
    });

    test('that migrates into a final state finishes the actor, and into an always or a finished parent takes it', async () => {
      const { hr } = await deployed(order({ old: {} }, { context: ({ self }) => ({ to: self.id }) }), [
        'end',
        'check',
        'inner',
      ]);
      const states = {
        check: { always: 'checked' },
        checked: {},
        outer: { initial: 'last', states: { last: { type: 'final' } }, onDone: 'checked' },
        end: { type: 'final' },
      };
      const migrate = ({ context }) => ({
        value: context.to === 'inner' ? { outer: 'last' } : context.to,
        context,
      });
      const orders = hr.actors(order(states, { output: ({ context }) => context.to }), {
        version: 2,
        migrate,
      });
      expect(await orders.migrateAll()).toEqual({ migrated: 3, failed: [] });
      expect(
        (await orders.list()).map(({ state, snapshot }) => [state, snapshot.status, snapshot.output]),
      ).toEqual([
        ['end', 'done', 'end'],
        ['checked', 'active', undefined],
        ['checked', 'active', undefined],
      ]);
    });

    test('keeps children and running activities through a renamed state, and migrates the children', async () => {
      const [result, runs] = [deferred(), vi.fn()];
      const machineWith = (name, childState) => {
        const inline = fromPromise(() => (runs(), result.promise));
        const kid = createMachine({ initial: childState, states: { [childState]: {} } });
        const invoke = [
          { src: inline, onDone: 'done' },
          { src: 'kid' },
          { src: 'ask', input: { title: 'Go?' } },
        ];
        return order({ [name]: { invoke }, done: {} }).provide({ actors: { kid, ask: fromPrompt() } });
      };
      const { first, hr } = await deployed(machineWith('old', 'young'));
      const before = (await hr.snapshots.get('order', 'o')).children.map(({ id }) => id);
      const to =
        (value) =>
        ({ context }) => ({ value, context });
      const orders = hr.actors(machineWith('new', 'grown'), {
        version: 2,
        migrate: to('new'),
        children: { kid: { migrate: to('grown') } },
      });
      expect(await orders.migrateAll()).toEqual({ migrated: 2, failed: [] });
      const after = (await hr.snapshots.get('order', 'o')).children.map(({ id }) => id);
      expect([new Set(after), (await hr.inbox()).length]).toEqual([new Set(before), 1]);

      // The older process has the result, and leaves it for the newer.
      result.resolve();
      await inState(await orders.get('o'), 'done');
      expect([runs.mock.calls.length, first.warnings]).toEqual([1, []]);
    });

    test('starts an invocation that is new, and stops one that is gone', async () => {
      const asking = (title) =>
        order({ open: { invoke: { id: title, src: fromPrompt(), input: { title } } } });
      const { hr } = await deployed(asking('old'));
      await hr
        .actors(
          order({ open: { invoke: { src: 'ask', input: { title: 'new' } } } }).provide({
            actors: { ask: fromPrompt() },
          }),
          { version: 2 },
        )
        .migrateAll();
      expect((await hr.prompts.list()).map(({ title, state }) => [title, state])).toEqual([
        ['old', 'cancelled'],
        ['new', 'pending'],
      ]);
    });

    test('names the actors whose migration throws, and moves the rest', async () => {
      const { hr } = await deployed(order({ a: {} }, { context: ({ self }) => ({ id: self.id }) }), [
        'good',
        'bad',
      ]);
      const migrate = ({ context }) => ({ value: context.id === 'bad' ? 'nowhere' : 'a', context });
      expect(await hr.actors(order({ a: {} }), { version: 2, migrate }).migrateAll()).toEqual({
        migrated: 1,
        failed: [{ kind: 'order', id: 'bad', reason: expect.stringContaining('nowhere') }],
      });
    });
  });

  describe('the actors of a machine', () => {
    const review = createMachine({
      id: 'review',
      type: 'parallel',
      states: {
        legal: {
          initial: 'open',
          states: { open: { tags: 'waiting', on: { legal: 'opened' } }, opened: {} },
        },
        money: { initial: 'open', states: { open: { tags: 'waiting', on: { money: 'paid' } }, paid: {} } },
      },
    });

    test('are listed by any of their parallel states or tags, with or without the machine', async () => {
      const { hr, another } = await newProcess();
      for (const id of ['none', 'legal', 'money', 'legal money']) {
        const handle = await hr.actors(review).get(id);
        for (const type of id.split(' ')) await handle.send({ type });
      }
      for (const reviews of [hr.actors(review), (await another()).hr.actors('review')]) {
        const ids = async (filter) => (await reviews.list(filter)).map(({ id }) => id);
        expect(await ids({ state: 'legal.open' })).toEqual(['none', 'money']);
        expect(await ids({ state: 'money.paid', tag: 'waiting' })).toEqual(['money']);
        expect(await ids({ state: ['money.paid', 'legal.opened'] })).toEqual([
          'legal',
          'money',
          'legal money',
        ]);
        const [first, second] = await reviews.list({ state: 'legal', limit: 2 });
        expect([first.id, await ids({ tag: 'waiting', after: second.createdSeq })]).toEqual([
          'none',
          ['money'],
        ]);
        await expect(ids({ state: 'legal.opne' })).rejects.toThrow('has no state "legal.opne"');
      }
    });

    test('are deleted as whole trees, and one with the same id begins afresh', async () => {
      const signals = [];
      const kid = createMachine({
        invoke: [
          { src: fromPrompt(), input: { title: 'Go?' } },
          { src: fromPromise(({ signal }) => new Promise(() => signals.push(signal))) },
        ],
      });
      const states = { on: { invoke: { src: kid }, on: { again: { target: 'on', reenter: true } } } };
      const { hr, another } = await newProcess();
      const trees = hr.actors(createMachine({ id: 'tree', initial: 'on', states }));
      await trees.get('t');
      await trees.send('t', { type: 'again' }, { key: 'k' });
      const named = (await another()).hr.actors('tree');
      expect([await named.delete('t'), await named.delete('t')]).toEqual([
        { status: 'recorded' },
        { status: 'notFound' },
      ]);
      expect((await hr.snapshots.list()).map(({ kind, state }) => `${kind} ${state}`)).toEqual([
        'prompt cancelled',
        'prompt cancelled',
      ]);
      await vi.waitFor(() => expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]), {
        timeout: 5000,
      });
      await trees.get('t');
      expect(await trees.send('t', { type: 'again' }, { key: 'k' })).toEqual({ status: 'recorded' });
    });
  });
}
