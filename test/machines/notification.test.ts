import { expect, test } from 'vitest';
import { notificationMachine } from '../../src/machines/index.js';
import { moves, neverUsed, reachable, statesOf, walkChart } from '../support/chart-walk.js';
import { plainActor } from '../support/plain-actor.js';

const input = { kind: 'task', id: 't', occurrence: 2 };
const senders = ['ann', 'bob'].map((token) => ({ token, processes: [] }));
const events = senders.flatMap((sender) => [
  ...[2, 3, undefined].map((occurrence) => ({ type: 'claim', sender, occurrence })),
  ...['succeed', 'fail', 'release'].map((type) => ({ type, token: sender.token, reason: 'No.' })),
  ...['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner: sender, verdict })),
]);
const { nodes, steps } = walkChart(notificationMachine, { input, events });
const changes = steps.filter(({ from, to }) => from !== to);
const isFinished = ({ snapshot }) => snapshot.hasTag('finished');

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(notificationMachine, steps)).toEqual([]);
});

test('a claim is won only while nobody sends, and only for the occurrence that is in the inbox', () => {
  const won = steps.filter(({ receipts }) => receipts.length > 0);
  expect(moves(won)).toEqual(['due -claim-> sending']);
  expect(won.filter(({ event }) => event.occurrence !== input.occurrence)).toEqual([]);
});

test('only news of the latest sender counts, and a probe only when it finds it gone', () => {
  for (const { from, event } of changes.filter((step) => !step.isTimer && step.event.type !== 'claim')) {
    expect(event.token ?? event.owner.token).toBe(from.context.sender.token);
    expect(event.verdict ?? 'gone').toBe('gone');
  }
});

test('it can always finish, and then never changes or keeps a timer', () => {
  expect(nodes.filter((node) => !reachable([node]).some(isFinished))).toEqual([]);
  expect(statesOf(nodes.filter(isFinished))).toEqual(['abandoned', 'dropped', 'sent']);
  expect(changes.filter(({ from }) => isFinished(from))).toEqual([]);
  expect(nodes.filter(isFinished).flatMap(({ timers }) => timers)).toEqual([]);
});

test('it is abandoned at the fourth failure, and a release is no failure', () => {
  for (const { state, context } of nodes) expect(state === 'abandoned').toBe(context.failures === 4);
  for (const { from, context } of changes.filter(({ event }) => event.type === 'release'))
    expect(context.failures).toBe(from.context.failures);
});

test('under plain createActor, a silent sender loses its claim', () => {
  const notification = plainActor(notificationMachine, input);
  expect(notification.send({ type: 'claim', sender: senders[0], occurrence: 2 })).toEqual(['recorded']);
  notification.clock.increment(60_000);
  expect(notification.state()).toBe('backingOff');
  notification.clock.increment(5000);
  expect(notification.send({ type: 'claim', sender: senders[1], occurrence: 2 })).toEqual(['recorded']);
});
