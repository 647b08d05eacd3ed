import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { backlogMachine } from '../../src/machines/backlog/machine.js';
import { spansFrom, withSeqs } from '../../src/machines/backlog/spans.js';
import { consumerMachine } from '../../src/machines/consumer/machine.js';
import { distinct, moves, neverUsed, reachable, statesOf, walkChart } from '../support/chart-walk.js';

const runners = ['ann', 'bob'].map((token) => ({ token, processes: [] }));
const events = [
  { type: 'add', seqs: [1] },
  { type: 'add', seqs: [2] },
  { type: 'imported' },
  ...['q1', 'q2'].flatMap((question) => ['ask', 'retry', 'drop'].map((type) => ({ type, question }))),
  ...runners.flatMap((runner) => [
    { type: 'claim', runner, leaseMs: 10, triesBeforeAsking: 2 },
    ...['renew', 'release', 'fail'].flatMap((type) =>
      [1, 2, 3].map((next) => ({ type, token: runner.token, next, reason: 'No.' })),
    ),
    ...['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner: runner, verdict })),
  ]),
];

const { nodes, steps } = walkChart(backlogMachine, {
  input: { consumer: 'c', subject: 's' },
  events,
  allow: ({ context }, event) => event.type !== 'add' || event.seqs[0] > (context.spans.at(-1)?.[1] ?? 0),
  essence: (context) => ({ ...context, error: undefined, failures: Math.min(context.failures, 2) }),
});
const waiting = ({ context }) => context.spans.map(([first]) => first);

describe('the backlog chart', () => {
  it('has no state or transition that cannot be reached', () => {
    expect(neverUsed(backlogMachine, steps)).toEqual([]);
  });

  it('can become idle from everywhere, and then has no event, timer or question', () => {
    const isIdle = ({ state }) => state === 'idle';
    expect(statesOf(nodes.filter((node) => !reachable([node]).some(isIdle)))).toEqual([]);
    expect(
      nodes
        .filter(isIdle)
        .flatMap((node) => [...waiting(node), ...node.timers, node.context.question ?? []].flat()),
    ).toEqual([]);
  });

  it('lets an event go only when its runner has passed it, or a human drops it', () => {
    const isExplained = ({ from, event, to }) =>
      waiting(from)
        .filter((seq) => !waiting(to).includes(seq))
        .every((seq) =>
          event.type === 'drop'
            ? event.question === from.context.question && seq === waiting(from)[0]
            : event.token === from.context.runner?.token && seq < event.next,
        );
    expect(moves(steps.filter((step) => !isExplained(step)))).toEqual([]);
  });

  it('can be claimed only while nobody holds it', () => {
    expect(moves(steps.filter(({ receipts }) => receipts.length > 0))).toEqual([
      'due -claim-> running.leased',
    ]);
  });

  it('is taken from a runner only if that is gone, or cannot be probed and has let its lease lapse', () => {
    const taken = steps.filter(({ from, event, to }) => event.type === 'ownerProbed' && from !== to);
    expect(distinct(taken.map(({ from, event }) => `${from.state} ${event.verdict}`))).toEqual([
      'running.leased gone',
      'running.overdue gone',
      'running.overdue unknown',
    ]);
  });

  it('has a question only about the event that has failed, and withdraws it when that is handled', () => {
    expect(statesOf(nodes.filter(({ context }) => context.question && context.failures < 2))).toEqual([]);
    const handled = steps.filter(
      ({ from, event, to }) => event.token && from.context.question && waiting(from)[0] !== waiting(to)[0],
    );
    expect(distinct(handled.map(({ facts }) => facts.map(({ type }) => type).join()))).toEqual(['unstuck']);
  });
});

it('spans cover every seq that waits, in order, however many there are', () => {
  const batches = fc.array(fc.array(fc.integer({ min: 1, max: 5 }), { maxLength: 80, size: 'max' }), {
    maxLength: 5,
  });
  const covers = (gaps, from) => {
    let seq = 0;
    const added = gaps.map((some) => some.map((gap) => (seq += gap)));
    const spans = spansFrom(added.reduce(withSeqs, []), from);
    const isCovered = (one) => spans.some(([first, last]) => first <= one && one <= last);
    expect(added.flat().filter(isCovered)).toEqual(added.flat().filter((one) => one >= from));
    expect(spans.flat()).toEqual(spans.flat().toSorted((one, other) => one - other));
    expect(spans.length).toBeLessThanOrEqual(100);
  };
  fc.assert(fc.property(batches, fc.nat(600), covers), { seed: 1 });
});

it("a consumer's cursor moves only for whoever read from it", () => {
  const advances = [0, 1].map((after) => ({ type: 'advance', after, through: after + 1 }));
  const walk = walkChart(consumerMachine, { input: { cursor: 0 }, events: [{ type: 'start' }, ...advances] });
  expect(neverUsed(consumerMachine, walk.steps)).toEqual([]);
  const won = walk.steps.filter(({ receipts }) => receipts.length > 0);
  expect(won.map(({ from, event, to }) => [from.context.cursor, event.after, to.context.cursor])).toEqual([
    [0, 0, 1],
    [1, 1, 2],
  ]);
});
