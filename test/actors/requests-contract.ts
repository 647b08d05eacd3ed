import { describe, expect, test, vi } from 'vitest';
import { assign, createActor, createMachine, setup, toPromise } from 'xstate';
import { currentCall, fromGuard, fromPrompt, fromQuestion, fromTask } from '../../src/index.js';
import { deferred, history } from '../support/runtime.js';
import { inState } from './processes.js';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** Makes the request in its context, and keeps the outcome. */
const asking = (logic, after) =>
  setup({ actors: { request: logic } }).createMachine({
    id: 'asker',
    context: ({ input }) => ({ request: input }),
    initial: 'asking',
    states: {
      asking: {
        invoke: {
          src: 'request',
          input: ({ context }) => context.request,
          onDone: { target: 'answered', actions: assign({ outcome: ({ event }) => event.output }) },
          onError: { target: 'refused', actions: assign({ error: ({ event }) => event.error }) },
        },
        on: { leave: 'away' },
        after,
      },
      away: {
        on: {
          again: {
            target: 'asking',
            actions: assign(({ context, event }) => ({ request: event.request ?? context.request })),
          },
        },
      },
      answered: { on: { again: 'asking' } },
      refused: {},
    },
  });

const outcomeOf = async (handle) => (await inState(handle, 'answered')).context.outcome;
const statesOf = async (hr) => (await hr.prompts.list()).map(({ state }) => state);
const refund = (order) => ({ tool: 'refund', input: { order }, expiresIn: '7d' });

function payments() {
  const calls = [];
  const logic = fromGuard((input, { id, signal }) => {
    const call = { ...deferred(), input, id, signal, current: currentCall().id };
    calls.push(call);
    return call.promise;
  });
  return {
    calls,
    logic,
    called: (count) => vi.waitFor(() => expect(calls).toHaveLength(count), { timeout: 5000 }),
  };
}

