import { describe, expect, it } from 'vitest';
import { activityMachine } from '../../src/machines/activity/machine.js';
import { distinct, moves, neverUsed, reachable, statesOf, walkChart } from '../support/chart-walk.js';

const MOST_TRIES = 2;
const runners = ['ann', 'bob'].map((token) => ({ token, processes: [] }));

const ofRunners = runners.flatMap((runner) => [
  { type: 'claim', runner },
  ...['renew', 'release', 'succeed', 'fail'].map((type) => ({ type, token: runner.token, reason: 'No.' })),
  ...['alive', 'gone', 'unknown'].map((verdict) => ({ type: 'ownerProbed', owner: runner, verdict })),
]);
const ofMail = [
  { type: 'mail', text: 'letter' },
  ...runners.flatMap(({ token }) => [1, 2].map((n) => ({ type: 'report', token, number: n, mailTaken: n }))),
];
const ofRequests = [
  ...['own', 'joined', 'earlier'].map((as) => ({ type: 'follow', follows: { kind: 'prompt', id: 'p', as } })),
  { type: 'refuse', reason: 'No.' },
  ...['waiting', 'claimable', 'finished'].map((phase) => ({ type: 'observe', phase })),
  ...['underWay', 'ended'].map((call) => ({ type: 'stop', call, keepMs: 5 })),
];

/** There are two letters, and a runner never reports more than it was given, or fewer than have been taken. */
function allow({ context: { mail, mailTaken } }, event) {
  if (event.type === 'mail') return mailTaken + mail.length < 2;
  return (
    event.type !== 'report' || (event.mailTaken >= mailTaken && event.mailTaken <= mailTaken + mail.length)
  );
}

function walk(type, events) {
  const name = { kind: 'order', id: '17' };
  const input = {
    type,
    src: 'work',
    path: ['work'],
    parent: name,
    root: name,
    leaseMs: 10,
    mostTries: MOST_TRIES,
  };
  const common = [{ type: 'queue' }, { type: 'stop' }, { type: 'imported' }];
  return walkChart(activityMachine, { input, events: [...common, ...events], allow });
}

const promise = walk('promise', [...ofRunners, ofMail[0]]);
const listener = walk('listener', [...ofRunners, ...ofMail]);
const request = walk('request', ofRequests);
const steps = [promise, listener, request].flatMap((graph) => graph.steps);
const nodes = [promise, listener, request].flatMap((graph) => graph.nodes);
const changes = steps.filter(({ from, to }) => from !== to);
const has = (tag) => (node) => node.snapshot.hasTag(tag);
const isFinished = has('finished');
const tellsParent = ({ facts }) => facts.some(({ type }) => type === 'ended');

