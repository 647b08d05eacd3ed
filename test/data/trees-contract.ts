import { describe, expect, test, vi } from 'vitest';
import { assign, createMachine, setup, stopChild } from 'xstate';
import { systemProcesses } from '../../src/adapters/os/system-processes.js';
import { openStore } from '../../src/adapters/store/open-store.js';
import { doctor } from '../../src/index.js';
import { inState, processesOn } from '../actors/processes.js';
import { errandMachine } from '../fixtures/errand.js';
import { deferred, history } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { DAY, exportOf, importText } from './support.js';

const ACTIVITY = 'handraise-activity';
const never = () => new Promise(() => {});
const CODE = { fetch: never, pay: never, listen() {}, count: (count) => count + 1 };

const statesOf = async (hr, kind) => (await hr.snapshots.list({ kind })).map(({ state }) => state);
const onlyOne = async (hr, kind) => (await hr.snapshots.list({ kind }))[0];

/** Doctor goes by the real clock, and is to find all that happens here a day old. */
async function processOn(store) {
  const runtime = await processesOn(() => store)();
  runtime.clock.step(Date.now() - DAY - runtime.clock.now());
  return runtime;
}

export function testTreeUpkeep(newStore) {
  /** A process that has the errand machine, and ways to reach under it. */
  async function start(code = {}) {
    const store = newStore();
    const runtime = await processOn(store);
    const errands = runtime.hr.actors(errandMachine({ ...CODE, ...code }));
    async function amend(plan) {
      const opened = await openStore({ home: '', store });
      const upkeep = await opened.openUpkeep();
      await upkeep.amend(plan);
      upkeep.close();
      await opened.close();
    }
    return {
      ...runtime,
      errands,
      errand: async (id, ...types) => {
        const handle = await errands.get(id, { input: { title: id, deadline: 100 * DAY } });
        for (const type of types) await handle.send({ type });
        return handle;
      },
      damage: ({ kind, id }, change = () => '{"cut') =>
        amend(async (locked) => {
          const row = await locked.getActor(kind, id);
          return {
            changes: { actors: [{ ...row, snapshot: change(row.snapshot) }], payloads: [], journal: [] },
          };
        }),
      remove: (actor) => amend(async () => ({ removedActors: [actor] })),
      findings: async (check) =>
        (await doctor({ home: scratchFolder(), store })).findings.filter((one) => one.check === check),
    };
  }

  /** Approves the errand's call, and returns once that is running. */
  async function startCall({ hr, errand }, pay) {
    const handle = await errand('a', 'pay');
    const [{ id }] = await hr.inbox();
    await hr.prompts.approve(id);
    await vi.waitFor(() => expect(pay).toHaveBeenCalled(), { timeout: 5000 });
    return { handle, id };
  }

  describe('an import', () => {
    test('starts running activities again, and keeps children and waiting messages', async () => {
      const old = await start();
      await old.errand('a', 'delegate', 'hurry');
      old.kill();
      const desk = await old.another();
      await desk.hr.actors('errand').send('a', { type: 'count' });

      const { hr, warnings } = await processOn(newStore());
      expect(await importText(hr, await exportOf(desk.hr))).toMatchObject({ restartedActivities: 1 });
      expect(await statesOf(hr, ACTIVITY)).toEqual(['due']);
      const errand = await hr.actors(errandMachine({ ...CODE, fetch: async () => 1 })).get('a');
      expect((await inState(errand, 'over')).context).toMatchObject({ count: 2, result: 'helped' });
      expect(warnings).toEqual([]);
    });

    test.for(['approved', 'running'])('leaves a tree whose call is %s waiting for a human', async (state) => {
      const pay = vi.fn(never);
      const old = await start({ pay });
      await (state === 'running' ? startCall(old, pay) : old.errand('a', 'pay'));
      old.kill();
      const desk = await old.another();
      const [{ id }] = await desk.hr.prompts.list();
      if (state === 'approved') await desk.hr.prompts.approve(id);
      const text = await exportOf(desk.hr);

      const { hr } = await processOn(newStore());
      await importText(hr, text);
      const payAgain = vi.fn();
      const errand = await hr.actors(errandMachine({ ...CODE, pay: payAgain })).get('a');
      await hr.tick();
      expect(await hr.inbox()).toMatchObject([{ id, state: 'unknown' }]);
      expect([errand.getSnapshot().value, payAgain.mock.calls]).toEqual(['paying', []]);
    });
  });

  describe('a prune', () => {
    test('takes a finished tree whole, with its prompt, and a dry run counts the same', async () => {
      const { hr, errand, clock } = await start({ fetch: async () => 1 });
      await inState(await errand('a', 'delegate', 'hurry'), 'over');
      await errand('b', 'ask');
      await hr.prompts.reply((await hr.inbox())[0].id, 'Yes.');
      clock.step(2 * DAY);

      const counted = await hr.prune({ olderThan: '1d', dryRun: true });
      expect(counted.actors).toEqual({ errand: 2, 'errand/helper': 1, [ACTIVITY]: 2, prompt: 1 });
      expect(await hr.prune({ olderThan: '1d' })).toEqual({ ...counted, dryRun: false });
      expect([await hr.snapshots.list(), await history(hr)]).toEqual([[], []]);
    });

    test('takes the stopped children of an actor that lives on, and all below them', async () => {
      const { hr, errand, clock } = await start();
      const handle = await errand('a', 'delegate', 'hurry', 'leave', 'delegate');
      clock.step(2 * DAY);
      expect((await hr.prune({ olderThan: '1d' })).actors).toEqual({ 'errand/helper': 1, [ACTIVITY]: 1 });
      expect((await handle.send({ type: 'hurry' })).context.count).toBe(2);
    });

    test('keeps an ended child while its parent lists it, or refers to it', async () => {
      const { hr, clock } = await start();
      const child = createMachine({ initial: 'over', states: { over: { type: 'final' } }, output: 7 });
      const machine = setup({ actors: { child } }).createMachine({
        id: 'keeper',
        context: ({ spawn }) => ({
          listed: void spawn('child', { id: 'listed' }),
          ref: spawn('child', { id: 'held' }),
        }),
        on: {
          unlist: { actions: [stopChild('listed'), stopChild('held')] },
          forget: { actions: assign({ ref: null }) },
        },
      });
      const keeper = await hr.actors(machine).get('a');
      const pruned = [];
      for (const type of ['nothing', 'unlist', 'forget']) {
        await keeper.send({ type });
        clock.step(2 * DAY);
        pruned.push((await hr.prune({ olderThan: '1d' })).actors['keeper/child']);
      }
      expect(pruned).toEqual([undefined, 1, 1]);
    });

    test('keeps an activity and its prompt until the machine has heard the answer', async () => {
      const first = await start();
      await first.errand('a', 'ask');
      first.kill();
      const { hr, clock } = await first.another();
      await hr.prompts.reply((await hr.inbox())[0].id, 'Yes.');
      clock.step(2 * DAY);
      expect((await hr.prune({ olderThan: '1d' })).actors).toEqual({});
      expect((await hr.actors(errandMachine(CODE)).get('a')).getSnapshot().context.result.answer).toBe(
        'Yes.',
      );
    });

    test('keeps a call that ended unheard, so that a new entry of its state does not run it again', async () => {
      const pay = vi.fn(never);
      const first = await start({ pay });
      const { id } = await startCall(first, pay);
      first.kill();
      first.clock.step(101 * DAY);
      const { hr, clock } = await first.another();
      await hr.prompts.list();
      await hr.prompts.settle(id, { as: 'done' });
      clock.step(2 * DAY);
      const errand = await hr.actors(errandMachine({ ...CODE, pay })).get('a');

      expect(await statesOf(hr, ACTIVITY)).toEqual(['unheard']);
      expect((await hr.prune({ olderThan: '1d' })).actors).toEqual({});
      await errand.send({ type: 'pay' });
      expect((await inState(errand, 'over')).context.result).toMatchObject({ status: 'succeeded', id });
    });

    test("takes a live activity's old renewals", async () => {
      const started = deferred();
      const { hr, errand, clock } = await start({ listen: () => started.resolve() });
      await errand('a', 'listen');
      await started.promise;
      const renewals = async () =>
        (await history(hr, { kind: ACTIVITY })).filter(({ event }) => event === 'renew');
      for (let count = 1; count <= 3; count++) {
        await clock.advance('10s');
        await vi.waitFor(async () => expect(await renewals()).toHaveLength(count), { timeout: 5000 });
      }
      clock.step(2000);
      await hr.prune({ olderThan: '1s' });
      expect([(await renewals()).length, await statesOf(hr, ACTIVITY)]).toEqual([1, ['running.leased']]);
    });
  });

  describe('a discard', () => {
    test.for([
      ['child', 'delegate hurry', 'errand/helper'],
      ['activity', 'ask', ACTIVITY],
      ['prompt', 'ask', 'prompt'],
    ])(
      'of a damaged %s reaches `onError`, and leaves no work or question behind',
      async ([, events, kind]) => {
        const first = await start();
        await first.errand('a', ...events.split(' '));
        first.kill();
        const { hr } = await first.another();
        const { id } = await onlyOne(hr, kind);
        await first.damage({ kind, id });
        expect(await first.findings('actors')).toMatchObject([
          { mend: expect.stringContaining(`discard ${kind} ${id}`) },
        ]);

        expect(await hr.discard(kind, id, { mayRunAgain: true })).toEqual({ status: 'recorded' });

        expect(await hr.inbox()).toEqual([]);
        expect(await statesOf(hr, ACTIVITY)).toEqual(kind === ACTIVITY ? [] : ['stopped']);
        expect(await first.findings('trees')).toEqual([]);
        const { value, context } = (await hr.actors(errandMachine(CODE)).get('a')).getSnapshot();
        expect([value, context.result]).toEqual(['over', expect.stringContaining(`${id} was damaged`)]);
      },
    );

    test('of a damaged root stops its tree, which a prune then takes', async () => {
      const { hr, errand, damage, clock } = await start();
      await errand('a', 'ask');
      await damage({ kind: 'errand', id: 'a' });
      await hr.discard('errand', 'a');
      expect(await hr.inbox()).toEqual([]);
      clock.step(2 * DAY);
      expect((await hr.prune({ olderThan: '1d' })).actors).toEqual({ [ACTIVITY]: 1, prompt: 1 });
    });
  });

  describe('doctor', () => {
    test('finds damage in what an actor notes of its children', async () => {
      const { errand, damage, findings } = await start();
      await errand('a', 'delegate');
      await damage({ kind: 'errand', id: 'a' }, (text) => text.replace('"src":', '"source":'));
      expect(await findings('actors')).toMatchObject([{ message: expect.stringContaining('src') }]);
    });

    test('names the machine that a message and an approved call wait for', async () => {
      const first = await start();
      await first.errand('a', 'pay');
      await first.errand('b', 'delegate');
      first.kill();
      expect([await first.findings('activities'), await first.findings('trees')]).toEqual([[], []]);
      const { hr } = await first.another();
      await hr.prompts.approve((await hr.inbox())[0].id);
      const { kind, id } = await onlyOne(hr, 'errand/helper');
      await hr.actors(kind).send(id, { type: 'hurry' });

      const problem = (words) => [
        {
          severity: 'problem',
          message: expect.stringContaining(words),
          mend: expect.stringContaining('hr.actors()'),
        },
      ];
      expect(await first.findings('activities')).toMatchObject(
        problem('machine "errand": "pay" of a has waited'),
      );
      expect(await first.findings('timers')).toMatchObject(
        problem(`machine "errand": the message "hurry" to its child ${kind} ${id} has waited`),
      );
    });

    test('finds a stuck actor, and a parent whose child is gone', async () => {
      const count = () => JSON.parse('{');
      const { hr, errand, remove, findings } = await start({ count });
      await errand('a', 'delegate', 'hurry');
      await remove(await onlyOne(hr, ACTIVITY));
      expect((await findings('trees')).map(({ message }) => message)).toEqual([
        'errand a is stuck in "delegating": its step on "count" has thrown once.',
        expect.stringMatching(
          /^errand\/helper \w+ waits for its child "fetch", .* which is not in the store/,
        ),
      ]);
    });

    test("says how a lost runner's activity goes on", async () => {
      const { hr, errand, damage, findings } = await start();
      await errand('a', 'fetch');
      const gone = { ...(await systemProcesses.self()), startTime: 1 };
      await damage(await onlyOne(hr, ACTIVITY), (text) =>
        text.replace(/"processes":\[.*?\]/, `"processes":[${JSON.stringify(gone)}]`),
      );
      expect(await findings('owners')).toMatchObject([
        { message: expect.stringContaining('is gone'), mend: expect.stringContaining('starts it again') },
      ]);
    });
  });
}
