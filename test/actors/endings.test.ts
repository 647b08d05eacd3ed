import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  assign,
  createMachine,
  fromCallback,
  fromPromise,
  sendParent,
  sendTo,
  setup,
  spawnChild,
  toPromise,
  waitFor,
} from 'xstate';
import { fromGuard } from '../../src/index.js';
import { deferred } from '../support/runtime.js';
import { inState, processesOn } from './processes.js';

const newProcess = processesOn();

/** Runs `logic` as "child" until it is told to leave. */
const hosting = (logic, state = {}) =>
  setup({ actors: { logic } }).createMachine({
    id: 'host',
    context: { heard: 0 },
    initial: 'on',
    on: { said: { actions: assign({ heard: ({ context }) => context.heard + 1 }) } },
    states: {
      on: {
        invoke: { id: 'child', src: 'logic', onDone: 'off', onError: 'failed' },
        on: {
          leave: 'off',
          restart: { target: 'on', reenter: true },
          tell: { actions: sendTo('child', ({ event }) => ({ type: event.what })) },
        },
        ...state,
      },
      off: {},
      failed: {},
    },
  });

describe('the reference to a child', () => {
  const fragile = createMachine({
    on: {
      break: {
        actions: assign(() => {
          throw new Error('Broken');
        }),
      },
    },
  });

  test('that fails into an onError ends no process, whether it was listened to before or is afterwards', async () => {
    const { hr, warnings } = await newProcess();
    const hosts = hr.actors(hosting(fragile));
    const [one, other] = [await hosts.get('a'), await hosts.get('b')];
    const { child } = other.getSnapshot().children;
    one.getSnapshot().children.child.subscribe({}).unsubscribe();
    for (const host of [one, other]) await host.send({ type: 'tell', what: 'break' });
    await expect(toPromise(child)).rejects.toThrow('Broken');
    // XState throws an error that nobody hears from a timer, which fails the run.
    await new Promise((resolve) => setTimeout(resolve));
    expect([one.getSnapshot().value, warnings]).toEqual(['failed', []]);
  });

  test('that is stopped completes its subscribers, as does the handle of an actor that is deleted', async () => {
    const { hr } = await newProcess();
    const hosts = hr.actors(hosting(fragile));
    const host = await hosts.get('a');
    const waits = [host.getSnapshot().children.child, host].map((actor) =>
      waitFor(actor, () => false).catch(({ message }) => message),
    );
    await host.send({ type: 'leave' });
    expect(await waits[0]).toContain('terminated');
    await hosts.delete('a');
    expect(await waits[1]).toContain('terminated');
  });
});

describe('a callback', () => {
  function listener() {
    const log = [];
    const logic = fromCallback(({ receive }) => {
      log.push('start');
      receive(({ type }) => log.push(type));
      return () => log.push('cleanup');
    });
    return { log, logic };
  }

  test('gets what was sent to it before its state was left', async () => {
    const { log, logic } = listener();
    const { hr } = await newProcess();
    const host = await hr.actors(hosting(logic, { exit: sendTo('child', { type: 'bye' }) })).get('a');
    await hr.tick();
    await Promise.all([host.send({ type: 'tell', what: 'hello' }), host.send({ type: 'leave' })]);
    await vi.waitFor(() => expect(log).toEqual(['start', 'hello', 'bye', 'cleanup']));
  });

  test('has all that it has said stored when the runtime closes', async () => {
    let say;
    const machine = hosting(fromCallback(({ sendBack }) => void (say = sendBack)));
    const { hr, another } = await newProcess();
    await hr.actors(machine).get('a');
    await hr.tick();
    for (let count = 0; count < 150; count++) say({ type: 'said' });
    await hr.close();
    expect((await (await another()).hr.snapshots.get('host', 'a')).snapshot.context.heard).toBe(150);
  });

  test.for([2, 3, 4])(
    'is cleaned up if its state is left as it is claimed, %i turns after a start',
    async (turns) => {
      const { log, logic } = listener();
      const first = await newProcess();
      await first.hr.actors(hosting(logic)).get('a');
      await first.hr.close();
      const { hr } = await first.another();
      const hosts = hr.actors(hosting(logic));
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
      await hosts.send('a', { type: 'leave' });
      await hr.tick();
      await vi.waitFor(() => expect(log.at(-1)).toBe('cleanup'));
    },
  );
});

test('a guarded call is not made again when the child machine around it asks to be started anew', async () => {
  const result = deferred();
  const pay = vi.fn(() => result.promise);
  const worker = createMachine({
    initial: 'paying',
    states: {
      paying: {
        invoke: { src: fromGuard(pay), input: { tool: 'refund' }, onDone: 'paid' },
        on: { slow: { actions: sendParent({ type: 'restart' }) } },
      },
      paid: { type: 'final' },
    },
  });
  const { hr } = await newProcess({ config: { rules: [{ allow: 'refund' }] } });
  const host = await hr.actors(hosting(worker)).get('a');
  await vi.waitFor(() => expect(pay).toHaveBeenCalled());
  host.getSnapshot().children.child.send({ type: 'slow' });
  // It comes after that event, which must have been taken while the call runs.
  await host.send({ type: 'said' });
  result.resolve();
  await inState(host, 'off');
  expect(pay).toHaveBeenCalledOnce();
});

test('a guarded call is not made again by a retry that has a state of its own', async () => {
  const result = deferred();
  const pay = vi.fn(() => result.promise);
  const invoke = { src: fromGuard(pay), input: { tool: 'refund' }, onDone: 'paid' };
  const states = { paying: { invoke, on: { slow: 'retrying' } }, retrying: { invoke }, paid: {} };
  const { hr } = await newProcess({ config: { rules: [{ allow: 'refund' }] } });
  const payer = await hr.actors(createMachine({ id: 'payer', initial: 'paying', states })).get('a');
  await vi.waitFor(() => expect(pay).toHaveBeenCalled());
  await payer.send({ type: 'slow' });
  result.resolve();
  await inState(payer, 'paid');
  expect(pay).toHaveBeenCalledOnce();
});

test('a promise that has ended gives up its systemId', async () => {
  const machine = setup({ actors: { job: fromPromise(async () => 1) } }).createMachine({
    id: 'jobs',
    on: { run: { actions: spawnChild('job', { systemId: 'job' }) } },
  });
  const { hr } = await newProcess();
  const jobs = await hr.actors(machine).get('a');
  await jobs.send({ type: 'run' });
  await hr.tick();
  await expect(jobs.send({ type: 'run' })).resolves.toMatchObject({ status: 'active' });
});

test('an actor that keeps two messages to itself under way for ever still takes an event', async () => {
  const again = sendTo(({ self }) => self, { type: 'spin' });
  const machine = createMachine({
    id: 'spinner',
    context: { spins: 0 },
    initial: 'spinning',
    states: {
      spinning: {
        entry: [again, again],
        on: {
          spin: {
            guard: ({ context }) => context.spins < 6000,
            actions: [assign({ spins: ({ context }) => context.spins + 1 }), again],
          },
          halt: 'halted',
        },
      },
      halted: {},
    },
  });
  const { hr, clock } = await newProcess();
  const spinner = await hr.actors(machine).get('a');
  clock.step(2000);
  const time = setInterval(() => clock.step(2000));
  onTestFinished(() => clearInterval(time));
  expect((await spinner.send({ type: 'halt' })).context.spins).toBeLessThan(6000);
});
