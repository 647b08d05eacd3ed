import { expect, test } from 'vitest';
import { listenerMachine } from '../../src/machines/listener/machine.js';
import { moves, neverUsed, walkChart } from '../support/chart-walk.js';

const events = ['ann', 'bob'].flatMap((token) => {
  const holder = { token, processes: [] };
  return [
    ...['claim', 'takeOver'].map((type) => ({ type, holder, channels: [] })),
    ...['renew', 'release', 'fail'].map((type) => ({ type, token, reason: 'No.' })),
    ...['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner: holder, verdict })),
    { type: 'imported' },
  ];
});
const { nodes, steps } = walkChart(listenerMachine, { events });

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(listenerMachine, steps)).toEqual([]);
});

test('a bot changes hands only while it is free, or by the set-up command', () => {
  const handovers = steps.filter(({ from, context }) => from.context.holder?.token !== context.holder?.token);
  expect(moves(handovers)).toEqual([
    'free -claim-> listening',
    'free -takeOver-> listening',
    'listening -takeOver-> listening',
  ]);
});

test('only news of the holder frees it or renews its lease, and a probe only when it finds it gone', () => {
  const taken = steps.filter(({ event, taken: edges }) => (event.token ?? event.owner) && edges.length > 0);
  expect(taken).not.toEqual([]);
  for (const { from, event } of taken) {
    expect(event.token ?? event.owner.token).toBe(from.context.holder.token);
    expect(event.verdict ?? 'gone').toBe('gone');
  }
});

test('a holder always has a lease that runs out', () => {
  for (const { state, timers } of nodes) expect(timers.length).toBe(state === 'listening' ? 1 : 0);
});
