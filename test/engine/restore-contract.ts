import { lastValueFrom } from 'rxjs';
import { expect, test, vi } from 'vitest';
import { createMachine, fromCallback, fromPromise, waitFor } from 'xstate';
import { deferred, eventWith, history, opened } from '../support/runtime.js';

const lamp = createMachine({
  id: 'lamp',
  initial: 'off',
  states: { off: { on: { press: 'on' } }, on: { after: { 1000: 'off' } } },
});

const codeOf = (promise) => promise.then(() => 'none').catch(({ code }) => code);

/**
 * What any store must do when it is restored under live processes. `setUp()` gives a runtime on a new store, and
 * `backUp()`, which gives `restore(into)`. That puts the backup in place of this store, or of another of `setUp`'s.
 */
export function restoreContract(setUp) {
  /** The backup grows elsewhere and then comes back in one step, so that nobody sees it while it is short. */
  async function restoreGrown(restore, added, live) {
    const elsewhere = await setUp();
    await restore(elsewhere);
    const { session } = await elsewhere.another();
    await Promise.all(Array.from({ length: added }, () => session.raise({ title: 'New?' })));
    await (
      await elsewhere.backUp()
    )(live);
  }

  test.for([
    ['is shorter', 0],
    ['has grown past their cursors', 20],
  ])('whoever waits fails with a code, when the restored journal %s', async ([, added]) => {
    const live = await setUp();
    const { hr, session, backUp } = live;
    const handle = await hr.actors(lamp).get('hall');
    const restore = await backUp();
    const { outcome } = await opened((onOpen) => session.ask({ title: 'Go?', onOpen }));
    await handle.send({ type: 'press' });
    const waits = [
      outcome,
      lastValueFrom(hr.events()),
      hr.board().work({ handler() {} }),
      waitFor(handle, () => false),
    ].map(codeOf);
    await eventWith(hr, { event: 'press' });

    await restoreGrown(restore, added, live);
    expect(await Promise.all(waits)).toEqual(Array(4).fill('store_restored'));
  });

  test('the runtime goes on with the restored state, and trusts nothing that it remembered', async () => {
    const live = await setUp();
    const { hr, session, backUp, another } = live;
    const other = await another();
    const { id } = await session.raise({ title: 'Go?' });
    const restore = await backUp();
    // Enough commits in a row for a writer to keep what it has written.
    for (let n = 0; n < 55; n++) await hr.prompts.approve(id);

    await restoreGrown(restore, 60, live);
    expect(await hr.prompts.deny(id)).toEqual({ status: 'recorded' });
    const answer = await opened((onOpen) => session.ask({ title: 'Again?', onOpen }));
    await other.hr.prompts.approve(answer.id);
    expect(await answer.outcome).toMatchObject({ status: 'approved' });
  });

  test.for([
    ['was followed', {}],
    ['was followed by a running activity', { isBusy: true }],
    ['was no longer followed', { isStopped: true }],
  ])('a reference that %s ends, and lends a new handle no lost state', async ([, { isStopped, isBusy }]) => {
    const { hr, backUp } = await setUp();
    const started = deferred();
    const activities = isBusy ? [{ src: fromCallback(() => started.resolve()) }] : [];
    const room = createMachine({ id: 'room', invoke: [{ id: 'lamp', src: lamp }, ...activities] });
    const handle = await hr.actors(room).get('hall');
    if (isBusy) await started.promise;
    const restore = await backUp();
    const old = handle.getSnapshot().children.lamp;
    await old.send({ type: 'press' });
    if (isStopped) handle.stop();
    const witness = codeOf(waitFor(await hr.actors(lamp).get('porch'), () => false));

    await restore();
    expect(await witness).toBe('store_restored');
    const ending = codeOf(waitFor(old, () => false));
    const fresh = await hr.actors(room).get('hall');
    expect(fresh.getSnapshot().children.lamp.getSnapshot().value).toBe('off');
    expect(await ending).toBe('store_restored');
  });

  test('a notifier and the timers of a machine catch up', async () => {
    const { hr, session, clock, backUp, another, warnings } = await setUp();
    const other = await another();
    const rang = deferred();
    const lamps = hr.actors(lamp);
    await lamps.get('hall').then((handle) => handle.stop());
    const restore = await backUp();
    const titles = [];
    const notifier = hr.notify({ handler: ({ title }) => titles.push(title) === 2 && rang.resolve() });
    await session.raise({ title: 'Lost?' });
    await eventWith(hr, { kind: 'notification', event: 'succeed' });

    await restore();
    await other.session.raise({ title: 'New?' });
    await vi.waitFor(
      () => expect(warnings).toContainEqual(expect.objectContaining({ code: 'store_restored' })),
      5000,
    );
    await clock.advance('5s');
    await rang.promise;
    await notifier.stop();
    expect(titles).toEqual([expect.stringContaining('Lost?'), expect.stringContaining('New?')]);

    await lamps.get('hall').then((handle) => handle.send({ type: 'press' }).then(() => handle.stop()));
    const off = eventWith(other.hr, { kind: 'lamp', from: 'on', to: 'off' });
    await clock.advance('1s');
    await off;
  });

  test('a job that the restored store has never heard of is stopped', async () => {
    const { hr, clock, backUp } = await setUp();
    const restore = await backUp();
    const started = deferred();
    await hr.jobs().start({ handler: ({ signal }) => (started.resolve(signal), new Promise(() => {})) });
    const signal = await started.promise;
    await restore();
    await vi.waitFor(async () => (await clock.advance('1s'), expect(signal.aborted).toBe(true)), 5000);
  });

  test.for([
    ['has never heard of', false],
    ['has as yet to be claimed', true],
  ])('an activity that the restored store %s is stopped', async ([, isInBackup]) => {
    const { hr, clock, backUp, another } = await setUp();
    const signals = [];
    const src = fromPromise(({ signal }) => new Promise(() => signals.push(signal)));
    const machine = createMachine({ id: 'work', invoke: { src } });
    if (isInBackup) {
      const other = await another();
      await other.hr.actors(machine).get('x');
      await other.hr.close();
    }
    const restore = await backUp();
    const before = signals.length;
    (await hr.actors(machine).get('x')).stop();
    await vi.waitFor(() => expect(signals).toHaveLength(before + 1), 5000);
    await restore();
    await vi.waitFor(
      async () => (await clock.advance('10s'), expect(signals[before].aborted).toBe(true)),
      5000,
    );
  });

  test('a cursor past the end is refused', async () => {
    const { hr, session } = await setUp();
    await session.raise({ title: 'Go?' });
    const reads = [
      lastValueFrom(hr.events({ after: 2 })),
      history(hr, { after: 2 }),
      history(hr, { after: 2, kind: 'prompt', id: 'any' }),
    ];
    expect(await Promise.all(reads.map(codeOf))).toEqual(Array(3).fill('invalid_argument'));
  });

  test('nothing is written to another store that has been put in its place', async () => {
    const [ours, theirs] = [await setUp(), await setUp()];
    await ours.session.raise({ title: 'Ours?' });
    await theirs.session.raise({ title: 'Theirs?' });
    await (
      await theirs.backUp()
    )(ours);
    expect(await codeOf(ours.session.raise({ title: 'Go?' }))).toBe('store_replaced');
    expect(await (await ours.another()).hr.inbox()).toMatchObject([{ title: 'Theirs?' }]);
  });
}
