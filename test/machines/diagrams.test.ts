import { readdirSync, readFileSync } from 'node:fs';
import ELK from 'elkjs';
import { describe, expect, test } from 'vitest';
import { and, createMachine, not } from 'xstate';
import { diagramFiles } from '../../scripts/diagrams/files.js';
import { toMermaid } from '../../scripts/diagrams/mermaid.js';
import { overviewOf } from '../../scripts/diagrams/overview.js';
import { toSvg } from '../../scripts/diagrams/svg.js';
import { arrowsOf, reactionsOf, statesIn } from '../../src/dashboard/charts/chart.js';
import { collisionsIn } from '../../src/dashboard/charts/collisions.js';
import { withGroups } from '../../src/dashboard/charts/groups.js';
import { layOut } from '../../src/dashboard/charts/layout.js';
import { pageOf } from '../../src/dashboard/charts/page.js';
import { wordBranch } from '../../src/dashboard/charts/wording.js';
import { chartOf } from '../../src/dashboard/view/chart-of.js';
import { promptMachine } from '../../src/machines/index.js';
import { configJson } from '../../src/runtime/actors/charts/chart-json.js';

const receipt = (status) => ({ type: 'receipt', params: { status } });

const kettle = chartOf(
  createMachine({
    id: 'kettle',
    initial: 'cold',
    on: { drop: '.broken', fill: { actions: receipt('full') }, top: { actions: receipt('full') } },
    states: {
      cold: {
        description: 'Holds <b>"tea" & more</b>;',
        on: {
          press: [
            { guard: { type: 'holdsUnder', params: { cups: 1 } }, actions: receipt('empty') },
            { guard: and(['plugged', not('open')]), target: 'on', actions: ['click', receipt('recorded')] },
            {
              actions: { type: 'receipt', params: ({ event }) => ({ status: 'invalid', reason: event.why }) },
            },
          ],
        },
      },
      on: {
        type: 'parallel',
        states: {
          lamp: { entry: 'glow' },
          water: {
            initial: 'heating',
            states: { heating: { after: { 500: 'hot' } }, hot: { always: '#kettle.cold' } },
          },
        },
      },
      broken: { type: 'final' },
    },
  }).root,
);

const page = pageOf(kettle, await layOut(kettle, new ELK()));

const spell = (branch) =>
  wordBranch(branch)
    .map(({ text }) => text)
    .join(' ');

const linesOf = (chart) =>
  statesIn(chart).flatMap((state) => [
    ...reactionsOf(state).map((branch) => `${state.name}: ${spell(branch)}`),
    ...arrowsOf(state).flatMap(({ target, branches }) =>
      branches.map((branch) => `${state.name} to ${target}: ${spell(branch)}`),
    ),
  ]);

test('visualizations/ shows the machines as they are now', async () => {
  const read = (name) => JSON.parse(readFileSync(`visualizations/${name}.json`, 'utf8'));
  const files = await diagramFiles(read('seeds'), read('outlines'));
  const stored = readdirSync('visualizations').filter((name) => /\.(svg|mmd|json)$/.test(name));
  const outdated = [...new Set([...files.keys(), ...stored])].filter(
    (name) => !stored.includes(name) || readFileSync(`visualizations/${name}`, 'utf8') !== files.get(name),
  );
  expect([...files.keys()]).toEqual(expect.arrayContaining(['conch.svg', 'prompt.mmd', 'grant.json']));
  expect(outdated, 'Run `npm run diagrams`, and delete the files of machines that are gone').toEqual([]);
});

test('a diagram words every transition, with its guards in order and its receipt', () => {
  expect(linesOf(kettle)).toEqual([
    'kettle: fill, top “full”',
    'kettle to kettle.broken: drop',
    'cold: press [1. holdsUnder(cups: 1)] “empty”',
    'cold: press [3. else] “invalid”',
    'cold to kettle.on: press [2. and(plugged, not(open))] / click “recorded”',
    'lamp: entry / glow',
    'heating to kettle.on.water.hot: after 500 ms',
    'hot to kettle.cold: always',
  ]);
});

const chartWith = (states) =>
  chartOf(createMachine({ id: 'm', initial: Object.keys(states)[0], states }).root);

test('a transition that stays within its state is written in it', () => {
  const on = { poke: { target: 'busy', reenter: true }, reset: '.fresh' };
  expect(linesOf(chartWith({ busy: { on, initial: 'fresh', states: { fresh: {} } } }))).toEqual([
    'busy: poke (starts over)',
    'busy: reset → fresh',
  ]);
});

