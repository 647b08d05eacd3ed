import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { distinct, moves, neverUsed, reachable, statesOf, triggerOf } from '../support/chart-walk.js';
import {
  defaultTerms,
  exits,
  meetsLimit,
  nodes,
  smallTask,
  smallTerms,
  steps,
  supervised,
  walkTask,
} from './task-walk.js';

const isIn = (node, ...states) => states.some((state) => node.snapshot.matches(state));
const stepsFrom = (...states) => steps.filter(({ from }) => isIn(from, ...states));
const got = (status) => (step) => step.receipts.includes(status);
const causesOf = (some) => distinct(some.map(({ event }) => triggerOf(event)));

const changes = ({ from, to, context, started }) =>
  from !== to || started.length > 0 || !isDeepStrictEqual(from.context, context);
const keeps = (field) => (step) => isDeepStrictEqual(step.from.context[field], step.context[field]);
const startsAttempt = ({ from, context }) => context.attemptCount > from.context.attemptCount;

const STICKY = ['blocked.forHuman', 'blocked.escalated'];
const PAUSED = ['scheduled.paused', 'blocked.paused'];
/** With the walk's terms, a day has one pause that ends by itself, and one that lasts until a reset. */
const MOST_PAUSES = 2;
const REPORTS = ['complete', 'fail', 'raiseHand', 'requestReview'];

/** Ctrl-C is a human's act, and after a worker that cannot start only a human starts the dispatcher again. */
const stopsDispatcher = ({ event }) => ['interrupted', 'cannotStart'].includes(event.ending?.cause);
const isByHuman = (step) => ('by' in step.event && !step.event.agent) || stopsDispatcher(step);

/** The most steps that count on any path from `starts` that `through` lets by. Infinity if one is on a cycle. */
function mostOnAPath(starts, through, counts) {
  const all = reachable(starts, through);
  const edges = all.flatMap((node) => node.steps).filter((step) => through(step));
  const counted = new Set(edges.filter(counts));
  if ([...counted].some(({ from, to }) => reachable([to], through).includes(from))) return Infinity;
  const ahead = new Map(all.map((node) => [node, 0]));
  const via = (step) => ahead.get(step.to) + Number(counted.has(step));
  for (let longer = [...counted]; longer.length > 0; longer = edges.filter((s) => via(s) > ahead.get(s.from)))
    for (const step of longer) ahead.set(step.from, Math.max(ahead.get(step.from), via(step)));
  return Math.max(...ahead.values());
}

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(smallTask, steps)).toEqual([]);
});

