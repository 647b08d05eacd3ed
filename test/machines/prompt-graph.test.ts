import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { promptMachine } from '../../src/machines/index.js';
import { distinct, moves, neverUsed, reachable, statesOf, walkChart } from '../support/chart-walk.js';
import { processOf, requests, runnerOf } from './prompt-examples.js';
import { voteSteps } from './vote-walks.js';

const answers = {
  approve: { type: 'approve', by: 'ann' },
  approveAgain: { type: 'approve', by: 'bob', editedInputDigest: 'asked' },
  approveEdited: { type: 'approve', by: 'ann', editedInputDigest: 'edited' },
  approveAlways: { type: 'approve', by: 'ann', remember: { scope: 'always', anyInput: false } },
  deny: { type: 'deny', by: 'ann' },
  denyAgain: { type: 'deny', by: 'bob', reason: 'Not today.' },
  yes: { type: 'reply', by: 'ann', text: 'yes' },
  no: { type: 'reply', by: 'ann', text: 'no' },
  maybe: { type: 'reply', by: 'ann', text: 'maybe' },
  blank: { type: 'reply', by: 'ann', text: ' ' },
  malformed: { type: 'malformedAnswer', reason: 'The edit does not fit the schema.' },
};

const raises = [
  { effect: 'ask' },
  { effect: 'allow', by: 'rule', reason: 'allow: shell' },
  { effect: 'deny', by: 'rule', reason: 'deny: shell' },
].flatMap((ruling) => [true, false].map((interactive) => ({ type: 'raise', ruling, interactive })));

const child = processOf(101);

function eventsAbout(token) {
  const runner = runnerOf(token);
  const withChild = { token, processes: [...runner.processes, child] };
  const probes = [
    ...['alive', 'gone', 'unknown'].map((verdict) => ({ owner: withChild, verdict })),
    { owner: runner, verdict: 'gone' },
  ];
  return [
    { type: 'claim', runner },
    { type: 'adopt', token, process: child },
    ...['renew', 'succeed', 'unclaim'].map((type) => ({ type, token })),
    ...['withdraw', 'interrupt', 'stopped', 'fail'].map((type) => ({
      type,
      token,
      pid: 100,
      reason: 'Why.',
    })),
    ...probes.map((probe) => ({ type: 'ownerProbed', ...probe })),
    ...probes.flatMap((probe) => ['done', 'retry'].map((as) => ({ type: 'settle', as, by: 'ann', probe }))),
  ];
}

const events = [
  ...raises,
  ...Object.entries(answers).map(([name, answer]) => ({ ...answer, name })),
  { type: 'cancel', reason: 'Why.' },
  { type: 'forbid', reason: 'Why.' },
  { type: 'decline', reason: 'Why.' },
  { type: 'insist', terms: { alwaysAsk: true } },
  { ...answers.approveAlways, editedInputDigest: 'forbidden', denial: 'Denied by a rule.' },
  { type: 'settle', as: 'done', by: 'ann', run: 99 },
  { type: 'floorGiven', token: 7 },
  { type: 'imported' },
  { type: 'prune', lastChangeAt: 0 },
  { type: 'settle', as: 'retry', by: 'ann' },
  ...['first', 'second'].flatMap(eventsAbout),
];

function allow(snapshot, { type }) {
  // The runtime raises a prompt in the transaction that creates it.
  if (snapshot.matches('new')) return type === 'raise';
  const { request, runner, decision } = snapshot.context;
  // The conch has no part in a run, which the plain guarded call covers.
  if (type === 'claim' && request.conch) return false;
  if (type !== 'adopt' || !runner) return true;
  // Each adoption grows the context. One child, under one of the approvals, keeps the walk short.
  return decision?.name === 'approve' && !runner.processes.includes(child);
}