describe('an overview', () => {
  test('has one arrow for all the ways between two top-level states, named for the usual one', () => {
    const chart = chartWith({
      busy: {
        on: { finish: [{ guard: 'isLate', target: 'stuck' }, 'done'], poke: '.fresh' },
        initial: 'fresh',
        states: { fresh: { on: { jam: '#m.stuck.badly' } } },
      },
      stuck: { always: { guard: 'isFree', target: 'busy' }, initial: 'badly', states: { badly: {} } },
      done: {},
    });
    expect(linesOf(overviewOf(chart))).toEqual([
      'busy to m.done: finish',
      'busy to m.stuck: jam, …',
      'stuck to m.busy: [isFree]',
    ]);
  });

  test('says in words what leads to a state from five others', () => {
    const five = Object.fromEntries(
      ['a', 'b', 'c', 'd', 'e'].map((name) => [name, { on: { quit: 'gone' } }]),
    );
    const overview = overviewOf(chartWith({ ...five, gone: {} }));
    expect(linesOf(overview)).toEqual([]);
    expect(overview.children.at(-1).description).toBe('On quit in a, b, c, d or e.');
  });

  test.for(['prompt', 'conch', 'job', 'task', 'grant', 'notification', 'handraise-session'])(
    'of the %s fits a page',
    (name) => {
      const [, width] = /width="(\d+)"/.exec(readFileSync(`visualizations/${name}-overview.svg`, 'utf8'));
      // Shrunk to a column of 800 px, its labels of 13 px are still over 11.
      expect(Number(width)).toBeLessThan(920);
    },
  );
});

describe('what sibling states repeat', () => {
  const chores = Object.fromEntries(
    ['dust', 'mop', 'sweep', 'wipe'].map((type) => [type, { actions: 'work' }]),
  );
  const twins = (both) => withGroups(chartWith({ a: both, b: both, done: {}, gone: {} }));

  test('is said once, and their arrows are drawn once', () => {
    expect(linesOf(twins({ on: { ...chores, finish: 'done' } }))).toEqual([
      'In a or b: dust, mop, sweep, wipe / work',
      'In a or b to m.done: finish',
    ]);
  });

  test('stays with each state if it is a timer, an exit or a way to the other', () => {
    expect(linesOf(twins({ on: { ...chores, back: 'a' }, after: { 5: 'gone' }, exit: 'tidy' }))).toEqual([
      'In a or b: dust, mop, sweep, wipe / work',
      'a: back → a',
      'a: exit / tidy',
      'a to m.gone: after 5 ms',
      'b: exit / tidy',
      'b to m.a: back',
      'b to m.gone: after 5 ms',
    ]);
  });

  test('is left alone if it is little', () => {
    expect(linesOf(twins({ on: { finish: 'done' } }))).toEqual([
      'a to m.done: finish',
      'b to m.done: finish',
    ]);
  });
});

test("an arrow to an inner state goes round its parent's text", async () => {
  const description = 'Words enough to fill the whole width of the state that holds the others.';
  const chart = chartWith({
    outside: { on: { enter: 'parent.inner' } },
    parent: { description, initial: 'inner', states: { inner: {} } },
  });
  expect(collisionsIn(await layOut(chart, new ELK()))).toEqual([]);
});

test('no text on a page is hidden', () => {
  expect(collisionsIn(page)).toEqual([]);
});

test('text under other text, or under an arrow, is found', () => {
  const title = page.texts.find(({ lines }) => lines[0].spans[0].style === 'title');
  const strike = { points: [0, page.width].map((x) => ({ x, y: title.y + 5 })) };
  expect(collisionsIn({ ...page, texts: [title, { ...title }], routes: [] })).toEqual([
    '"kettle" overlaps "kettle"',
  ]);
  expect(collisionsIn({ ...page, texts: [title], routes: [strike] })).toEqual([
    'an arrow runs through "kettle"',
  ]);
});

test('markup in a description is shown as text', () => {
  expect(toSvg('kettle', page)).toContain('Holds &#60;b&#62;"tea" &#38; more&#60;/b&#62;;');
  expect(toMermaid(kettle)).toContain('Holds #60;b#62;#34;tea#34; #38; more#60;/b#62;#59;');
});

test('the JSON makes a machine with the same states and transitions', () => {
  const { actions } = promptMachine.implementations;
  const imported = createMachine(JSON.parse(configJson(promptMachine)), { actions });
  expect(chartOf(imported.root)).toEqual(chartOf(promptMachine.root));
});