export function testRequests(newProcess) {
  describe('an invoked prompt', () => {
    test('is made in the commit that enters the state, and its answer and the next step are one commit', async () => {
      const { hr, world } = await newProcess();
      const askers = hr.actors(asking(fromPrompt()));
      await hr.tick();
      const before = world.commits;
      const asker = await askers.get('a', { input: { title: 'Send?', input: { to: 'ada' } } });
      const [prompt] = await hr.inbox();
      expect(prompt).toMatchObject({ title: 'Send?', session: 'actor:asker/a' });
      await hr.prompts.approve(prompt.id, { by: 'grace', input: { to: 'bob' } });
      expect(asker.getSnapshot().context.outcome).toEqual({
        status: 'approved',
        id: prompt.id,
        replayed: false,
        by: 'grace',
        input: { to: 'bob' },
        edited: true,
      });
      expect(world.commits - before).toBe(2);
    });

    test('outlives the runtime, and is answered by a process that lacks the machine', async () => {
      const first = await newProcess();
      await first.hr
        .actors(asking(fromQuestion()))
        .get('a', { input: { title: 'Where?', choices: ['eu', 'us'], session: 'ops' } });
      await first.hr.close();
      const desk = await first.another();
      const [{ id, session }] = await desk.hr.inbox();
      await desk.hr.prompts.reply(id, 'eu');
      expect((await desk.hr.snapshots.get('asker', 'a')).timers).toMatchObject([
        { event: 'xstate.done.actor.0.asker.asking' },
      ]);
      expect([session, desk.warnings]).toEqual(['ops', []]);

      const asker = await (await first.another()).hr.actors(asking(fromQuestion())).get('a');
      expect(asker.getSnapshot().context.outcome).toMatchObject({ status: 'answered', answer: 'eu' });
    });

    test.for([
      ['before', 59, 'answered', 'approved'],
      ['after', 61, 'away', 'cancelled'],
    ])(
      'answered %s a deadline is handled in that order, however late a process comes',
      async ([, minutes, state, stored]) => {
        const machine = asking(fromPrompt(), { [60 * MINUTE]: 'away' });
        const first = await newProcess();
        await first.hr.actors(machine).get('a', { input: { title: 'Go?', expiresIn: '7d' } });
        await first.hr.close();
        first.clock.step(minutes * MINUTE);
        const { hr } = await first.another();
        await hr.prompts.approve((await hr.inbox())[0].id);
        first.clock.step(2 * DAY);
        expect((await hr.actors(machine).get('a')).getSnapshot().value).toBe(state);
        expect(await statesOf(hr)).toEqual([stored]);
      },
    );

    test('is withdrawn when the state is left, and each entry asks anew unless it has a key', async () => {
      const { hr } = await newProcess();
      const askers = hr.actors(asking(fromPrompt()));
      const asker = await askers.get('a', { input: { title: 'Go?' } });
      await asker.send({ type: 'leave' });
      await asker.send({ type: 'again', request: { title: 'Go?', key: 'once' } });
      expect(await statesOf(hr)).toEqual(['cancelled', 'pending']);
      await hr.prompts.deny((await hr.inbox())[0].id, { reason: 'No' });
      const { context } = await asker.send({ type: 'again' });
      expect(context.outcome).toMatchObject({ status: 'denied', reason: 'No', replayed: true });
    });

    test('that two actors share stays until both have left', async () => {
      const { hr } = await newProcess();
      const askers = hr.actors(asking(fromPrompt()));
      const input = { title: 'Go?', key: 1, session: 'both' };
      const [one, other] = [await askers.get('a', { input }), await askers.get('b', { input })];
      await one.send({ type: 'leave' });
      expect(await statesOf(hr)).toEqual(['pending']);
      await other.send({ type: 'leave' });
      expect(await statesOf(hr)).toEqual(['cancelled']);
    });

    test('expires with no process alive, and a malformed one goes to onError', async () => {
      const { hr, clock } = await newProcess();
      const askers = hr.actors(asking(fromPrompt()));
      const asker = await askers.get('a', { input: { title: 'Go?', expiresIn: '1m' } });
      await clock.advance('1m');
      expect(await outcomeOf(asker)).toMatchObject({ status: 'expired' });
      for (const [id, input, message] of [
        ['b', { titel: 'Go?' }, 'title'],
        ['c', { title: 'Go?', wait: '1s' }, 'Use `after`'],
      ]) {
        expect((await askers.get(id, { input })).getSnapshot().context.error.message).toContain(message);
      }
    });

    test('waits for its conch', async () => {
      const { hr } = await newProcess();
      const { turn } = await hr.conch().acquire('speaker');
      const asker = await hr
        .actors(asking(fromPrompt()))
        .get('a', { input: { title: 'Go?', conch: 'default' } });
      expect(await statesOf(hr)).toEqual(['queued']);
      await turn.release();
      await hr.prompts.approve((await hr.inbox())[0].id);
      expect(await outcomeOf(asker)).toMatchObject({ status: 'approved' });
      expect((await hr.conch().status()).state).toBe('idle');
    });

    test('with a session asks in that, and without one says that it needs a stored machine', async () => {
      const { hr } = await newProcess();
      const quiet = fromPrompt(hr.session('cron', { interactive: false }));
      const asker = await hr.actors(asking(quiet)).get('a', { input: { title: 'Go?' } });
      expect(await outcomeOf(asker)).toMatchObject({ status: 'denied', by: 'session' });
      const plain = createActor(fromPrompt(), { input: { title: 'Go?' } });
      await expect(toPromise(plain.start())).rejects.toThrow('only in a machine that `hr.actors` runs');
    });
  });

  describe('an invoked guarded call', () => {
    async function running(config) {
      const { calls, logic, called } = payments();
      const process = await newProcess({ config });
      const asker = await process.hr.actors(asking(logic)).get('a', { input: refund(17) });
      const [{ id }] = await process.hr.inbox();
      await process.hr.prompts.approve(id);
      await called(1);
      return { ...process, asker, id, calls, logic, called };
    }

    test('that is approved with nothing running is paid once, days later', async () => {
      const { calls, logic, called } = payments();
      const first = await newProcess();
      await first.hr.actors(asking(logic)).get('a', { input: refund(17) });
      first.kill();
      const desk = await first.another();
      const [{ id }] = await desk.hr.inbox();
      await desk.hr.prompts.approve(id, { by: 'ada', input: { order: 18 } });
      first.clock.step(3 * DAY);

      const both = await Promise.all([first.another(), first.another()]);
      const [asker] = await Promise.all(both.map(({ hr }) => hr.actors(asking(logic)).get('a')));
      await called(1);
      calls[0].resolve({ paid: true });
      expect(await outcomeOf(asker)).toEqual({
        status: 'succeeded',
        value: { paid: true },
        id,
        replayed: false,
        by: 'ada',
        editedInput: { order: 18 },
      });
      expect(calls).toMatchObject([{ input: { order: 18 }, id, current: id }]);
    });

    test('runs by an allow rule, and is stopped by the deny rule of the process that would run it', async () => {
      const pay = vi.fn(() => Promise.reject(new RangeError('Too much')));
      const first = await newProcess({ config: { rules: [{ allow: 'small' }] } });
      const askers = first.hr.actors(asking(fromGuard(pay)));
      const outcome = await outcomeOf(await askers.get('a', { input: { tool: 'small' } }));
      expect([outcome.status, outcome.by, String(outcome.error)]).toEqual([
        'failed',
        'rule',
        'RangeError: Too much',
      ]);

      await askers.get('b', { input: refund(1) });
      await first.hr.close();
      const { hr } = await first.another({ rules: [{ deny: 'refund' }] });
      await hr.prompts.approve((await hr.inbox())[0].id);
      expect(await outcomeOf(await hr.actors(asking(fromGuard(pay))).get('b'))).toMatchObject({
        status: 'denied',
      });
      expect(pay).toHaveBeenCalledOnce();
    });

    test.for([
      ['done', 1, { valueKept: false }],
      ['retry', 2, { value: 'again' }],
    ])('that was killed inside waits for the human who settles it as %s', async ([as, runs, fields]) => {
      const { id, calls, logic, called, kill, another } = await running();
      kill();
      const { hr } = await another();
      const asker = await hr.actors(asking(logic)).get('a');
      await hr.tick();
      expect([asker.getSnapshot().value, await statesOf(hr), calls.length]).toEqual([
        'asking',
        ['unknown'],
        1,
      ]);
      await hr.prompts.settle(id, { as });
      await called(runs);
      calls[1]?.resolve('again');
      expect(await outcomeOf(asker)).toMatchObject({ status: 'succeeded', ...fields });
    });

    test('of an earlier entry is told to stop, and a new entry with the same input takes its outcome', async () => {
      const { hr, asker, calls } = await running();
      for (const type of ['leave', 'again', 'leave', 'again']) await asker.send({ type });
      expect([calls[0].signal.aborted, await statesOf(hr)]).toEqual([true, ['running']]);
      calls[0].resolve('paid');
      expect(await outcomeOf(asker)).toMatchObject({ status: 'succeeded', value: 'paid', replayed: true });
      expect(calls).toHaveLength(1);
    });

    test('of an earlier entry holds back a new one with another input, until a human has settled it', async () => {
      const { hr, asker, id, calls } = await running();
      await asker.send({ type: 'leave' });
      calls[0].reject(calls[0].signal.reason);
      await hr.tick();
      await asker.send({ type: 'again', request: refund(18) });
      await hr.tick();
      expect(await statesOf(hr)).toEqual(['unknown']);
      await hr.prompts.settle(id, { as: 'done' });
      await hr.tick();
      expect(await hr.inbox()).toMatchObject([{ input: { order: 18 }, state: 'pending' }]);
      expect(asker.getSnapshot().value).toBe('asking');
    });

    test('that ended after a timeout which fires late is not paid again by the retry', async () => {
      const { calls, logic, called } = payments();
      const machine = asking(logic, { [MINUTE]: { target: 'asking', reenter: true } });
      const first = await newProcess({ config: { rules: [{ allow: 'refund' }] } });
      await first.hr.actors(machine).get('a', { input: refund(17) });
      await called(1);
      first.kill();
      first.clock.step(DAY);
      const { hr } = await first.another();
      await hr.prompts.settle((await hr.inbox())[0].id, { as: 'done' });
      first.clock.step(DAY);
      expect(await outcomeOf(await hr.actors(machine).get('a'))).toMatchObject({
        status: 'succeeded',
        replayed: true,
      });
      expect(calls).toHaveLength(1);
    });

    test('is not paid again when the child machine around it is started anew', async () => {
      const { calls, logic, called } = payments();
      const worker = createMachine({
        initial: 'paying',
        states: {
          paying: { invoke: { src: logic, input: refund(17), onDone: 'paid' } },
          paid: { type: 'final' },
        },
      });
      const states = {
        on: { invoke: { src: worker, onDone: 'off' }, on: { restart: { target: 'on', reenter: true } } },
        off: {},
      };
      const { hr } = await newProcess({ config: { rules: [{ allow: 'refund' }] } });
      const boss = await hr.actors(createMachine({ id: 'boss', initial: 'on', states })).get('b');
      await called(1);
      await boss.send({ type: 'restart' });
      calls[0].resolve();
      await inState(boss, 'off');
      expect(calls).toHaveLength(1);
    });
  });

  describe('an invoked task', () => {
    test('is done when the task is, and is cancelled when the state is left', async () => {
      const { hr, another } = await newProcess();
      const asker = await hr
        .actors(asking(fromTask()))
        .get('a', { input: { title: 'Write it', board: 'docs' } });
      const board = (await another()).hr.board('docs');
      await (await board.claim({ worker: 'w' })).attempt.complete({ summary: 'Written.' });
      expect(await outcomeOf(asker)).toMatchObject({ status: 'done', summary: 'Written.' });
      for (const type of ['again', 'leave', 'again']) await asker.send({ type });
      const tasks = await board.list();
      expect(tasks.map(({ state }) => state)).toEqual(['done', 'cancelled', 'ready']);
      await board.cancel(tasks[2].id);
      expect(await outcomeOf(asker)).toEqual({ status: 'cancelled', id: tasks[2].id });
      expect((await history(hr, { kind: 'task', id: tasks[1].id })).at(-1).by).toBe('actor:asker/a');
    });
  });
}