// The counts and the record only ever grow, and the one run that is named here is never the latest.
const essence = (context) => ({
  ...context,
  timesUnknown: undefined,
  timesNotRun: undefined,
  reruns: undefined,
  decisions: undefined,
  pruned: undefined,
});
const walks = Object.fromEntries(
  Object.entries(requests).map(([kind, input]) => [
    kind,
    walkChart(promptMachine, { input, events, allow, essence }),
  ]),
);
const { guard } = walks;
const nodes = Object.values(walks).flatMap((walk) => walk.nodes);
const steps = Object.values(walks).flatMap((walk) => walk.steps);

const changes = ({ from, to }) => from !== to;
const isAnswer = ({ event }) => 'name' in event;
const isRecorded = ({ receipts }) => receipts.includes('recorded');
const takesBack = ({ from, event }) => event.type === 'deny' && from.snapshot.hasTag('notRun');
const isClaim = (step) => step.event.type === 'claim' && (isRecorded(step) || changes(step));
const isRunning = ({ snapshot }) => snapshot.matches('running');
const ends = (some) => some.map(({ to }) => to);
const stepsFrom = (some) => some.flatMap((node) => node.steps);
const nodesIn = (state) => nodes.filter(({ snapshot }) => snapshot.matches(state));
const receiptsOf = (some) => distinct(some.map(({ receipts }) => receipts.join(' and ')));

/** The answers that get each receipt, somewhere among these nodes. */
function answersByReceipt(some) {
  const answered = stepsFrom(some).filter(isAnswer);
  const namesFor = (receipt) =>
    distinct(
      answered.filter(({ receipts }) => receipts.join(' and ') === receipt).map(({ event }) => event.name),
    );
  return Object.fromEntries(receiptsOf(answered).map((receipt) => [receipt, namesFor(receipt)]));
}

const answersBut = (names) => distinct(Object.keys(answers).filter((name) => !names.includes(name)));

test('the walk enters every state and takes every transition that the chart declares', () => {
  expect(neverUsed(promptMachine, [...steps, ...voteSteps])).toEqual([]);
});

test('a prompt can be pruned exactly when it is finished, and that changes nothing else', () => {
  for (const { from, to, event, context } of steps) {
    if (event.type !== 'prune') continue;
    expect([to, context.pruned !== undefined]).toEqual([from, from.snapshot.hasTag('finished')]);
  }
});

describe('raising', () => {
  test.for([
    ['guard', 'ask', true, 'pending'],
    ['guard', 'ask', false, 'denied'],
    ['guard', 'allow', true, 'approved.unclaimed'],
    ['guard', 'allow', false, 'approved.unclaimed'],
    ['guard', 'deny', true, 'denied'],
    ['ask', 'allow', false, 'approved.recorded'],
    ['choice', 'allow', true, 'pending'],
    ['choice', 'allow', false, 'denied'],
    ['guardOnConch', 'ask', true, 'queued'],
    ['guardOnConch', 'ask', false, 'denied'],
    ['guardOnConch', 'allow', true, 'approved.unclaimed'],
    ['guardOnConch', 'deny', true, 'denied'],
  ])('%s, with policy saying %s and interactive %s, is %s', ([kind, effect, interactive, state]) => {
    const raise = walks[kind].start.steps.find(
      ({ event }) => event.ruling.effect === effect && event.interactive === interactive,
    );
    expect(raise.to.state).toBe(state);
  });
});

