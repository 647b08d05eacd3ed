import ELK from 'elkjs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { arrowsOf, statesIn } from '../../src/dashboard/charts/chart.js';
import { folded, openAtFirst } from '../../src/dashboard/charts/fold.js';
import { withGroups } from '../../src/dashboard/charts/groups.js';
import { layOut } from '../../src/dashboard/charts/layout.js';
import { foldedOutlineOf } from '../../src/dashboard/charts/outline.js';
import { pageOf } from '../../src/dashboard/charts/page.js';
import { chartOf } from '../../src/dashboard/view/chart-of.js';

const elk = new ELK();

const chartFrom = (config) => chartOf(createMachine(config).root);

const wordsIn = ({ texts }) => texts.map(({ lines }) => lines[0].spans.map(({ text }) => text).join(' '));

const arrowsIn = (chart) =>
  statesIn(chart)
    .flatMap(arrowsOf)
    .map(
      ({ source, target, branches }) =>
        `${source} ${branches.flatMap(({ triggers }) => triggers).join()} ${target}`,
    );

test('a move to the root leads to "start over"', async () => {
  const chart = chartFrom({
    id: 'wizard',
    initial: 'first',
    on: { quit: '#wizard' },
    states: { first: { on: { next: 'last' } }, last: { on: { reset: '#wizard' } } },
  });
  const drawing = await layOut(chart, elk, [1]);
  expect(wordsIn(drawing).toSorted()).toEqual(['any state', 'first', 'last', 'start over']);
  expect(drawing.routes.flatMap(({ source }) => source ?? [])).toEqual([
    'wizard',
    'wizard.first',
    'wizard.last',
  ]);
});

test('a machine with no states is one box, with what it does', async () => {
  const drawing = await layOut(chartFrom({ id: 'counter', on: { add: { actions: 'count' } } }), elk, [1]);
  expect(drawing.boxes).toMatchObject([{ state: 'counter' }]);
  expect(wordsIn(drawing)).toEqual(['counter', 'add / count']);
});

test('a closed state takes over the ways into and out of the states in it', () => {
  const chart = chartFrom({
    id: 'm',
    initial: 'idle',
    states: {
      idle: { on: { rush: 'busy.deep.hot' } },
      busy: {
        initial: 'warm',
        states: {
          warm: { on: { heat: 'deep' } },
          deep: { initial: 'hot', states: { hot: { on: { cool: '#m.idle' } } } },
        },
      },
    },
  });
  expect(arrowsIn(foldedOutlineOf(chart))).toEqual(['m.idle rush m.busy', 'm.busy cool m.idle']);
  expect(arrowsIn(foldedOutlineOf(chart, ['m.busy']))).toEqual([
    'm.idle rush m.busy.deep',
    'm.busy.warm heat m.busy.deep',
    'm.busy.deep cool m.idle',
  ]);
  expect(arrowsIn(folded(chart, ['m.busy', 'm.busy.deep']))).toEqual(arrowsIn(chart));
});

test('the regions of a parallel chart start open', () => {
  const region = { initial: 'on', states: { on: { initial: 'x', states: { x: {} } }, off: {} } };
  const chart = chartFrom({ id: 'm', type: 'parallel', states: { lamp: region, fan: region } });
  expect(openAtFirst(chart)).toEqual(['m.lamp', 'm.fan']);
});

// States of every type, nested, with moves from any one to any other: up, down, across, to itself and to the root.
const anyMove = fc.record({
  on: fc.constantFrom('a', 'b', 'c', 'always', 'after'),
  to: fc.option(fc.nat(30), { nil: undefined }),
  reenter: fc.boolean(),
});
const anyState = (depth) =>
  fc.record({
    kind: fc.constantFrom('plain', 'plain', 'plain', 'parallel', 'final', 'history'),
    moves: fc.array(anyMove, { maxLength: 3 }),
    isOpen: fc.boolean(),
    children:
      depth === 0 ? fc.constant([]) : fc.array(anyState(depth - 1), { maxLength: depth === 3 ? 3 : 2 }),
  });

function machineOf(root) {
  const walk = (state, id) => [
    { id, state },
    ...state.children.flatMap((child, index) => walk(child, `${id}.s${index}`)),
  ];
  const all = walk(root, 'm');
  const configOf = ({ kind, moves, children }, mayBeHistory) => {
    const movesOn = (name) =>
      moves
        .filter(({ on }) => on === name)
        .map(({ to, reenter }) => ({
          guard: 'holds',
          reenter,
          target: to === undefined ? undefined : `#${all[to % all.length].id}`,
        }));
    const config = {
      on: { a: movesOn('a'), b: movesOn('b'), c: movesOn('c') },
      always: movesOn('always'),
      after: { 500: movesOn('after') },
    };
    if (children.length === 0)
      return kind === 'final' || (kind === 'history' && mayBeHistory) ? { type: kind } : config;
    const states = Object.fromEntries(
      children.map((child, index) => [`s${index}`, configOf(child, index > 0)]),
    );
    return { ...config, states, ...(kind === 'parallel' ? { type: kind } : { initial: 's0' }) };
  };
  return {
    chart: chartFrom({ id: 'm', ...configOf(root, false) }),
    open: all.filter(({ state }) => state.isOpen).map(({ id }) => id),
  };
}

test('every machine is laid out, with a box for each state and a line for each arrow', async () => {
  const laysOut = async (spec) => {
    const { chart, open } = machineOf(spec);
    for (const shown of [foldedOutlineOf(chart, open), withGroups(chart)]) {
      const { width, height, boxes, routes } = pageOf(shown, await layOut(shown, elk, [1]));
      const states = shown.children.length > 0 ? shown.children.flatMap(statesIn) : [shown];
      const unseen = states.filter(
        ({ id, type }) => type !== 'group' && !boxes.some(({ state }) => state === id),
      );
      expect(unseen).toEqual([]);
      expect(width * height).toBeGreaterThan(0);
      expect(routes.filter(({ points }) => points.length < 2)).toEqual([]);
      // A lone state has its moves written in its box.
      const arrows = shown.children.length > 0 ? arrowsIn(shown) : [];
      expect(routes.filter(({ source }) => source)).toHaveLength(arrows.length);
    }
  };
  await fc.assert(fc.asyncProperty(anyState(3), laysOut), {
    seed: 1,
    numRuns: 30,
  });
});
