import { expect, test } from 'vitest';
import { assign, createMachine, sendParent } from 'xstate';
import { processesOn } from './processes.js';

const newProcess = processesOn();

const child = createMachine({
  on: { say: { actions: sendParent(({ event }) => ({ type: 'add', n: event.n })) } },
});

/** Its child is stopped by `leave`, or after 500 ms. */
async function startParent() {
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

test('what a child sends after its stop was due is dropped, and what it sent before is not', async () => {
  const { clock, say, gotInTheEnd } = await startParent();
  await say(1);
  clock.step(1000);
  await say(2);
  expect(await gotInTheEnd()).toEqual([1]);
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