describe('deciding', () => {
  test('every answer gets exactly one receipt', () => {
    expect(moves(steps.filter((step) => isAnswer(step) && step.receipts.length !== 1))).toEqual([]);
  });

  test.for([
    ['guard', ['approve', 'approveAgain', 'approveAlways', 'approveEdited', 'deny', 'denyAgain']],
    ['ask', ['approve', 'approveAgain', 'approveAlways', 'approveEdited', 'deny', 'denyAgain']],
    ['askWithoutTool', ['approve', 'approveAgain', 'approveEdited', 'deny', 'denyAgain']],
    ['askThisOnce', ['approve', 'approveAgain', 'approveEdited', 'deny', 'denyAgain']],
    ['openQuestion', ['deny', 'denyAgain', 'maybe', 'no', 'yes']],
    ['choice', ['deny', 'denyAgain', 'no', 'yes']],
  ])('a pending %s records the answers that fit it and calls the rest invalid', ([kind, fitting]) => {
    const pending = walks[kind].nodes.filter(({ state }) => state === 'pending');
    expect(answersByReceipt(pending)).toEqual({ recorded: fitting, invalid: answersBut(fitting) });
  });

  test('a recorded answer becomes the decision, as it was given', () => {
    const recorded = steps.filter((step) => isAnswer(step) && isRecorded(step) && !takesBack(step));
    expect(moves(recorded)).toEqual([
      'pending -approve-> approved.recorded',
      'pending -approve-> approved.unclaimed',
      'pending -deny-> denied',
      'pending -reply-> answered',
      'queued -approve-> approved.recorded',
      'queued -approve-> approved.unclaimed',
      'queued -deny-> denied',
      'queued -reply-> answered',
    ]);
    for (const { event, to } of recorded) expect(to.context.decision).toEqual(event);
  });

  test.for([
    ['guard', 'approve', ['approve', 'approveAgain']],
    ['guard', 'approveEdited', ['approveEdited']],
    ['guard', 'approveAlways', ['approve', 'approveAgain', 'approveAlways']],
    ['guard', 'deny', ['deny', 'denyAgain']],
    ['ask', 'approveAgain', ['approve', 'approveAgain']],
    ['choice', 'yes', ['yes']],
    ['openQuestion', 'denyAgain', ['deny', 'denyAgain']],
  ])('once a %s got %s, the same answer is a duplicate and another a conflict', ([kind, first, same]) => {
    const won = walks[kind].steps.filter(
      (step) => step.event.name === first && isRecorded(step) && !takesBack(step),
    );
    const later = reachable(ends(won), ({ to }) => !to.snapshot.hasTag('notRun')).filter(
      ({ state, context }) => state !== 'expired' && state !== 'cancelled' && context.remark?.by !== 'rule',
    );
    expect(answersByReceipt(later)).toEqual({
      duplicate: same,
      conflict: answersBut([same, 'malformed'].flat()),
      invalid: ['malformed'],
    });
  });

  test.for(['expired', 'cancelled'])('an answer to a prompt that is %s is told so', (state) => {
    expect(answersByReceipt(nodesIn(state))).toEqual({
      [state]: answersBut(['malformed']),
      invalid: ['malformed'],
    });
  });

  test('the decision never changes once it is made', () => {
    const rewrites = ({ from, to }) => !isDeepStrictEqual(from.context.decision, to.context.decision);
    expect(moves(steps.filter((step) => step.from.context.decision && rewrites(step)))).toEqual([]);
  });

  test('a refused event changes nothing and tells no other actor', () => {
    const refused = steps.filter(
      ({ event, receipts }) =>
        event.type !== 'insist' && receipts.some((status) => status !== 'recorded' && status !== 'denied'),
    );
    expect(receiptsOf(refused)).toEqual([
      'cancelled',
      'conflict',
      'duplicate',
      'expired',
      'invalid',
      'running',
      'stale',
    ]);
    expect(moves(refused.filter((step) => changes(step) || step.facts.length > 1))).toEqual([]);
  });

  test('an edit that a rule denies ends the prompt in one step, and is not remembered', () => {
    const denials = steps.filter(({ receipts }) => receipts.includes('denied'));
    expect(moves(denials)).toEqual(['pending -approve-> denied', 'queued -approve-> denied']);
    expect(denials.flatMap(({ facts }) => facts).filter(({ type }) => type === 'remembered')).toEqual([]);
  });

  test('a denial takes back an approval that was not run, and leaves it on record', () => {
    const takenBack = steps.filter(takesBack);
    expect(moves(takenBack)).toEqual([
      'approved.notRun -deny-> denied',
      'approved.retryNotRun -deny-> unknown',
    ]);
    for (const { from, event, context } of takenBack) {
      expect(context.decision).toEqual(from.context.decision);
      expect([context.remark.by, context.decisions.at(-1)]).toMatchObject([
        event.by,
        { type: 'deny', by: event.by },
      ]);
    }
  });

  test('a rule that overrules a remembered approval has its grant forgotten', () => {
    const overrulings = steps.filter(({ event, from, to }) => event.type === 'forbid' && from !== to);
    for (const { to, facts } of overrulings.filter((step) => step.to.state === 'denied'))
      expect(facts).toEqual(to.context.decision.remember ? [{ type: 'forgotten', by: 'rule' }] : []);
    expect(overrulings.flatMap(({ facts }) => facts)).toContainEqual({ type: 'forgotten', by: 'rule' });
  });

  test('a request that insists on a human sets aside only what a rule approved and nobody has claimed', () => {
    const setAside = steps.filter(({ event, receipts }) => event.type === 'insist' && receipts.length > 0);
    expect(moves(setAside)).toEqual([
      'approved.notRun -insist-> cancelled',
      'approved.recorded -insist-> approved.recorded',
      'approved.unclaimed -insist-> cancelled',
    ]);
    expect(distinct(setAside.map(({ from }) => from.context.decision.by))).toEqual(['rule']);
  });

  test('only a winning approval that asks for it is remembered, and for its own tool', () => {
    const remembered = steps.flatMap(({ from, event, facts }) =>
      facts.filter(({ type }) => type === 'remembered').map((fact) => [from.state, event.name, fact]),
    );
    const fact = { type: 'remembered', by: 'ann', tool: 'shell', scope: 'always', anyInput: false };
    // Once each for the guard and the ask, then twice for the guard that names a conch.
    expect(remembered).toEqual(
      ['pending', 'pending', 'queued', 'pending'].map((state) => [state, 'approveAlways', fact]),
    );
  });
});

