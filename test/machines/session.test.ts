import { expect, test } from 'vitest';
import { sessionMachine } from '../../src/machines/session/machine.js';
import { neverUsed, walkChart } from '../support/chart-walk.js';
import { plainActor } from '../support/plain-actor.js';

const sightings = ['7', '8'].map((token) => ({
  name: 'claude:shop',
  agent: 'claude',
  project: '/shop',
  owner: { token, processes: [] },
}));
const WAITS = [
  { id: 'a', for: 'permission', prompt: 'a' },
  { id: 'b', for: 'permission', prompt: 'b', isSubagents: true },
  { id: 'c', for: 'reply', prompt: 'c' },
];
const events = [
  ...sightings.flatMap((sighting) => [
    { type: 'seen', ...sighting },
    ...['alive', 'gone', 'unknown'].map((verdict) => ({
      type: 'ownerProbed',
      owner: sighting.owner,
      verdict,
    })),
  ]),
  ...WAITS.flatMap((wait) => [
    { type: 'waitBegan', wait },
    { type: 'waitEnded', id: wait.id },
  ]),
  ...['turnStarted', 'turnEnded', 'release', 'ended', 'imported'].map((type) => ({ type })),
];
const allow = ({ context }, { wait }) => !context.waits.some(({ id }) => id === wait?.id);
const { nodes, steps } = walkChart(sessionMachine, { input: sightings[0], events, allow });
const promptsOf = ({ waits }) => waits.map(({ prompt }) => prompt);
const withdrawnBy = ({ facts }) => facts.flatMap(({ prompts = [] }) => prompts);

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(sessionMachine, steps)).toEqual([]);
});

test('it is waiting exactly while it waits for something', () => {
  for (const { state, context } of nodes) expect(state === 'waiting').toBe(context.waits.length > 0);
});

test('every wait that ends withdraws its prompt, and no other', () => {
  for (const step of steps)
    expect(withdrawnBy(step)).toEqual(
      promptsOf(step.from.context).filter((id) => !promptsOf(step.context).includes(id)),
    );
});

test("a turn's end leaves a subagent's request, and coming back releases only held turns", () => {
  const withdrawnOn = (type) =>
    new Set(steps.filter(({ event }) => event.type === type).flatMap(withdrawnBy));
  expect(withdrawnOn('turnEnded')).toEqual(new Set(['a', 'c']));
  expect(withdrawnOn('release')).toEqual(new Set(['c']));
});

test('a probe ends it only if its own process is gone, or cannot be seen after a week of silence', () => {
  for (const { from, event, to } of steps.filter(
    (step) => step.event.type === 'ownerProbed' && step.from.state !== 'gone',
  ))
    expect(to.state === 'gone').toBe(
      event.verdict === 'gone' && event.owner.token === from.context.owner.token,
    );

  const session = plainActor(sessionMachine, sightings[0]);
  session.send({ type: 'turnStarted' });
  session.clock.increment(8 * 86_400_000);
  session.send({ type: 'ownerProbed', owner: sightings[0].owner, verdict: 'unknown' });
  expect(session.state()).toBe('gone');
});
