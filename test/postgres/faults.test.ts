import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from 'xstate';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { append, changes, entry } from '../store/rows.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { deferred, history, opened, openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore } from './support.js';
import { wireTo } from './wire.js';

/** `near` reaches the server directly, and `far` over a wire that the test can break. */
async function twoHosts() {
  const { url } = scratchStore();
  const wire = await wireTo(url);
  const near = await openRuntime({ store: url });
  return { wire, near, far: await near.another({ store: wire.url }) };
}

describe.skipIf(hasNoServer)('a broken connection', () => {
  test.for([
    ['as the lock is asked for', /take_lock/, 'lose'],
    ['as the lock is given', /take_lock/, 'loseReply'],
    ['in a read under the lock', /LATERAL/, 'loseReply'],
    ['before the commit arrives', /; COMMIT;/, 'lose'],
    ['before the commit is acknowledged', /; COMMIT;/, 'loseReply'],
  ])('%s leaves an answer recorded once, and said to be', async ([, pattern, fate]) => {
    const { wire, near, far } = await twoHosts();
    const { id } = await near.session.raise({ title: 'Go?' });
    const broke = wire.next(pattern, fate);
    expect(await far.hr.prompts.deny(id)).toEqual({ status: 'recorded' });
    await broke;
    expect((await history(near.hr)).map(({ event }) => event)).toEqual(['raise', 'deny']);
  });

  test.for(['lose', 'loseReply'])('at a commit (%s) runs a call and an action once each', async (fate) => {
    const { wire, far } = await twoHosts();
    const [run, ring] = [vi.fn(() => 'done'), vi.fn()];
    const onOpen = ({ id }) => far.hr.prompts.approve(id);
    const claimBroke = wire.next(/"event":"claim"/, fate);
    expect(await far.session.guard({ tool: 'pay', key: 1, onOpen }, run)).toMatchObject({
      value: 'done',
      replayed: false,
    });
    await claimBroke;

    const bell = await far.hr
      .actors(createMachine({ id: 'bell', on: { pull: { actions: () => ring() } } }))
      .get('b');
    const pullBroke = wire.next(/"event":"pull"/, fate);
    await Promise.all([bell.send({ type: 'pull' }), pullBroke]);
    expect([run.mock.calls.length, ring.mock.calls.length]).toEqual([1, 1]);
  });

  test("is not fooled by another host's commit in the place of its own", async () => {
    const { wire, near, far } = await twoHosts();
    const { id } = await near.session.raise({ title: 'Go?' });
    const broke = wire.next(/; COMMIT;/, 'lose').then(wire.down);
    const denial = far.hr.prompts.deny(id);
    await broke;
    await near.hr.prompts.approve(id);
    wire.up();
    expect(await denial).toMatchObject({ status: 'conflict' });
  });

  test('that outlasts the runtime leaves a commit in doubt, and never calls it refused', async () => {
    const { wire, near, far } = await twoHosts();
    const { id } = await near.session.raise({ title: 'Go?' });
    const broke = wire.next(/; COMMIT;/, 'loseReply').then(wire.refuse);
    const denial = far.hr.prompts.deny(id).catch((error) => error);
    await broke;
    await far.hr.close();
    expect(await denial).toMatchObject({ code: 'store_in_doubt' });
    expect(await near.hr.prompts.get(id)).toMatchObject({ state: 'denied' });
  });

  test('whose commit has been pruned meanwhile leaves it in doubt, and does not make it again', async () => {
    const { wire, near, far } = await twoHosts();
    const { id } = await near.session.raise({ title: 'Go?' });
    const broke = wire.next(/; COMMIT;/, 'loseReply').then(wire.refuse);
    const denial = far.hr.prompts.deny(id).catch((error) => error);
    await broke;
    await near.hr.prompts.wait(id);
    near.clock.step(2000);
    expect((await near.hr.prune({ olderThan: '1s' })).actors).toEqual({ prompt: 1 });
    wire.up();
    expect(await denial).toMatchObject({ code: 'store_in_doubt' });
  });

  test('keeps a waiter and a follower waiting past all patience, and they then catch up', async () => {
    const { url } = scratchStore();
    const wire = await wireTo(url);
    const near = await openRuntime({ store: url });
    const store = await openPostgresStore(wire.url, { busyTimeoutMs: 1 });
    const far = await openFaultyRuntime({ clock: near.clock, store });
    const heard = [];
    far.hr.events().subscribe(({ event }) => heard.push(event));
    const { id, outcome } = await opened((onOpen) => far.session.ask({ title: 'Go?', onOpen }));

    await vi.waitFor(() => expect(wire.hasSent(/LISTEN/)).toBe(true), { timeout: 30_000 });
    wire.down();
    await expect(far.hr.inbox()).rejects.toMatchObject({ code: 'store_unreachable' });
    await near.hr.prompts.approve(id);
    await vi.waitFor(
      () => expect(far.warnings).toContainEqual(expect.objectContaining({ code: 'store_unreachable' })),
      { timeout: 30_000 },
    );
    wire.up();
    expect(await outcome).toMatchObject({ status: 'approved' });
    await vi.waitFor(() => expect(heard).toEqual(['raise', 'approve']), { timeout: 30_000 });
  });
});