describe('with a conch', () => {
  const toConch = ({ facts }) => facts.filter(({ type }) => ['queued', 'opened', 'ended'].includes(type));
  const isUndecided = ({ state }) => state === 'queued' || state === 'pending';
  const namesConch = ({ from }) => from.context.request.conch !== undefined;
  const ending = (step) => namesConch(step) && isUndecided(step.from) && !isUndecided(step.to);

  test('a prompt asks for the floor as it is queued, and opens only when it is given it', () => {
    const arrivals = steps.filter((step) => namesConch(step) && changes(step) && isUndecided(step.to));
    expect(moves(arrivals)).toEqual(['new -raise-> queued', 'queued -floorGiven-> pending']);
    for (const step of arrivals) {
      const fact = step.to.state === 'queued' ? { type: 'queued' } : { type: 'opened', token: 7 };
      expect(toConch(step)).toEqual([{ ...fact, conch: 'desk' }]);
    }
  });

  test('its expiry starts when it opens, and not before', () => {
    expect(
      distinct(nodes.filter(isUndecided).map(({ state, timers }) => `${state}: ${timers.join()}`)),
    ).toEqual(['pending: after expiry', 'queued: after conchWait']);
  });

  test('every other way out of queued or pending tells the conch once, with the token if it had the floor', () => {
    const endings = steps.filter(ending);
    expect(moves(endings)).toEqual([
      'pending -after expiry-> expired',
      'pending -approve-> approved.recorded',
      'pending -approve-> approved.unclaimed',
      'pending -approve-> denied',
      'pending -cancel-> cancelled',
      'pending -deny-> denied',
      'pending -reply-> answered',
      'queued -after conchWait-> expired',
      'queued -approve-> approved.recorded',
      'queued -approve-> approved.unclaimed',
      'queued -approve-> denied',
      'queued -cancel-> cancelled',
      'queued -deny-> denied',
      'queued -reply-> answered',
    ]);
    for (const step of endings) {
      const token = step.from.state === 'pending' ? 7 : undefined;
      expect(toConch(step)).toEqual([{ type: 'ended', conch: 'desk', token }]);
    }
  });

  test('nothing else tells a conch anything', () => {
    const others = steps.filter((step) => !ending(step) && toConch(step).length > 0);
    expect(moves(others)).toEqual(['new -raise-> queued', 'queued -floorGiven-> pending']);
  });

  test('a floor that comes late, or twice, changes nothing', () => {
    const late = steps.filter(({ from, event }) => event.type === 'floorGiven' && from.state !== 'queued');
    expect(moves(late.filter(changes))).toEqual([]);
  });

  test.for(['guardOnConch', 'askOnConch', 'choiceOnConch'])(
    'a queued %s takes the answers that a pending one does',
    (kind) => {
      const [queued, pending] = ['queued', 'pending'].map((name) =>
        answersByReceipt(walks[kind].nodes.filter(({ state }) => state === name)),
      );
      expect(queued).toEqual(pending);
      expect(queued.recorded).toContain('deny');
    },
  );
});

