import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import {
  assign,
  createActor,
  createMachine,
  enqueueActions,
  fromPromise,
  raise,
  spawnChild,
  toPromise,
  waitFor,
} from 'xstate';
import { diskFull, openFaultyRuntime } from '../support/faulty-runtime.js';
import { history, openRuntime } from '../support/runtime.js';
import { kettleMachine } from './kettle.js';

const MINUTE = 60_000;

describe('a stored actor', () => {
  test('is made once, with its input, and is the same after a restart', async () => {
    const { hr, another } = await openRuntime();
    expect(await hr.actors(kettleMachine).find('k')).toBeUndefined();
    const kettle = await hr.actors(kettleMachine).get('k', { input: { litres: 2 } });
    expect((await kettle.send({ type: 'switchOn' })).value).toBe('heating');
    await hr.close();

    const again = await (await another()).hr.actors(kettleMachine).get('k', { input: { litres: 9 } });
    expect(again.getSnapshot()).toMatchObject({ value: 'heating', context: { litres: 2 } });
    expect(again.getSnapshot().can({ type: 'switchOff' })).toBe(true);
    expect(createActor(kettleMachine, { snapshot: again.getPersistedSnapshot() }).getSnapshot().value).toBe(
      'heating',
    );
  });

  test('fires the timers that fell due while nothing ran, each at its own time', async () => {
    const { hr, clock, another } = await openRuntime();
    await (await hr.actors(kettleMachine).get('k')).send({ type: 'switchOn' });
    await hr.close();
    const start = clock.now();
    clock.step(60 * MINUTE);

    const later = (await another()).hr;
    const kettle = await later.actors(kettleMachine).get('k');
    expect(kettle.getSnapshot()).toMatchObject({ value: 'cold', context: { boils: 1 } });
    const entries = await history(later, { kind: 'kettle', id: 'k' });
    expect(entries.map(({ to, at }) => [to, (Date.parse(at) - start) / MINUTE])).toEqual([
      ['cold', 0],
      ['heating', 0],
      ['hot', 1],
      ['cold', 11],
    ]);
  });

  test('has its timers fired on time by a process that holds no handle', async () => {
    const { hr, clock, another } = await openRuntime();
    await (await hr.actors(kettleMachine).get('k')).send({ type: 'switchOn' });
    await hr.close();
    const whistle = vi.fn();
    (await another()).hr.actors(kettleMachine.provide({ actions: { whistle } }));
    await clock.advance(MINUTE);
    expect(whistle).toHaveBeenCalledOnce();
  });

  test('shows a subscriber each step of this process, and then its end', async () => {
    const { hr } = await openRuntime();
    const kettle = await hr.actors(kettleMachine).get('k');
    const seen = [];
    kettle.subscribe({ next: ({ value }) => seen.push(value), complete: () => seen.push('complete') });
    const output = toPromise(kettle);
    const sent = await Promise.all(['switchOn', 'switchOff', 'unplug'].map((type) => kettle.send({ type })));
    expect(sent.map(({ value }) => value)).toEqual(['heating', 'cold', 'unplugged']);
    expect(seen).toEqual(['heating', 'cold', 'unplugged', 'complete']);
    expect(await output).toEqual({ boils: 0 });

    const ended = await hr.actors(kettleMachine).get('k');
    expect(await ended.send({ type: 'switchOn' })).toMatchObject({ status: 'done', output: { boils: 0 } });
  });

  test('shows what another process does to it', async () => {
    const { hr, another } = await openRuntime();
    const here = await hr.actors(kettleMachine).get('k');
    const there = await (await another()).hr.actors(kettleMachine).get('k');
    const heating = waitFor(here, (snapshot) => snapshot.matches('heating'));
    await there.send({ type: 'switchOn' });
    expect(await heating).toBe(here.getSnapshot());
  });

  test('gives its emitted events to listeners, and completes its subscribers when the runtime closes', async () => {
    const { hr, clock } = await openRuntime();
    const kettle = await hr.actors(kettleMachine).get('k');
    const [boiled, complete] = [vi.fn(), vi.fn()];
    kettle.on('boiled', boiled);
    kettle.subscribe({ complete });
    await kettle.send({ type: 'switchOn' });
    await clock.advance(MINUTE);
    await hr.close();
    expect(boiled.mock.calls).toEqual([[{ type: 'boiled' }]]);
    expect(complete).toHaveBeenCalledOnce();
    await expect(kettle.send({ type: 'unplug' })).rejects.toMatchObject({ code: 'closed' });
  });

  test('keeps data that looks to XState like an actor, and takes no later change from its sender', async () => {
    const { hr, another } = await openRuntime();
    const kettle = await hr.actors(kettleMachine).get('k');
    const note = () => [
      { sessionId: 's', send: 1, ref: 2 },
      { xstate$$type: 1, id: 'x' },
    ];
    const event = { type: 'note', note: note() };
    const sent = kettle.send(event);
    event.note.pop();
    await sent;
    await kettle.send({ type: 'unplug' });
    const again = await (await another()).hr.actors(kettleMachine).get('k');
    expect(again.getSnapshot().context.note).toEqual(note());
  });

  test('goes as it does under createActor, with parallel and history states, though reread at each step', async () => {
    const lamp = createMachine({
      id: 'lamp',
      type: 'parallel',
      states: {
        power: {
          initial: 'off',
          states: {
            off: { on: { flip: 'on.last' } },
            on: {
              initial: 'dim',
              on: { flip: 'off' },
              states: {
                dim: { on: { turn: 'bright' } },
                bright: { on: { turn: 'dim' } },
                last: { type: 'history' },
              },
            },
          },
        },
        tint: { initial: 'warm', states: { warm: { on: { tap: 'cool' } }, cool: { on: { tap: 'warm' } } } },
      },
    });
    const { hr, another } = await openRuntime();
    const processes = [hr, (await another()).hr];
    let run = 0;
    const events = fc.array(fc.constantFrom('flip', 'turn', 'tap'), { minLength: 8, maxLength: 12 });
    const property = fc.asyncProperty(events, async (types) => {
      const [id, plain] = [`lamp-${run++}`, createActor(lamp).start()];
      for (const [step, type] of types.entries()) {
        plain.send({ type });
        const stored = await processes[step % 2].actors(lamp).get(id);
        expect((await stored.send({ type })).value).toEqual(plain.getSnapshot().value);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 10 });
    expect((await history(hr, { kind: 'lamp', id: 'lamp-0' }))[0].to).toBe('power.off, tint.warm');
  });

  test('fires each of several delayed events of one type', async () => {
    const { hr, clock } = await openRuntime();
    const ring = vi.fn();
    const on = { set: { actions: raise({ type: 'ring' }, { delay: 10 }) }, ring: { actions: () => ring() } };
    const alarm = await hr.actors(createMachine({ id: 'alarm', on })).get('a');
    await Promise.all([alarm.send({ type: 'set' }), alarm.send({ type: 'set' })]);
    await clock.advance(10);
    expect(ring).toHaveBeenCalledTimes(2);
  });

  test('that ticks catches up on a thousand missed ticks, and then goes on from now', async () => {
    const tick = {
      target: 'on',
      reenter: true,
      actions: assign({ ticks: ({ context }) => context.ticks + 1 }),
    };
    const ticker = createMachine({
      id: 'ticker',
      context: { ticks: 0 },
      initial: 'on',
      states: { on: { after: { 1000: tick } } },
    });
    const { hr, clock, another } = await openRuntime();
    await hr.actors(ticker).get('t');
    await hr.close();
    clock.step(365 * 24 * 60 * MINUTE);
    const caughtUp = await (await another()).hr.actors(ticker).get('t');
    expect(caughtUp.getSnapshot().context.ticks).toBe(1001);
  });

  test('whose timers fall due faster than they can fire holds up no prompt, and misses no tick', async () => {
    const { hr, session, clock } = await openRuntime();
    vi.spyOn(performance, 'now').mockImplementation(() => clock.monotonicNow());
    const slowTick = assign({ ticks: ({ context }) => (clock.stall(101), context.ticks + 1) });
    const ticker = createMachine({
      id: 'ticker',
      context: { ticks: 0 },
      initial: 'on',
      states: {
        on: { after: { 100: { target: 'on', reenter: true, actions: slowTick } }, on: { halt: 'off' } },
        off: {},
      },
    });
    const handle = await hr.actors(ticker).get('t');
    const startedAt = clock.now();
    clock.stall(100);
    await session.raise({ title: 'Go?' });
    expect(clock.now() - startedAt).toBeLessThan(2000);

    const { context } = await handle.send({ type: 'halt' });
    const haltedAt = Date.parse((await history(hr, { kind: 'ticker' })).at(-1).at);
    expect(context.ticks).toBe(Math.floor((haltedAt - startedAt) / 100));
  });

  test('keeps nothing that an action, or a step that failed, changed in place', async () => {
    const scribble = ({ context }) => void context.notes.push('scribble');
    const spoil = assign((args) => (scribble(args), JSON.parse('{')));
    const on = {
      scribble: { actions: scribble },
      spoil: { actions: spoil },
      sign: { actions: assign({ by: 'Ada' }) },
    };
    const { hr } = await openRuntime();
    const pad = await hr.actors(createMachine({ id: 'pad', context: () => ({ notes: [] }), on })).get('p');
    await expect(pad.send({ type: 'spoil' })).rejects.toThrow(SyntaxError);
    await pad.send({ type: 'scribble' });
    expect((await pad.send({ type: 'sign' })).context).toEqual({ notes: [], by: 'Ada' });
  });

  test("knows its id during a step, and takes an event that is sent to that step's `self`", async () => {
    const actions = enqueueActions(({ enqueue, self }) => enqueue(() => self.send({ type: 'echo' })));
    const context = ({ self }) => ({ name: self.id });
    const on = { call: { actions }, echo: { actions: assign({ isHeard: true }) } };
    const { hr } = await openRuntime();
    const echo = await hr.actors(createMachine({ id: 'echo', context, on })).get('e');
    expect((await echo.send({ type: 'call' })).context).toEqual({ name: 'e' });
    await waitFor(echo, (snapshot) => snapshot.context.isHeard);
  });
});

describe('an action', () => {
  test('runs after its commit, and not at all if the commit fails', async () => {
    const { hr, world } = await openFaultyRuntime();
    const commitsSeen = [];
    const click = () => commitsSeen.push(world.commits);
    const kettle = await hr.actors(kettleMachine.provide({ actions: { click } })).get('k');
    world.beforeCommit = diskFull;
    await expect(kettle.send({ type: 'switchOn' })).rejects.toMatchObject({ code: 'store_full' });
    expect([commitsSeen, kettle.getSnapshot().value]).toEqual([[], 'cold']);

    world.beforeCommit = () => {};
    const before = world.commits;
    await kettle.send({ type: 'switchOn' });
    expect(commitsSeen).toEqual([before + 1]);
  });

  test('runs in one of the processes that race to send the event or fire the timer', async () => {
    const { hr, clock, another } = await openRuntime();
    const actions = { click: vi.fn(), whistle: vi.fn() };
    const machine = kettleMachine.provide({ actions });
    const runtimes = [hr, (await another()).hr, (await another()).hr];
    const kettles = await Promise.all(runtimes.map((one) => one.actors(machine).get('k')));
    await Promise.all(kettles.map((kettle) => kettle.send({ type: 'switchOn' })));
    const hot = Promise.all(kettles.map((kettle) => waitFor(kettle, ({ value }) => value === 'hot')));
    await clock.advance(MINUTE);
    await hot;
    expect([actions.click.mock.calls.length, actions.whistle.mock.calls.length]).toEqual([1, 1]);
  });

  test('that fails is reported, and undoes nothing', async () => {
    const { hr, warnings } = await openRuntime();
    const click = () => Promise.reject(new Error('stuck'));
    const kettle = await hr.actors(kettleMachine.provide({ actions: { click } })).get('k');
    await kettle.send({ type: 'switchOn' });
    expect((await hr.snapshots.get('kettle', 'k')).state).toBe('heating');
    expect(warnings.map(({ message }) => message)).toEqual([
      'Action "click" of kettle k failed, and is not run again: stuck',
    ]);
  });

  test('can send to `self`, from the initial state too', async () => {
    const entry = ({ self }) => self.send({ type: 'fetched' });
    const states = { fetching: { entry, on: { fetched: 'ready' } }, ready: {} };
    const { hr } = await openRuntime();
    const page = await hr.actors(createMachine({ id: 'page', initial: 'fetching', states })).get('p');
    expect((await waitFor(page, ({ value }) => value === 'ready')).status).toBe('active');
  });
});

describe('what cannot be stored', () => {
  const machineWith = (busy) =>
    createMachine({ id: 'odd', initial: 'idle', states: { idle: { on: { go: 'busy' } }, busy } });
  const logic = fromPromise(async () => {});

  test.for([
    [
      { invoke: { src: 'missing' } },
      'state "busy" starts "missing", which it has no logic for. Give the logic in',
    ],
    [{ initial: 'very', states: { very: { entry: spawnChild('gone') } } }, 'state "busy.very" starts "gone"'],
    [{ invoke: { src: async () => {} } }, 'state "busy" starts something that is no actor logic'],
    [
      { invoke: { id: 'kid', src: createMachine({ invoke: { src: 'deep' } }) } },
      '"odd/kid": its root starts "deep"',
    ],
  ])('is refused at once where the chart shows it: %#', async ([busy, message]) => {
    const { hr } = await openRuntime();
    expect(() => hr.actors(machineWith(busy))).toThrow(
      expect.objectContaining({ code: 'unsupported_machine', message: expect.stringContaining(message) }),
    );
  });

  test.for([
    [{ entry: assign({ child: ({ spawn }) => spawn(logic) }) }, 'in state "idle" it spawns inline logic'],
    [
      { entry: enqueueActions(({ enqueue }) => enqueue.spawnChild(logic)) },
      'Name the logic in `setup({ actors })`',
    ],
    [
      { entry: assign({ when: () => new Date() }) },
      'In state "busy", odd.context.when is an instance of Date',
    ],
    [{ entry: raise({ type: 'again' }), on: { again: { target: 'busy', reenter: true } } }, 'Infinite loop'],
  ])('is refused as it happens otherwise, and changes nothing: %#', async ([busy, message]) => {
    const { hr } = await openRuntime();
    const odd = await hr.actors(machineWith(busy)).get('o');
    await expect(odd.send({ type: 'go' })).rejects.toThrow(message);
    expect(await history(hr)).toMatchObject([{ event: 'xstate.init', to: 'idle' }]);
  });

  test.for([undefined, 'task', 'handraise-chart', 'a/b'])('includes a machine with the id %s', async (id) => {
    const { hr } = await openRuntime();
    expect(() => hr.actors(createMachine({ id }))).toThrow('Give it an id of its own');
  });

  test('includes a second machine with one id, and a malformed event', async () => {
    const { hr } = await openRuntime();
    const kettle = await hr.actors(kettleMachine).get('k');
    expect(() => hr.actors(kettleMachine.provide({}))).toThrow('already has another machine');
    for (const event of ['switchOn', {}, { type: 'xstate.stop' }, { type: 'note', note: () => {} }]) {
      await expect(kettle.send(event)).rejects.toMatchObject({ code: 'invalid_argument' });
    }
  });
});

describe('a changed machine', () => {
  const order = (states, initial = 'placed') =>
    createMachine({ id: 'order', context: { cents: 250 }, initial, states });
  const first = order({ placed: { after: { 1000: 'lapsed' } }, lapsed: {} });

  async function storedByFirst() {
    const { hr, clock, another } = await openRuntime();
    await hr.actors(first).get('o');
    await hr.close();
    clock.step(400);
    return { ...(await another()), another };
  }

  test.for([
    ['a state is gone', order({ open: {} }, 'open'), /'placed' does not exist/],
    [
      'a delay is another',
      order({ placed: { after: { 2000: 'lapsed' } }, lapsed: {} }),
      /"placed" no longer has the delay/,
    ],
    ['a state has gained children', order({ placed: { initial: 'new', states: { new: {} } } }), /"placed"/],
  ])('is refused by name, with its data untouched, when %s', async ([, changed, message]) => {
    const { hr, another } = await storedByFirst();
    const refusal = await hr
      .actors(changed)
      .get('o')
      .catch((error) => error);
    expect(refusal).toMatchObject({ code: 'actor_damaged', message: expect.stringMatching(message) });
    expect(refusal.message).toMatch(/saved in state "placed".*raise its `version`/);
    expect((await (await another()).hr.actors(first).get('o')).getSnapshot().value).toBe('placed');
  });

  test('is shown migrated by a read, is migrated once, and starts the delays of its new state', async () => {
    const { hr, clock, another } = await storedByFirst();
    const second = order({ open: { after: { 5000: 'lapsed' } }, lapsed: {} }, 'open');
    const migrate = vi.fn(({ context }) => ({ value: 'open', context: { euros: context.cents / 100 } }));
    const orders = hr.actors(second, { version: 2, migrate });
    expect((await orders.get('o')).getSnapshot()).toMatchObject({ value: 'open', context: { euros: 2.5 } });
    expect(migrate.mock.calls).toEqual([[{ value: 'placed', context: { cents: 250 } }, 1]]);
    expect((await hr.snapshots.get('order', 'o')).state).toBe('placed');

    expect(await orders.migrateAll()).toEqual({ migrated: 1, failed: [] });
    expect((await orders.migrateAll()).migrated).toBe(0);
    expect((await hr.snapshots.get('order', 'o')).timers).toEqual([
      { event: 'xstate.after.5000.order.open', dueAt: new Date(clock.now() + 5000).toISOString() },
    ]);
    expect((await history(hr)).at(-1)).toMatchObject({ event: 'migrate', from: 'placed', to: 'open' });

    await expect((await another()).hr.actors(first).get('o')).rejects.toMatchObject({
      code: 'unsupported_machine',
      message: expect.stringMatching(/written by version 2.*The actor is sound/),
    });
    expect(Object.keys((await hr.snapshots.chart('order')).states)).toEqual(['open', 'lapsed']);
  });

  test('keeps the time of a delay that it still has, and is migrated by that timer if need be', async () => {
    const { hr, clock } = await storedByFirst();
    hr.actors(order({ placed: { after: { 1000: 'gone' } }, gone: {} }), { version: 2 });
    await clock.advance(600);
    expect((await history(hr)).slice(1)).toMatchObject([{ event: 'migrate' }, { to: 'gone', by: 'clock' }]);
  });

  test('whose migration goes wrong leaves the actor as it was', async () => {
    const { hr } = await storedByFirst();
    const migrate = ({ context }) => ({ value: 'nowhere', context });
    await expect(hr.actors(first, { version: 2, migrate }).get('o')).rejects.toThrow(/'nowhere'.*"placed"/);
    expect(await history(hr)).toHaveLength(1);
  });
});
