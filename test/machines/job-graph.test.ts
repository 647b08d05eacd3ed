import { describe, expect, it } from 'vitest';
import { jobMachine } from '../../src/machines/job/machine.js';
import { distinct, moves, neverUsed, reachable, statesOf, walkChart } from '../support/chart-walk.js';

const processWith = (pid) => ({ host: 'here', boot: '', pidNamespace: '', pid, startTime: 0 });
const supervisor = { token: 'ours', processes: [processWith(1)] };
const child = processWith(2);
const exited = (exitCode) => ({ cause: 'exited', exitCode, reason: 'It exited.' });
const LATE = 100;

const fromSupervisor = (token) => [
  { type: 'admit', token },
  { type: 'start', token },
  { type: 'start', token, child },
  { type: 'checkIn', token, awakeMs: 0, active: false },
  { type: 'exit', token, ending: exited(0) },
  { type: 'end', token, ending: exited(0) },
  { type: 'end', token, ending: exited(1) },
];

const core = [
  { type: 'enqueue' },
  ...fromSupervisor('ours'),
  ...fromSupervisor('stale'),
  { type: 'adopt', supervisor },
  { type: 'imported' },
  { type: 'cancel', cause: 'cancelled', reason: 'Enough.' },
  { type: 'ownerProbed', owner: supervisor, verdict: 'gone' },
  { type: 'ownerProbed', owner: supervisor, verdict: 'unknown', at: LATE },
  { type: 'ownerProbed', owner: { token: 'orphan', processes: [child] }, verdict: 'unknown', at: LATE },
];

const waits = [
  { type: 'waitOpened', wait: 'w', longestMs: LATE },
  { type: 'waitClosed', wait: 'w' },
];
const lateCheckIn = { type: 'checkIn', token: 'ours', awakeMs: LATE, active: false, at: LATE };

function walk(limits, events) {
  const request = { group: 'pool', graceMs: 5, leaseMs: 0, ...limits };
  const allow = ({ context }, { type }) => type !== 'saveResume' || context.resumeRecords === 0;
  return walkChart(jobMachine, { input: { request, supervisor }, events: [...core, ...events], allow });
}

// Events that do not affect one another are walked apart, which keeps each graph small.
const walks = [
  walk({}, [{ type: 'windDown', afterMs: 30 }, { type: 'woundDown' }]),
  walk({}, [{ type: 'heartbeat' }, { type: 'progress', text: 'Halfway.' }, { type: 'saveResume' }]),
  walk({ timeLimitMs: 10 }, [lateCheckIn]),
  walk({ wedgedAfterMs: 10 }, [lateCheckIn]),
  walk({}, waits),
];
const steps = walks.flatMap((graph) => graph.steps);
const nodes = walks.flatMap((graph) => graph.nodes);
const isSettled = ({ state }) => state.startsWith('settled');
const changes = steps.filter(({ from, to }) => from !== to);

describe('the job chart', () => {
  it('has no state or transition that cannot be reached', () => {
    expect(neverUsed(jobMachine, steps)).toEqual([]);
  });

  it('can settle from everywhere', () => {
    expect(statesOf(nodes.filter((node) => !reachable([node]).some(isSettled)))).toEqual([]);
  });

  it('can leave every state until it has settled', () => {
    const stuck = nodes.filter((node) => node.steps.every(({ to }) => to.state === node.state));
    expect(statesOf(stuck)).toEqual(['settled.cancelled', 'settled.failed', 'settled.succeeded']);
  });

  it('announces its ending exactly when it settles, and never changes after', () => {
    const announcements = ({ facts }) => facts.filter(({ type }) => type === 'settled').length;
    const settles = ({ from, to }) => !isSettled(from) && isSettled(to);
    expect(moves(steps.filter((step) => announcements(step) !== Number(settles(step))))).toEqual([]);
    expect(moves(changes.filter(({ from }) => isSettled(from)))).toEqual([]);
  });

  it('keeps its first cause, unless it is lost', () => {
    const replaced = steps.filter(
      ({ from, to }) => from.context.ending && from.context.ending.cause !== to.context.ending.cause,
    );
    expect(distinct(replaced.map(({ to }) => to.context.ending.cause))).toEqual(['lost']);
  });

  it('settles a command only when its supervisor says that it has ended, or it is lost', () => {
    const settling = changes.filter(({ from, to }) => from.context.child && isSettled(to));
    const grounds = settling.map(({ event, to }) => (event.type === 'end' ? 'end' : to.context.ending.cause));
    expect(distinct(grounds)).toEqual(['end', 'lost']);
  });

  it('occupies a slot from admission until it settles', () => {
    const occupying = nodes.filter(({ snapshot }) => snapshot.hasTag('occupiesSlot'));
    expect(statesOf(occupying)).toEqual(
      statesOf(nodes.filter((node) => node.state !== 'queued' && !isSettled(node))),
    );
  });

  it('is not moved by a stale token', () => {
    expect(moves(changes.filter(({ event }) => event.token === 'stale'))).toEqual([]);
  });

  it('lets a successor adopt it only when it has no supervisor', () => {
    const adoptions = steps.filter(
      ({ event, receipts }) => event.type === 'adopt' && receipts.includes('recorded'),
    );
    expect(new Set(adoptions.map(({ from }) => from.context.supervisor))).toEqual(new Set([undefined]));
  });
});