describe('running once', () => {
  test('there is no way to running without an approval', () => {
    const approves = (step) =>
      (step.event.type === 'approve' && isRecorded(step)) || step.event.ruling?.effect === 'allow';
    const unapproved = reachable([guard.start, walks.guardOnConch.start], (step) => !approves(step));
    expect(statesOf(unapproved)).toEqual(['cancelled', 'denied', 'expired', 'new', 'pending', 'queued']);
  });

  test('whatever may run, runs or has run has an approval on record', () => {
    const isPastApproval = ({ snapshot }) =>
      ['approved', 'running', 'unknown', 'succeeded', 'failed'].some((state) => snapshot.matches(state));
    expect(distinct(nodes.filter(isPastApproval).map(({ context }) => context.decision?.type))).toEqual([
      'approve',
    ]);
  });

  test('a running call keeps its runner, so there is never a second', () => {
    const isReplaced = ({ from, to }) => from.context.runner.token !== to.context.runner.token;
    expect(moves(stepsFrom(nodesIn('running')).filter(isReplaced))).toEqual([]);
  });

  test('there is no way to running without a claim', () => {
    expect(statesOf(reachable([guard.start], (step) => !isClaim(step)).filter(isRunning))).toEqual([]);
  });

  test('only a guarded call can be claimed', () => {
    expect(distinct(steps.filter(isClaim).map(({ from }) => from.context.request.kind))).toEqual(['guard']);
  });

  test('there is no second claim unless a human allows another try, or the runner hands back one that it never used', () => {
    const claimed = ends(steps.filter(isClaim));
    const allowsRetry = (step) =>
      (step.event.as === 'retry' && isRecorded(step)) || (step.event.type === 'unclaim' && changes(step));
    const claimsAmong = (some) => moves(stepsFrom(some).filter(isClaim));
    expect(claimsAmong(reachable(claimed, (step) => !allowsRetry(step)))).toEqual([]);
    expect(claimsAmong(reachable(claimed))).toEqual([
      'approved.notRun -claim-> running.leased',
      'approved.retryAllowed -claim-> running.leased',
      'approved.retryNotRun -claim-> running.leased',
      'approved.unclaimed -claim-> running.leased',
    ]);
  });

  test.for(['expired', 'denied', 'cancelled'])('nothing runs once a prompt is %s', (state) => {
    expect(statesOf(reachable(nodesIn(state)))).toEqual([state]);
    expect(moves(stepsFrom(nodesIn(state)).filter(isClaim))).toEqual([]);
  });

  test('a call that may have run never reads as one that ran nothing', () => {
    // A runner that withdraws its first claim is the one witness that the function was never called.
    const vouchesForNoRun = ({ from, event }) =>
      ['withdraw', 'unclaim'].includes(event.type) && !from.context.settlement;
    const later = reachable(nodesIn('unknown'), (step) => !vouchesForNoRun(step));
    expect(statesOf(later.filter(({ snapshot }) => snapshot.hasTag('finished')))).toEqual([
      'failed',
      'succeeded',
    ]);
  });

  test('an approval that a deny rule has overruled reads as a denial', () => {
    const overruled = nodesIn('denied').filter(({ context }) => context.decision.type === 'approve');
    expect(answersByReceipt(overruled).duplicate).toEqual(['deny', 'denyAgain']);
  });

  test('a runner that has stopped leaves its adopted child on record, however often it says so', () => {
    const stops = steps.filter(
      ({ from, event }) => event.type === 'stopped' && from.context.runner?.processes.includes(child),
    );
    expect(distinct(stops.map(({ to }) => String(to.context.runner.processes.at(-1)?.pid)))).toEqual(['101']);
  });

  test('a wrong token changes nothing', () => {
    const wrong = steps.filter(({ from, event }) => {
      const token = event.token ?? (event.probe ?? event).owner?.token;
      // An imported call may have no runner to ask after.
      if (event.type === 'settle' && !from.context.runner) return false;
      return event.type !== 'floorGiven' && token !== undefined && token !== from.context.runner?.token;
    });
    expect(distinct(wrong.map(({ event }) => event.type))).toEqual([
      'adopt',
      'fail',
      'interrupt',
      'ownerProbed',
      'renew',
      'settle',
      'stopped',
      'succeed',
      'unclaim',
      'withdraw',
    ]);
    expect(moves(wrong.filter((step) => changes(step) || isRecorded(step)))).toEqual([]);
  });

  test('the outcome becomes unknown on an abort, an import, a dead runner, or a lapsed lease that nobody can check', () => {
    const firstTries = steps.filter(({ from }) => !from.context.settlement);
    const losses = firstTries.filter(({ from, to }) => from.state !== 'unknown' && to.state === 'unknown');
    expect(
      distinct(losses.map(({ from, event }) => `${from.state}: ${event.verdict ?? event.type}`)),
    ).toEqual([
      'approved.notRun: imported',
      'approved.unclaimed: imported',
      'running.leased: gone',
      'running.leased: imported',
      'running.leased: interrupt',
      'running.leased: stopped',
      'running.overdue: gone',
      'running.overdue: imported',
      'running.overdue: interrupt',
      'running.overdue: stopped',
      'running.overdue: unknown',
    ]);
  });

  test('an import leaves nothing running or free to run, and changes nothing else', () => {
    const imports = steps.filter(({ event }) => event.type === 'imported');
    expect(moves(imports.filter(changes))).toEqual([
      'approved.notRun -imported-> unknown',
      'approved.retryAllowed -imported-> unknown',
      'approved.retryNotRun -imported-> unknown',
      'approved.unclaimed -imported-> unknown',
      'running.leased -imported-> unknown',
      'running.overdue -imported-> unknown',
    ]);
  });

  test('a probe that missed a process adopted since changes nothing', () => {
    const outdated = steps.filter(({ from, event }) => {
      const probed = (event.probe ?? event).owner?.processes.length;
      return probed === 1 && from.context.runner?.processes.length === 2;
    });
    expect(distinct(outdated.map(({ event }) => event.type))).toEqual(['ownerProbed', 'settle']);
    expect(moves(outdated.filter(changes))).toEqual([]);
  });

  test('a late result still settles an unknown outcome', () => {
    const results = stepsFrom(nodesIn('unknown')).filter(
      ({ from, event }) =>
        ['succeed', 'fail'].includes(event.type) && event.token === from.context.runner?.token,
    );
    expect(moves(results)).toEqual(['unknown -fail-> failed', 'unknown -succeed-> succeeded']);
  });

  test('a settlement that names another run is stale in every state', () => {
    const late = steps.filter(({ event }) => event.run === 99);
    expect(receiptsOf(late)).toEqual(['stale']);
    expect(moves(late.filter(changes))).toEqual([]);
  });

  test('a human settles only an unknown outcome, and never while its runner may be alive', () => {
    const settled = steps.filter(
      (step) =>
        step.event.type === 'settle' && step.from.context.runner && (changes(step) || isRecorded(step)),
    );
    const told = ({ from, event, to }) =>
      `${from.state}, runner ${event.probe?.verdict}, ${event.as}: ${to.state}`;
    expect(distinct(settled.map(told))).toEqual([
      'unknown, runner gone, done: succeeded',
      'unknown, runner gone, retry: approved.retryAllowed',
      'unknown, runner unknown, done: succeeded',
      'unknown, runner unknown, retry: approved.retryAllowed',
    ]);
  });
});

