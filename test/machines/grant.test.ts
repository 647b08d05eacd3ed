import { expect, test } from 'vitest';
import { grantMachine } from '../../src/machines/index.js';
import { moves, neverUsed, walkChart } from '../support/chart-walk.js';
import { plainActor } from '../support/plain-actor.js';

const input = { tool: 'shell', session: 'coder', inputDigest: 'asked' };
const events = ['grant', 'use', 'revoke'].flatMap((type) => ['ann', 'bob'].map((by) => ({ type, by })));
const { nodes, steps } = walkChart(grantMachine, { input, events });
const forOneUse = walkChart(grantMachine, { input: { ...input, once: true }, events });

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(grantMachine, [...steps, ...forOneUse.steps])).toEqual([]);
});

test('only a grant for one use is used up', () => {
  const usesAmong = (some) =>
    moves(some.filter(({ event, from, to }) => event.type === 'use' && from !== to));
  expect([usesAmong(steps), usesAmong(forOneUse.steps)]).toEqual([[], ['active -use-> revoked']]);
});

test('a walk that never revokes is told what it missed', () => {
  const walk = walkChart(grantMachine, { input, events: [{ type: 'grant', by: 'ann' }] });
  expect(neverUsed(grantMachine, walk.steps)).toEqual([
    'grant.revoked',
    'active: use [isForOneUse] -> revoked',
    'active: revoke -> revoked',
    'revoked: revoke',
  ]);
});

test('a grant is made once, and once revoked never comes back', () => {
  expect(moves(steps.filter(({ from, to }) => from !== to))).toEqual([
    'active -revoke-> revoked',
    'new -grant-> active',
  ]);
});

test('what a grant covers never changes', () => {
  for (const { context } of nodes) expect(context.covers).toEqual(input);
});

test('under plain createActor, a grant records who made it and holds until it is revoked', () => {
  const grant = plainActor(grantMachine, input);
  grant.clock.increment(1000);
  grant.send({ type: 'grant', by: 'ann' });
  grant.clock.increment(365 * 86_400_000);
  expect(grant.state()).toBe('active');
  expect(grant.send({ type: 'revoke', by: 'bob' })).toEqual(['recorded']);
  expect(grant.send({ type: 'revoke', by: 'bob' })).toEqual(['duplicate']);
  expect(grant.context()).toEqual({ covers: input, grantedBy: 'ann', grantedAt: 1000 });
});
