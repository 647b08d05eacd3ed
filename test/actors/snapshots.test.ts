import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { openRuntime } from '../support/runtime.js';
import { kettleMachine } from './kettle.js';

test('a process that lacks a machine can show its actors and its chart', async () => {
  const { hr, another } = await openRuntime();
  await (await hr.actors(kettleMachine).get('k')).send({ type: 'switchOn' });
  const { hr: viewer, warnings } = await another();

  const actor = await viewer.snapshots.get('kettle', 'k');
  expect(actor).toMatchObject({
    state: 'heating',
    timers: [{ event: 'xstate.after.boiling.kettle.heating' }],
  });
  expect((await viewer.snapshots.kinds()).at(-1)).toBe('kettle');
  const chart = createMachine(await viewer.snapshots.chart('kettle'));
  expect(chart.resolveState(actor.snapshot).matches('heating')).toBe(true);
  expect(await viewer.snapshots.chart('toaster')).toBeUndefined();
  expect(warnings).toEqual([]);
});

test('every built-in chart is one that XState takes', async () => {
  const { hr } = await openRuntime();
  for (const kind of await hr.snapshots.kinds())
    expect(createMachine(await hr.snapshots.chart(kind)).id).toBe(kind);
});

test('actors of all kinds are listed in full pages, with no token', async () => {
  const { hr, session } = await openRuntime();
  await hr.actors(kettleMachine).get('k');
  await session.raise({ title: 'Go?' });
  await hr.board().add({ title: 'Paint' });
  const { attempt } = await hr.board().claim({ worker: 'w' });

  const page = await hr.snapshots.list({ limit: 2 });
  const rest = await hr.snapshots.list({ after: page[1].createdSeq });
  expect([page, rest].map((some) => some.map(({ kind }) => kind))).toEqual([['kettle', 'prompt'], ['task']]);
  expect(await hr.snapshots.list({ newestFirst: true, limit: 1 })).toEqual(rest);
  expect(attempt.token).toMatch(/^\w+$/);
  expect(JSON.stringify(rest)).not.toContain(attempt.token);
});