describe('blocks', () => {
  test('nothing but unblock or cancel leaves a sticky block, even with every parent done', () => {
    const waysOut = stepsFrom(...STICKY).filter(({ to }) => !isIn(to, ...STICKY));
    expect(causesOf(waysOut)).toEqual(['cancel', 'unblock']);
    expect(statesOf(waysOut.filter(({ event }) => event.type === 'cancel').map(({ to }) => to))).toEqual([
      'cancelled',
    ]);
  });

  test('nothing that the blocked attempt does changes the block or spends budget', () => {
    const afterwards = stepsFrom(...STICKY).filter(
      (step) => step.from.context.claim && !('by' in step.event) && step.event.type !== 'record',
    );
    expect(causesOf(afterwards)).toEqual(
      expect.arrayContaining([...REPORTS, 'heartbeat', 'ownerProbed', 'windDownOver', 'workerEnded']),
    );
    const leavesAlone = (step) =>
      step.to.state === step.from.state &&
      ['block', 'spent', 'attempts'].every((field) => keeps(field)(step));
    expect(moves(afterwards.filter((step) => !leavesAlone(step)))).toEqual([]);
  });

  test('blocking for a human counts as no failure', () => {
    const blocks = steps.filter(({ to }) => isIn(to, 'blocked.forHuman'));
    expect(moves(blocks.filter((step) => !keeps('spent')(step)))).toEqual([]);
  });

  test("a human's block is sticky wherever it is laid, a breaker included", () => {
    const laid = steps.filter((step) => step.event.type === 'block' && got('recorded')(step));
    expect(statesOf(laid.map(({ to }) => to))).toEqual(['blocked.forHuman']);
    expect(moves(laid)).toContain('blocked.breaker.coolingDown -block-> blocked.forHuman');
  });

  test("a breaker never replaces a human's block, and only a human rewords it", () => {
    const blocked = stepsFrom('blocked.forHuman');
    expect(moves(blocked.filter(({ to }) => isIn(to, 'blocked.breaker', 'blocked.escalated')))).toEqual([]);
    expect(causesOf(blocked.filter((step) => !keeps('block')(step)))).toEqual(['block', 'cancel', 'unblock']);
  });

  test('a breaker recovers by its cool-down or its parents, and each recovery is paid for', () => {
    const recoveries = stepsFrom('blocked.breaker').filter(
      ({ to, event }) => isIn(to, 'todo', 'ready') && event.type !== 'unblock',
    );
    expect(causesOf(recoveries)).toEqual(['after coolDown', 'parentDone', 'unlink']);
    const isFree = ({ from, context }) => context.spent.recoveries !== from.context.spent.recoveries + 1;
    expect(moves(recoveries.filter(isFree))).toEqual([]);
  });

  test('a task has a reason exactly while it is blocked', () => {
    expect(statesOf(nodes.filter((node) => isIn(node, 'blocked') !== !!node.context.block?.reason))).toEqual(
      [],
    );
  });
});

describe('agents', () => {
  const fromAgents = steps.filter(({ event }) => event.agent && event.type !== 'add');

  test('in no state can one unblock, end a review, unlink, archive or merge', () => {
    const recordedFrom = (id) =>
      causesOf(fromAgents.filter((step) => step.event.agent.id === id && got('recorded')(step)));
    expect(recordedFrom('stranger')).toEqual(['comment']);
    expect(recordedFrom('worker')).toEqual(['block', 'comment', 'link']);
    expect(recordedFrom('planner')).toEqual(['block', 'cancel', 'comment', 'link']);
    expect(moves(fromAgents.filter(got('forbidden')).filter(changes))).toEqual([]);
  });

  test('none moves a task that waits on a human, or rewords its block', () => {
    const held = fromAgents.filter(({ from }) => from.snapshot.hasTag('needsHuman'));
    expect(statesOf(held.map(({ from }) => from))).toEqual(
      [...STICKY, 'blocked.paused.untilUnblocked', 'review'].toSorted(),
    );
    expect(moves(held.filter((step) => step.to.state !== step.from.state || !keeps('block')(step)))).toEqual(
      [],
    );
  });
});