describe.skipIf(hasNoServer)('a connection that has gone silent', () => {
  /** Both of its connections have been made, and only the test moves their timers. */
  async function silenced() {
    const wire = await wireTo(scratchStore().url);
    const store = await openPostgresStore(wire.url);
    onTestFinished(() => (vi.useRealTimers(), store.close()));
    await append(store);
    wire.mute();
    vi.useFakeTimers({
      toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'],
    });
    return store;
  }

  test('is replaced, though finding it out took longer than the patience', async () => {
    const store = await silenced();
    const appended = append(store);
    await vi.advanceTimersByTimeAsync(45_000);
    expect(await appended).toBe(2);
  });

  test('holds up a closing runtime for ten seconds at most', async () => {
    const store = await silenced();
    const failure = append(store).catch((error) => error);
    store.server.windDown();
    await vi.advanceTimersByTimeAsync(10_000);
    expect(await failure).toMatchObject({ code: 'closed' });
  });
});

describe.skipIf(hasNoServer)('a client that freezes', () => {
  async function frozenAndOther() {
    const { url } = scratchStore();
    const wire = await wireTo(url);
    const stores = [await openPostgresStore(wire.url, { frozenMs: 500 }), await openPostgresStore(url)];
    onTestFinished(() => Promise.all(stores.map((store) => store.close())));
    return [wire, ...stores];
  }

  test('inside a transaction loses the lock, and can commit nothing', async () => {
    const [, frozen, other] = await frozenAndOther();
    const held = await frozen.begin();
    expect(await append(other, { by: 'other' })).toBe(1);
    await expect(held.commit(changes({ journal: [entry(1)] }))).rejects.toMatchObject({
      code: 'store_unreachable',
    });
    expect(await frozen.readJournal(0, 9)).toMatchObject([{ by: 'other' }]);
  });

  test('halfway through sending its commit loses the lock too', async () => {
    const [wire, frozen, other] = await frozenAndOther();
    const held = await frozen.begin();
    const froze = wire.next(/write_rows/, 'freeze');
    const failure = held.commit(changes({ journal: [entry(1)] })).catch((error) => error);
    await froze;
    expect(await append(other)).toBe(1);
    expect(await failure).toMatchObject({ code: 'store_unreachable' });
  });
});

describe.skipIf(hasNoServer)('a holder that is cut off', () => {
  const LEASE_MS = 90_000;

  /** Each takes hold of something, and gives the signal that tells it to stop. */
  const holders = {
    turn: async ({ hr }) => (await hr.conch().acquire('far')).turn.signal,
    async attempt({ hr }) {
      await hr.board().add({ title: 'Paint' });
      return (await hr.board().claim({ worker: 'far' })).attempt.signal;
    },
    call: ({ hr, session }) =>
      untilStopped((work) =>
        session.guard({ tool: 'pay', key: 1, onOpen: ({ id }) => hr.prompts.approve(id) }, (_, context) =>
          work(context),
        ),
      ),
    job: ({ hr }) => untilStopped((work) => hr.jobs().start({ handler: work })),
  };

  function untilStopped(start) {
    const started = deferred();
    const work = ({ signal }) => (
      started.resolve(signal),
      new Promise((_, reject) => signal.addEventListener('abort', reject))
    );
    start(work).catch(() => {});
    return started.promise;
  }

  test.for(Object.keys(holders))('stops its %s before the lease can pass on', async (name) => {
    const wire = await wireTo(scratchStore().url);
    const far = await openRuntime({ store: wire.url, config: { board: { lease: LEASE_MS } } });
    const signal = await holders[name](far);
    wire.down();
    await far.clock.advance(LEASE_MS / 2);
    expect(signal.aborted).toBe(false);
    await far.clock.advance(LEASE_MS * 0.4);
    expect(signal.reason.message).toContain('may pass to another host');
    wire.up();
  });

  test.for(['turn', 'call', 'job'])('is not one whose renewals of a %s get through', async (name) => {
    const far = await openRuntime({ store: scratchStore().url });
    const signal = await holders[name](far);
    for (let third = 0; third < 6; third++) {
      await far.clock.advance(LEASE_MS / 3);
      // Commands commit in order, so the renewal is done when this is.
      await far.session.cancel();
    }
    expect(signal.aborted).toBe(false);
  });

  test("has its worker's task handed back with no failure counted", async () => {
    const wire = await wireTo(scratchStore().url);
    const { hr, clock } = await openRuntime({ store: wire.url });
    const { id } = await hr.board().add({ title: 'Paint' });
    const working = [];
    let runs = 0;
    await untilStopped(
      (work) =>
        (working[0] = hr.board().work({ drain: true, handler: (attempt) => ++runs === 1 && work(attempt) })),
    );
    wire.down();
    await clock.advance(LEASE_MS * 0.9);
    wire.up();
    await Promise.all(working);
    expect((await hr.board().get(id)).attempts.map(({ outcome }) => outcome)).toEqual([
      'interrupted',
      'completed',
    ]);
  });
});

describe.skipIf(hasNoServer)('round trips', () => {
  test('are shared: a hundred tasks are added, claimed and completed in fewer than one each', async () => {
    const wire = await wireTo(scratchStore().url);
    const board = (await openRuntime({ store: wire.url })).hr.board();
    // A busy machine would otherwise end each transaction early.
    vi.spyOn(performance, 'now').mockReturnValue(0);
    const before = wire.sent.length;
    const hundred = (act) => Promise.all(Array.from({ length: 100 }, (_, n) => act(n)));
    await hundred((n) => board.add({ title: `Task ${n}`, body: 'Do it.' }));
    const claims = await hundred(() => board.claim({ worker: 'w' }));
    await hundred((n) => claims[n].attempt.complete());
    expect(await board.list({ state: 'done' })).toHaveLength(100);
    expect(wire.sent.length - before).toBeLessThan(50);
  });
});
