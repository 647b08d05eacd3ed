import { filter, firstValueFrom } from 'rxjs';
import { expect, test } from 'vitest';
import { assign, createMachine, fromCallback, sendParent } from 'xstate';
import { processesOn } from './processes.js';

const HOUR = 3_600_000;

const newProcess = processesOn();

const talker = createMachine({
  on: { say: { actions: sendParent(({ event }) => ({ type: 'add', n: event.n })) } },
});

/** Its child is stopped by `leave`, or after 500 ms. */
async function startParent(child = talker) {
  const { hr, clock, another } = await newProcess();
  const code = { isBroken: false };
  const keep = assign(({ context, event }) => {
    if (code.isBroken) throw new Error('Not now.');
    return { got: [...context.got, event.n] };
  });
  const machine = createMachine({
    id: 'parent',
    context: { got: [] },
    initial: 'listening',
    on: { add: { actions: keep } },
    states: {
      listening: { invoke: { id: 'child', src: child }, on: { leave: 'alone' }, after: { 500: 'alone' } },
      alone: {},
    },
  });
  const parent = await hr.actors(machine).get('p');
  const speaker = parent.getSnapshot().children.child;
  async function gotInTheEnd(runtime = hr) {
    await runtime.tick();
    await clock.advance(60_000);
    await runtime.tick();
    const { snapshot } = await runtime.snapshots.get('parent', 'p');
    expect(snapshot.value).toBe('alone');
    return snapshot.context.got;
  }
  return {
    hr,
    another,
    machine,
    clock,
    code,
    parent,
    say: async (n) => speaker.send({ type: 'say', n }),
    gotInTheEnd,
  };
}

test('a child is stopped by an overdue timer before it takes another event', async () => {
  const { clock, say, gotInTheEnd } = await startParent();
  await say(1);
  clock.step(1000);
  await say(2);
  expect(await gotInTheEnd()).toEqual([1]);
});

test('a missed step that starts work comes after a missed stop, so its message is dropped', async () => {
  const say = (n) => sendParent({ type: 'add', n });
  const reminder = createMachine({
    initial: 'first',
    states: {
      first: { after: { 100: { target: 'second', actions: say(1) } } },
      second: { after: { 100: { target: 'working', actions: say(2) } } },
      working: { invoke: { src: fromCallback(() => {}) } },
    },
  });
  const { clock, gotInTheEnd } = await startParent(reminder);
  clock.step(1000);
  expect(await gotInTheEnd()).toEqual([1]);
});

test('of what an old process hears from a callback during a deploy, what comes after the stop was due is dropped', async () => {
  let onStart;
  const started = new Promise((resolve) => (onStart = resolve));
  const { hr, another, machine, clock, gotInTheEnd } = await startParent(
    fromCallback(({ sendBack }) => onStart(sendBack)),
  );
  const sendBack = await started;
  async function deploy() {
    const next = await another();
    await next.hr.actors(machine, { version: 2, migrate: (old) => old }).migrateAll();
    return next.hr;
  }
  async function leave(n) {
    const events = hr.events({ after: await hr.lastSeq() });
    sendBack({ type: 'add', n });
    await firstValueFrom(events.pipe(filter(({ event }) => event === 'handraise.post')));
  }
  await (await deploy()).close();
  await leave(1);
  clock.step(1000);
  await leave(2);
  expect(await gotInTheEnd(await deploy())).toEqual([1]);
});

test('what a child sent before its stop arrives, though the wall clock has gone back since', async () => {
  const { clock, code, parent, say, gotInTheEnd } = await startParent();
  code.isBroken = true;
  await say(1);
  await say(2);
  clock.step(-5000);
  await parent.send({ type: 'leave' });
  code.isBroken = false;
  expect(await gotInTheEnd()).toEqual([1, 2]);
});

test("a late stop leaves no gap in a child's messages, though the wall clock went back between them", async () => {
  const { hr, another, machine, clock, code, say, gotInTheEnd } = await startParent();
  code.isBroken = true;
  await say(1);
  clock.step(-300);
  await say(2);
  await hr.close();
  // Without the machine, the stop waits on the row, with a time between those of the two messages.
  const later = await another();
  clock.step(100);
  await later.hr.actors('parent').send('p', { type: 'leave' });
  clock.step(300);
  code.isBroken = false;
  later.hr.actors(machine);
  expect(await gotInTheEnd(later.hr)).toEqual([1, 2]);
});

test('a message that is stuck holds up no event, though the wall clock has gone back by hours', async () => {
  const { hr, another, machine, clock, code, say, gotInTheEnd } = await startParent();
  code.isBroken = true;
  await say(1);
  await hr.close();
  // This event waits on the row, behind the next try of the message.
  const later = await another();
  clock.step(2000);
  await later.hr.actors('parent').send('p', { type: 'leave' });
  clock.step(-3 * HOUR);
  expect(await later.hr.actors(machine).send('p', { type: 'leave' })).toMatchObject({ status: 'recorded' });
  code.isBroken = false;
  clock.step(3 * HOUR);
  expect(await gotInTheEnd(later.hr)).toEqual([1]);
});
