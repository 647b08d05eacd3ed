import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { decisionsOf } from '../../src/machines/prompt/decisions.js';
import { effectiveInputDigest } from '../../src/machines/prompt/protocol.js';
import { distinct, moves } from '../support/chart-walk.js';
import { voteSteps, voteWalks } from './vote-walks.js';

const { voting, replying, settling } = voteWalks;
const isTaken = ({ receipts }) => receipts.includes('recorded') || receipts.includes('counted');
const enters =
  (state) =>
  ({ from, to }) =>
    !from.snapshot.matches(state) && to.snapshot.matches(state);
const peopleIn = (votes) => distinct(votes.map(({ by }) => by.toLowerCase()));

test('no rule or grant answers a prompt with approvers', () => {
  expect(moves(voting.start.steps)).toEqual(['new -raise-> queued']);
});

test('a call is approved only once two different approvers have voted for the input that runs', () => {
  const approvals = voting.steps.filter(enters('approved'));
  expect(moves(approvals)).toEqual([
    'pending -approve-> approved.unclaimed',
    'queued -approve-> approved.unclaimed',
  ]);
  for (const { context } of approvals) {
    const forIt = decisionsOf(context).filter(
      ({ editedInputDigest = 'asked' }) => editedInputDigest === effectiveInputDigest(context),
    );
    const people = peopleIn(forIt);
    expect(people.filter((name) => name !== 'liv').length).toBeGreaterThanOrEqual(2);
    expect(people.includes('liv')).toBe(context.quorums.length === 2);
  }
});

test('a question is answered only by the same reply from two people', () => {
  const answered = replying.steps.filter(enters('answered'));
  expect(distinct(answered.map(({ context }) => context.decision.text))).toEqual(['no', 'yes']);
  for (const { context } of answered) {
    const lastTwo = decisionsOf(context).slice(-2);
    expect([peopleIn(lastTwo).length, distinct(lastTwo.map(({ text }) => text)).length]).toEqual([2, 1]);
  }
});

test('the requester, a stranger and the shared token are forbidden, and change nothing', () => {
  const theirs = voting.steps.filter(({ event }) => ['sam', 'eve'].includes(event.by) || event.via);
  const undecided = theirs.filter(({ from }) => from.snapshot.hasTag('undecided'));
  expect(distinct(undecided.flatMap(({ receipts }) => receipts))).toEqual(['forbidden']);
  expect(moves(theirs.filter(({ from, context }) => context !== from.context))).toEqual([]);
});

test('a lead may answer only after the escalation, which leaves the expiry alone', () => {
  const lees = voting.steps.filter(
    ({ from, event }) => event.by === 'lee' && from.snapshot.hasTag('undecided'),
  );
  const told = ({ from, receipts }) =>
    `${from.context.quorums[0].escalatedAt.length} ${receipts[0] === 'forbidden'}`;
  expect(distinct(lees.map(told))).toEqual(['0 true', '1 false']);

  const escalations = voting.steps.filter(({ event }) => event.type === 'escalate');
  expect(moves(escalations)).toEqual(['pending -escalate-> pending']);
  expect(escalations.flatMap(({ started }) => started)).toEqual([]);
  expect(
    distinct(voting.nodes.filter(({ timers }) => timers.includes('escalate')).map(({ state }) => state)),
  ).toEqual(['pending']);
});

test('one denial by an approver ends it', () => {
  const denials = voting.steps.filter((step) => step.event.type === 'deny' && isTaken(step));
  expect(moves(denials)).toEqual([
    'approved.notRun -deny-> denied',
    'pending -deny-> denied',
    'queued -deny-> denied',
  ]);
});

test('an approval that does not name an edited input is never counted', () => {
  const blind = voting.steps.filter(
    ({ from, event }) =>
      event.type === 'approve' &&
      !event.editedInputDigest &&
      (event.seen === 'older' || (!event.seen && from.context.edit)),
  );
  expect(blind.flatMap(({ receipts }) => receipts)).toContain('stale');
  expect(moves(blind.filter(isTaken))).toEqual([]);
});

test('the record is only ever added to, and terms are never dropped', () => {
  const termsOf = ({ quorums = [], requesters = [], editable }) => [
    quorums.map(({ wanted }) => wanted),
    requesters,
    editable === false ? [editable] : [],
  ];
  const listsOf = (context) => [decisionsOf(context), ...termsOf(context)];
  const keeps = ({ from, context }) =>
    listsOf(from.context).every((list, index) =>
      isDeepStrictEqual(listsOf(context)[index].slice(0, list.length), list),
    );
  expect(moves(voteSteps.filter((step) => !keeps(step)))).toEqual([]);
});

test('no call is claimed against terms that came after its approval', () => {
  const claims = settling.steps.filter((step) => step.event.type === 'claim' && isTaken(step));

  expect(distinct(claims.map(({ context }) => String(context.quorums?.[0].votes.length)))).toEqual([
    '2',
    'undefined',
  ]);
  expect(claims.filter(({ context }) => context.editable === false && context.edit)).toEqual([]);
});
