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

/** The parent has moved to version 2, so the process that runs its callback can only leave messages on its row. */
async function duringDeploy() {
  let onStart;
  const started = new Promise((resolve) => (onStart = resolve));
  const world = await startParent(fromCallback(({ sendBack }) => onStart(sendBack)));
  const { hr, another, machine } = world;
  const sendBack = await started;
  async function deploy(next, version) {
    const fresh = await another();
    await fresh.hr.actors(next, { version, migrate: (old) => old }).migrateAll();
    return fresh.hr;
  }
  async function say(n) {
    const events = hr.events({ after: await hr.lastSeq() });
    sendBack({ type: 'add', n });
    await firstValueFrom(events.pipe(filter(({ event }) => event === 'handraise.post')));
  }
  await (await deploy(machine, 2)).close();
  return { ...world, deploy, say };
}

test('what a callback says after its stop was due is dropped, and what it said until then is not', async () => {
  const { machine, clock, deploy, say, gotInTheEnd } = await duringDeploy();
  await say(1);
  clock.step(500);
  await say(2);
  clock.step(1);
  await say(3);
  expect(await gotInTheEnd(await deploy(machine, 2))).toEqual([1, 2]);
});

test('a migration that stops a child keeps all that it had sent', async () => {
  const { machine, clock, deploy, say, gotInTheEnd } = await duringDeploy();
  for (const n of [1, 2, 3]) {
    await say(n);
    clock.step(100);
  }
  const states = { listening: { after: { 500: 'alone' } }, alone: {} };
  const childless = createMachine({ ...machine.config, states });
  expect(await gotInTheEnd(await deploy(childless, 3))).toEqual([1, 2, 3]);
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

test("a late stop keeps a child's last message, though the wall clock went back between the two", async () => {
  const { hr, another, machine, clock, code, say, gotInTheEnd } = await startParent();
  code.isBroken = true;
  await say(1);
  await hr.close();
  const later = await another();
  clock.step(-300);
  await later.hr.actors('parent').send('p', { type: 'leave' });
  clock.step(400);
  code.isBroken = false;
  later.hr.actors(machine);
  expect(await gotInTheEnd(later.hr)).toEqual([1]);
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