describe('ending', () => {
  const isFinished = ({ snapshot }) => snapshot.hasTag('finished');

  test('nothing changes a finished prompt, but an asker that cannot take its approval', () => {
    expect(moves(stepsFrom(nodes.filter(isFinished)).filter(changes))).toEqual([
      'approved.recorded -decline-> cancelled',
      'approved.recorded -forbid-> denied',
    ]);
  });

  test('only finished states cannot be left', () => {
    const stuck = nodes.filter((node) => node.steps.every(({ to }) => to.state === node.state));
    expect(statesOf(stuck.filter((node) => !isFinished(node)))).toEqual([]);
    expect(statesOf(stuck)).toEqual(['answered', 'cancelled', 'denied', 'expired', 'failed', 'succeeded']);
  });

  test('no group of states is a trap either: time and a human can finish every prompt, with no runner', () => {
    const needsNoRunner = (step) =>
      step.isTimer || ['raise', 'ownerProbed', 'settle'].includes(step.event.type);
    expect(statesOf(nodes.filter((node) => !reachable([node], needsNoRunner).some(isFinished)))).toEqual([]);
  });

  test('every undecided prompt, and every unused approval, has a timer that expires it', () => {
    const starts = Object.values(walks).flatMap(({ start }) => ends(start.steps));
    const leavesUnused = (step) => !isClaim(step) && step.event.type !== 'imported';
    const waiting = reachable(starts, leavesUnused).filter((node) => !isFinished(node));
    const expires = (node) => node.steps.some(({ isTimer, to }) => isTimer && to.state === 'expired');
    expect(statesOf(waiting)).toEqual(['approved.notRun', 'approved.unclaimed', 'pending', 'queued']);
    expect(statesOf(waiting.filter((node) => !expires(node)))).toEqual([]);
  });

  test('time alone never starts a call, nor ends one that was claimed', () => {
    expect(moves(steps.filter(({ isTimer }) => isTimer))).toEqual([
      'approved.notRun -after restOfLapse-> expired',
      'approved.retryAllowed -after lapse-> unknown',
      'approved.retryAllowed -after notRunAfter-> approved.retryNotRun',
      'approved.retryNotRun -after restOfLapse-> unknown',
      'approved.unclaimed -after lapse-> expired',
      'approved.unclaimed -after notRunAfter-> approved.notRun',
      'approved.unclaimed -after notRunAfter-> approved.unclaimed',
      'pending -after expiry-> expired',
      'queued -after conchWait-> expired',
      'running.leased -after lease-> running.overdue',
    ]);
  });

  test('an asker can cancel an undecided prompt or an unclaimed approval, and nothing else', () => {
    expect(moves(steps.filter((step) => step.event.type === 'cancel' && changes(step)))).toEqual([
      'approved.notRun -cancel-> cancelled',
      'approved.retryAllowed -cancel-> unknown',
      'approved.retryNotRun -cancel-> unknown',
      'approved.unclaimed -cancel-> cancelled',
      'pending -cancel-> cancelled',
      'queued -cancel-> cancelled',
    ]);
  });
});