describe('budgets', () => {
  const unattended = (step) => !isByHuman(step);
  const boundOf = ({ rateLimits, failures, violations, recoveries }) =>
    rateLimits + (failures - 1) + (violations - 1) + 1 + recoveries;

  test('only a human refills one', () => {
    const refills = ({ from, context }) =>
      Object.entries(context.spent).some(([budget, spent]) => spent < from.context.spent[budget]);
    expect(causesOf(steps.filter(refills))).toEqual(['requestChanges', 'unblock']);
  });

  test("no cycle leads back to ready without a human's act", () => {
    // A new parent takes a task out of ready, and its end brings it back. No worker is started by that.
    const byItself = (step) => unattended(step) && step.event.type !== 'link';
    const becomesReady = ({ from, to }) => !isIn(from, 'ready') && isIn(to, 'ready');
    expect(mostOnAPath(nodes, byItself, becomesReady)).toBe(boundOf(smallTerms) + MOST_PAUSES);
  });

  test('an attempt that ends with no human and is to be tried again has spent budget, unless it is paused', () => {
    const total = ({ spent }) => Object.values(spent).reduce((sum, count) => sum + count);
    const retried = stepsFrom('running').filter(
      (step) => unattended(step) && isIn(step.to, 'scheduled', 'todo', 'ready') && !isIn(step.to, ...PAUSED),
    );
    expect(causesOf(retried)).toEqual(['after lease', 'fail', 'ownerProbed', 'workerEnded']);
    expect(moves(retried.filter(({ from, context }) => total(context) <= total(from.context)))).toEqual([]);
  });

  test('from any state, workers are started a bounded number of times, whatever they and the parents do', () => {
    expect(mostOnAPath(nodes, unattended, startsAttempt)).toBe(boundOf(smallTerms) + MOST_PAUSES);
  });

  test.for([
    ['unblocks', 'unblock'],
    ['asks for changes', 'requestChanges'],
    ['stops the dispatcher', 'workerEnded'],
  ])('a human who %s can have it started without end', ([, type]) => {
    const through = (step) => unattended(step) || step.event.type === type;
    expect(mostOnAPath(nodes, through, startsAttempt)).toBe(Infinity);
  });

  test.for([
    ['always fails', 4, [1]],
    ['never reports', 5, [0]],
    ['is misconfigured', 3, [78]],
    ['is always rate-limited', 15, [75]],
    ['does the worst mix of these', 18, [0, 1, 75, 78]],
  ])('by default a worker that %s is started %i times, and then a human is needed', ([, bound, codes]) => {
    const walk = walkTask([supervised('fail', defaultTerms), ...codes.map(exits)]);
    expect(mostOnAPath([walk.start], unattended, startsAttempt)).toBe(bound);
    const isAtRest = (node) => node.steps.every(({ to }) => to === node);
    expect(statesOf(walk.nodes.filter(isAtRest))).toEqual(['blocked.escalated']);
  });
});

describe('usage limits', () => {
  test('a pause spends no budget, and nor does whatever its worker does afterwards', () => {
    const involved = steps.filter(
      (step) => !isByHuman(step) && (isIn(step.from, ...PAUSED) || isIn(step.to, ...PAUSED)),
    );
    expect(causesOf(involved)).toEqual(expect.arrayContaining(['pause', 'workerEnded', 'after wait']));
    expect(moves(involved.filter((step) => !keeps('spent')(step)))).toEqual([]);
  });

  test('by default a worker that always meets one is started 27 times in a day, and then a human is needed', () => {
    const walk = walkTask([supervised('review', defaultTerms), meetsLimit, exits(0)]);
    const meetsOnlyLimits = ({ from, event }) => !(isIn(from, 'running') && event.type === 'workerEnded');
    expect(mostOnAPath([walk.start], meetsOnlyLimits, startsAttempt)).toBe(27);
    const isAtRest = (node) => node.steps.every(({ to }) => to === node);
    expect(statesOf(reachable([walk.start], meetsOnlyLimits).filter(isAtRest))).toEqual([
      'blocked.paused.untilUnblocked',
    ]);
  });

  test('what a worker records moves no task, and changes no block or budget', () => {
    const records = steps.filter(({ event }) => event.type === 'record');
    const leavesAlone = (step) =>
      step.to.state === step.from.state && keeps('block')(step) && keeps('spent')(step);
    expect(moves(records.filter((step) => !leavesAlone(step)))).toEqual([]);
  });
});