describe('the activity chart', () => {
  it('has no state or transition that cannot be reached', () => {
    expect(neverUsed(activityMachine, steps)).toEqual([]);
  });

  it('can finish from everywhere, and then keeps no timer, and mail only if it was stopped', () => {
    expect(statesOf(nodes.filter((node) => !reachable([node]).some(isFinished)))).toEqual([]);
    expect(statesOf(nodes.filter(isFinished))).toEqual(['done', 'failed', 'stopped']);
    expect(nodes.filter(isFinished).flatMap(({ timers }) => timers)).toEqual([]);
    // A listener is still given what was sent to it before its stop.
    expect(statesOf(nodes.filter((node) => isFinished(node) && node.context.mail.length > 0))).toEqual([
      'stopped',
    ]);
  });

  it('never runs again once it has finished', () => {
    expect(statesOf(reachable(nodes.filter(isFinished)))).toEqual(['done', 'failed', 'stopped', 'unheard']);
  });

  it('tells its parent exactly when it is done or fails, and at most once', () => {
    const ends = ({ from, to }) => from.state !== to.state && ['done', 'failed'].includes(to.state);
    expect(moves(steps.filter((step) => tellsParent(step) !== ends(step)))).toEqual([]);
    const after = reachable(steps.filter(tellsParent).map(({ to }) => to));
    expect(moves(after.flatMap((node) => node.steps).filter(tellsParent))).toEqual([]);
  });

  it('neither runs nor tells its parent anything after a stop', () => {
    const stops = steps.filter(({ from, event }) => event.type === 'stop' && from.state !== 'new');
    const after = reachable(stops.map(({ to }) => to));
    expect(statesOf(after)).toEqual(['done', 'failed', 'left', 'stopped', 'unheard']);
    expect(moves([...stops, ...after.flatMap((node) => node.steps)].filter(tellsParent))).toEqual([]);
  });

  it('can be claimed only while nobody holds it', () => {
    const won = steps.filter(
      ({ event, receipts }) => event.type === 'claim' && receipts.includes('recorded'),
    );
    expect(moves(won)).toEqual(['due -claim-> running.leased', 'new -claim-> running.leased']);
  });

  it('is moved by no runner but its latest, and tells the others that they are stale', () => {
    const ofOthers = steps.filter(({ from, event }) => {
      const token = event.token ?? event.owner?.token;
      return token && token !== from.context.runner?.token;
    });
    expect(moves(ofOthers.filter(({ from, to }) => from !== to))).toEqual([]);
    const answered = ofOthers.filter(({ event }) => !['release', 'ownerProbed'].includes(event.type));
    expect(distinct(answered.map(({ receipts }) => receipts.join()))).toEqual(['stale']);
  });

  it('counts a try only for a runner that is gone, or cannot be probed and has let its lease lapse', () => {
    const deaths = steps.filter(({ from, to }) => to.context.deaths > from.context.deaths);
    expect(distinct(deaths.map(({ from, event }) => `${from.state} ${event.verdict}`))).toEqual([
      'running.leased gone',
      'running.overdue gone',
      'running.overdue unknown',
    ]);
  });

  it('fails when its tries are spent, and only a listener earns them back', () => {
    expect(statesOf(nodes.filter(({ context }) => context.deaths >= MOST_TRIES))).toEqual(['failed']);
    const pardons = steps.filter(({ from, to }) => to.context.deaths < from.context.deaths);
    expect(distinct(pardons.map(({ context, event }) => `${context.work.type} ${event.type}`))).toEqual([
      'listener renew',
    ]);
  });

  it("keeps a listener's mail, through every change of runner, until a report says that it was taken", () => {
    const letters = ({ context }) => context.mail.length + context.mailTaken;
    const living = listener.steps.filter(({ from, to }) => from.state !== 'new' && !isFinished(to));
    const isSound = ({ from, event, to }) => letters(to) - letters(from) === Number(event.type === 'mail');
    expect(moves(living.filter((step) => !isSound(step)))).toEqual([]);
    expect(promise.nodes.flatMap(({ context }) => context.mail)).toEqual([]);
  });

  it('takes a report that comes again only once', () => {
    const taken = steps.filter(
      ({ event, receipts }) => event.type === 'report' && receipts[0] === 'recorded',
    );
    const repeats = taken.map(({ event, to }) =>
      to.steps.find(
        (step) =>
          step.event.type === 'report' &&
          step.event.token === event.token &&
          step.event.number === event.number,
      ),
    );
    expect(distinct(repeats.map(({ receipts }) => receipts.join()))).toEqual(['duplicate']);
    expect(moves(repeats.filter((step) => changes.includes(step)))).toEqual([]);
  });

  it("never takes the end of an earlier entry's call, for which it waits, as its own", () => {
    const waits = request.steps.filter(
      ({ from }) => from.state === 'waiting' && from.context.follows?.as === 'earlier',
    );
    expect(distinct(waits.map(({ to }) => to.state))).toEqual(['due', 'left', 'stopped', 'waiting']);
    expect(waits.filter(({ to }) => to.state === 'due' && to.context.follows)).toEqual([]);
  });
});
