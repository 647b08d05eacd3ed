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

const sightings = [
  { revision: 1 },
  { revision: 2 },
  { revision: 2, edits: 1 },
  { revision: 2, escalation: 1 },
];
const inChat = walkChart(notificationMachine, {
  input: { ...input, channel: 'slack:C1' },
  events: [
    ...events.filter(({ type, occurrence }) => type !== 'claim' || occurrence === undefined),
    ...sightings.map((sighting) => ({ type: 'claim', sender: senders[0], occurrence: 2, ...sighting })),
    { type: 'delay', delayMs: 1000 },
    { type: 'succeed', token: 'ann', message: { id: 'm', revision: 1 } },
  ],
  essence: (context) => ({ ...context, failures: Math.min(context.failures, 5) }),
});
const changes = steps.filter(({ from, to }) => from !== to);
const isFinished = ({ snapshot }) => snapshot.hasTag('finished');

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(notificationMachine, [...steps, ...inChat.steps])).toEqual([]);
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

test('a message is first posted only for the item, input and escalation that it was made for', () => {
  const first = inChat.steps.filter(({ from, receipts }) => !from.context.message && receipts.length > 0);
  expect(new Set(first.map(({ event }) => [event.occurrence, event.edits, event.escalation].join()))).toEqual(
    new Set(['2,,']),
  );
});

test('a message that is posted is never dropped, and is closed just when its item has ended or is edited', () => {
  const claims = inChat.steps.filter(({ from, event }) => from.context.message && event.type === 'claim');
  expect(claims.filter(({ from, to }) => from !== to && to.state === 'dropped')).toEqual([]);
  for (const { event, context } of claims.filter(({ receipts }) => receipts.length > 0))
    expect(context.isClosing ?? false).toBe(event.occurrence !== 2 || event.edits === 1);
});

test('a channel gives up only on an ending, at the hundredth failure', () => {
  const notification = plainActor(notificationMachine, { ...input, channel: 'slack:C1' });
  const tryAnd = (sighting, outcome) => {
    notification.send({ type: 'claim', sender: senders[0], ...sighting });
    notification.send({ token: 'ann', ...outcome });
    notification.clock.increment(80_000);
    return notification.state();
  };
  const failures = (sighting) => Array.from({ length: 100 }, () => tryAnd(sighting, { type: 'fail' }));

  expect(new Set(failures({ occurrence: 2 }))).toEqual(new Set(['due']));
  expect(tryAnd({ occurrence: 2 }, { type: 'succeed', message: { id: 'm', revision: 1 } })).toBe('posted');
  expect(failures({}).slice(-2)).toEqual(['due', 'abandoned']);
});

test('under plain createActor, a silent sender loses its claim', () => {
  const notification = plainActor(notificationMachine, input);
  expect(notification.send({ type: 'claim', sender: senders[0], occurrence: 2 })).toEqual(['recorded']);
  notification.clock.increment(60_000);
  expect(notification.state()).toBe('backingOff');
  notification.clock.increment(5000);
  expect(notification.send({ type: 'claim', sender: senders[1], occurrence: 2 })).toEqual(['recorded']);
});