describe('parents', () => {
  test('a task is ready only with all its parents done, and never stays in todo with them done', () => {
    const waits = ({ context }) => context.waitingOn.length > 0;
    expect(statesOf(nodes.filter((node) => isIn(node, waits(node) ? 'ready' : 'todo')))).toEqual([]);
  });

  test('it stops waiting on a parent only when that one is done or unlinked', () => {
    const dropsAnother = ({ from, event, context }) =>
      from.context.waitingOn.some((id) => id !== event.parent && !context.waitingOn.includes(id));
    const drops = steps.filter(
      ({ from, context }) => context.waitingOn.length < from.context.waitingOn.length,
    );
    expect(causesOf(drops)).toEqual(['parentDone', 'unlink']);
    expect(moves(steps.filter(dropsAnother))).toEqual([]);
  });

  test('every way to ready passes through todo', () => {
    const arrivals = steps.filter(({ from, to }) => !isIn(from, 'ready') && isIn(to, 'ready'));
    expect(moves(arrivals.filter(({ taken }) => !taken.some(({ source }) => source.key === 'todo')))).toEqual(
      [],
    );
  });
});

describe('attempts', () => {
  const claims = steps.filter(startsAttempt);

  /** The claims that can follow these, with no step between that `endsWorker`. */
  function claimsAfter(first, endsWorker) {
    const meanwhile = reachable(
      first.map(({ to }) => to),
      (step) => !endsWorker(step),
    );
    expect(statesOf(meanwhile)).toContain('ready.workerLingers');
    return moves(meanwhile.flatMap((node) => node.steps).filter(startsAttempt));
  }

  test('only a claim of a ready task begins one', () => {
    expect(moves(claims)).toEqual([
      'ready.claimable -claim-> running.claimed.leased',
      'ready.claimable -claim-> running.supervised',
    ]);
  });

  test("no claim succeeds until a dispatcher's earlier worker has ended, whatever it or a human has said", () => {
    const hasEnded = ({ event }) => event.type === 'workerEnded' && event.job === 'latest';
    const byDispatcher = claims.filter(({ event }) => event.claim.job);
    expect(claimsAfter(byDispatcher, hasEnded)).toEqual([]);
  });

  test('nor until a caller that claimed for itself has reported, died, been lost or had its time to stop', () => {
    const hasEnded = ({ event, from, context }) =>
      ([...REPORTS, 'pause'].includes(event.type) && event.token === 'latest') ||
      (event.verdict === 'gone' && event.owner.token === 'latest') ||
      (context.attempts !== from.context.attempts && context.attempts.at(-1).outcome === 'lost') ||
      event.type === 'windDownOver';
    const byCaller = claims.filter(({ event }) => !event.claim.job);
    expect(claimsAfter(byCaller, hasEnded)).toEqual([]);
  });

  test("an older attempt's token, exit or death changes nothing", () => {
    const stale = steps.filter(({ event }) => (event.token ?? event.job ?? event.owner?.token) === 'older');
    expect(causesOf(stale)).toEqual(
      distinct([
        ...REPORTS,
        'cannotWork',
        'heartbeat',
        'mergeEnded',
        'ownerProbed',
        'pause',
        'record',
        'workerEnded',
      ]),
    );
    expect(moves(stale.filter(changes))).toEqual([]);
    expect(distinct(stale.flatMap(({ facts }) => facts.map((fact) => fact.status ?? fact.type)))).toEqual([
      'stale',
    ]);
  });

  test('a report after its attempt is over is refused, and at most shows that a caller has stopped', () => {
    const late = steps.filter(
      ({ from, event }) =>
        event.token === 'latest' && !['record', 'mergeEnded'].includes(event.type) && !isIn(from, 'running'),
    );
    expect(distinct(late.map(({ receipts }) => String(receipts)))).toEqual(['stale']);
    const onlyFreesCaller = ({ from, context }) =>
      !from.context.claim?.job && isDeepStrictEqual(context, { ...from.context, claim: undefined });
    const telling = late.filter(changes);
    expect(moves(telling.filter((step) => !onlyFreesCaller(step)))).toEqual([]);
    expect(moves(telling.filter(({ from, to }) => from.state !== to.state))).toEqual(
      [...REPORTS, 'pause'].toSorted().map((report) => `ready.workerLingers -${report}-> ready.claimable`),
    );
  });
});

