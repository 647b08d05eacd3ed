import { describe, expect, test } from 'vitest';
import { conchMachine } from '../../src/machines/index.js';
import { UNSEEN } from '../../src/machines/owner.js';
import { plainActor } from '../support/plain-actor.js';
import { ann, annAsks, bob } from './conch-examples.js';

const asAnn = (type) => ({ type, token: 1, speaker: 'ann' });
const mark = (expiresInMs) => ({ type: 'mark', token: 1, expiresInMs });

function takenByAnn() {
  const conch = plainActor(conchMachine);
  conch.send({ type: 'request', place: ann });
  return conch;
}

/** Who has the floor a millisecond before `ms` have passed, and who has it then. */
function handover(conch, ms) {
  return [ms - 1, 1].map((step) => {
    conch.clock.increment(step);
    return conch.context().turn?.holder.session;
  });
}

describe('under plain createActor', () => {
  test('a release passes the conch to the waiter, whose turn has the next token', () => {
    const conch = takenByAnn();
    const speaker = { token: 'bob', processes: [bob.process] };
    const receipts = [
      { type: 'request', place: bob },
      asAnn('release'),
      { type: 'claim', ticket: 'bob', session: 'Bob', speaker },
      asAnn('hold'),
    ].flatMap((event) => conch.send(event));
    expect(receipts).toEqual(['queued', 'recorded', 'acquired', 'stale']);
    expect(conch.context().turn).toMatchObject({ token: 2, holder: { session: 'Bob' } });
  });

  test('a lease runs from its last renewal', () => {
    const conch = takenByAnn();
    conch.clock.increment(60_000);
    conch.send(asAnn('renew'));
    conch.clock.increment(89_999);
    expect(conch.state()).toEqual({ active: 'leased' });
    conch.clock.increment(1);
    expect(handover(conch, 210_000)).toEqual(['Ann', undefined]);
  });

  test('a hold lapses, and then so does an unclaimed grant', () => {
    const conch = takenByAnn();
    conch.send({ type: 'request', place: bob });
    conch.send(asAnn('hold'));
    expect(handover(conch, 10_000)).toEqual(['Ann', 'Bob']);
    expect(handover(conch, 30_000)).toEqual(['Bob', undefined]);
  });

  test('the longest turn counts from when someone began to wait', () => {
    const conch = takenByAnn();
    conch.clock.increment(50_000);
    conch.send({ type: 'request', place: bob });
    expect(handover(conch, 200_000)).toEqual(['Ann', 'Bob']);
  });

  test('a wait for a human outlasts a release and every other limit, until the deadline of its last marking', () => {
    const conch = takenByAnn();
    conch.send(mark(3_600_000));
    conch.send(asAnn('release'));
    expect(conch.send({ type: 'request', place: bob, skip: true })).toEqual(['queued']);
    conch.clock.increment(1_000_000);
    conch.send(mark(600_000));
    expect(handover(conch, 600_000)).toEqual(['Ann', 'Bob']);
  });

  test('when a prompt ends, the wait goes back to the deadline of what is still awaited', () => {
    const conch = takenByAnn();
    conch.send(mark(100_000));
    conch.send(asAnn('release'));
    conch.send({ type: 'promptQueued', place: annAsks });
    conch.send({ type: 'promptOpened', prompt: 'annAsks', token: 1, expiresInMs: 500_000 });
    conch.clock.increment(40_000);
    conch.send({ type: 'promptEnded', prompt: 'annAsks', token: 1 });
    expect(handover(conch, 60_000)).toEqual(['Ann', undefined]);
  });

  test('a holder whose identity cannot be confirmed is a stranger to its own wait', () => {
    const unseen = { ...ann, process: { ...ann.process, startTime: UNSEEN } };
    const conch = plainActor(conchMachine);
    conch.send({ type: 'request', place: unseen });
    conch.send(mark(60_000));
    expect(conch.send({ type: 'request', place: { ...unseen, ticket: 'again' } })).toEqual(['queued']);
  });

  test('the conch is full at a thousand parties', () => {
    const conch = takenByAnn();
    const receipts = Array.from({ length: 1000 }, (_, i) =>
      conch.send({ type: 'request', place: { ...bob, ticket: `bob${i}` } }),
    );
    expect(receipts.slice(-2)).toEqual([['queued'], ['full']]);
  });
});
