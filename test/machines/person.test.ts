import { expect, test } from 'vitest';
import { personMachine } from '../../src/machines/person/machine.js';
import { moves, neverUsed, walkChart } from '../support/chart-walk.js';

const profile = { groups: ['finance'], accounts: { slack: 'U17' } };
const agent = { sessions: ['billing'], boards: [] };
const events = [
  { type: 'add', name: 'fay', ...profile, tokenDigest: 'first' },
  { type: 'add', name: 'fay', groups: [], accounts: {}, agent, tokenDigest: 'first' },
  { type: 'update', groups: ['leads'], accounts: {} },
  { type: 'replaceToken', tokenDigest: 'second' },
  { type: 'remove' },
].map((event) => ({ ...event, by: 'ann' }));
const { nodes, steps } = walkChart(personMachine, { events });

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(personMachine, steps)).toEqual([]);
});

test('only adding gives a removed person a way back', () => {
  expect(moves(steps.filter(({ from, to }) => from.state !== to.state))).toEqual([
    'active -remove-> removed',
    'new -add-> active',
    'removed -add-> active',
  ]);
});

test('a removed person keeps no token, group or account', () => {
  const removed = nodes.filter(({ state }) => state === 'removed');
  expect(removed).not.toEqual([]);
  for (const { context } of removed)
    expect([context.tokenDigest, context.groups, context.accounts]).toEqual([undefined, [], {}]);
});

test('an agent is never in a group', () => {
  const agents = nodes.filter(({ context }) => context.agent);
  expect(new Set(agents.map(({ context }) => context.groups.length))).toEqual(new Set([0]));
});