describe('checks', () => {
  const checked = steps.filter(({ from }) => from.context.terms?.check);

  test('work with a check comes to review or done only as that exits with 0', () => {
    const arrivals = checked.filter(
      ({ from, to }) => !isIn(from, 'review', 'done') && isIn(to, 'review', 'done'),
    );
    expect(statesOf(arrivals.map(({ from }) => from))).toEqual(['running.checking.underWay']);
    expect(new Set(arrivals.map(({ event }) => event.ending.exitCode))).toEqual(new Set([0]));
  });

  test('with no human, no more of them are started than attempts', () => {
    const startsCheck = ({ from, to }) =>
      isIn(from, 'running.checking.due') && isIn(to, 'running.checking.underWay');
    const unattended = (step) => !isByHuman(step);
    expect(mostOnAPath(nodes, unattended, startsCheck)).toBe(
      smallTerms.rateLimits + smallTerms.failures + smallTerms.recoveries - 1,
    );
  });

  test('a report changes nothing while one is under way', () => {
    const reports = stepsFrom('running.checking').filter(({ event }) => REPORTS.includes(event.type));
    expect(distinct(reports.flatMap(({ receipts }) => receipts))).toEqual(['stale']);
    expect(moves(reports.filter(changes))).toEqual([]);
  });

  test('a branch that has moved since it was sent to review is not accepted unseen', () => {
    const unseen = stepsFrom('review').filter(({ from, event }) => from.context.work && event.tip);
    expect(distinct(unseen.flatMap(({ receipts }) => receipts))).toEqual(['conflict']);
  });
});

describe('ends', () => {
  const FINISHED = ['done', 'cancelled', 'archived'];

  test('only an archived task cannot be left, and a finished one can only be merged or archived', () => {
    const isFinal = (node) => node.steps.every(({ to }) => to.state === node.state);
    expect(statesOf(nodes.filter(isFinal))).toEqual(['archived.cancelled', 'archived.done']);
    expect(moves(stepsFrom(...FINISHED).filter(({ from, to }) => from.state !== to.state))).toEqual([
      'cancelled -archive-> archived.cancelled',
      'done.atRest -archive-> archived.done',
      'done.atRest -merge-> done.merging.leased',
      'done.merging.leased -after mergeLease-> done.merging.overdue',
      ...['leased', 'overdue'].flatMap((state) =>
        ['imported', 'mergeEnded', 'ownerProbed'].map(
          (event) => `done.merging.${state} -${event}-> done.atRest`,
        ),
      ),
    ]);
  });

  test('a task has a merger exactly while it is being merged, and stays done for its children', () => {
    expect(statesOf(nodes.filter((node) => isIn(node, 'done.merging') !== !!node.context.merging))).toEqual(
      [],
    );
    expect(
      moves(
        stepsFrom('done').filter(
          ({ to, facts }) => !to.snapshot.hasTag('done') || facts.some(({ type }) => type === 'done'),
        ),
      ),
    ).toEqual([]);
  });

  test('any unfinished task can be cancelled, and can still get done', () => {
    const cancels = steps.filter(
      ({ from, event }) => event.type === 'cancel' && !event.agent && !isIn(from, ...FINISHED),
    );
    expect(statesOf(cancels.map(({ to }) => to))).toEqual(['cancelled']);

    const hopeful = new Set(nodes.filter((node) => isIn(node, 'done')));
    for (let size = 0; size < hopeful.size;) {
      size = hopeful.size;
      for (const { from, to } of steps) if (hopeful.has(to)) hopeful.add(from);
    }
    expect(statesOf(nodes.filter((node) => !hopeful.has(node) && !isIn(node, ...FINISHED)))).toEqual([]);
  });

  test('only a human moves a task that is in review', () => {
    expect(causesOf(stepsFrom('review').filter(({ to }) => !isIn(to, 'review')))).toEqual([
      'accept',
      'block',
      'cancel',
      'requestChanges',
    ]);
  });
});
