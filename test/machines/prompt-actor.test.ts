import { describe, expect, test } from 'vitest';
import { promptMachine } from '../../src/machines/index.js';
import { plainActor } from '../support/plain-actor.js';
import { requests, runnerOf } from './prompt-examples.js';

const approve = { type: 'approve', by: 'ann' };
const claim = { type: 'claim', runner: runnerOf('first') };
const renew = { type: 'renew', token: 'first' };

function raised(request) {
  const prompt = plainActor(promptMachine, request);
  prompt.send({ type: 'raise', ruling: { effect: 'ask' }, interactive: true });
  return prompt;
}

describe('under plain createActor', () => {
  test('a guarded call is approved, claimed and finished', () => {
    const prompt = raised(requests.guard);
    prompt.clock.increment(1000);
    const receipts = [approve, claim, { type: 'succeed', token: 'first' }].flatMap((event) =>
      prompt.send(event),
    );
    expect(receipts).toEqual(['recorded', 'recorded', 'recorded']);
    expect(prompt.state()).toBe('succeeded');
    expect(prompt.context().decision).toEqual({ type: 'approve', by: 'ann', at: 1000 });
  });

  test('a prompt expires on its deadline, which an invalid answer does not move', () => {
    const prompt = raised(requests.choice);
    prompt.clock.increment(299_999);
    expect(prompt.send({ type: 'reply', by: 'ann', text: 'maybe' })).toEqual(['invalid']);
    prompt.clock.increment(1);
    expect(prompt.send({ type: 'reply', by: 'ann', text: 'yes' })).toEqual(['expired']);
  });

  test("a guarded call's approval lapses a day after it was given", () => {
    const prompt = raised(requests.guard);
    prompt.clock.increment(1000);
    prompt.send(approve);
    prompt.clock.increment(43_200_000);
    prompt.clock.increment(43_199_999);
    expect(prompt.state()).toEqual({ approved: 'notRun' });
    prompt.clock.increment(1);
    expect(prompt.state()).toBe('expired');
  });

  test("an ask's approval never lapses", () => {
    const prompt = raised(requests.ask);
    prompt.send(approve);
    prompt.clock.increment(86_400_000);
    expect(prompt.state()).toEqual({ approved: 'recorded' });
  });

  test('a renewal starts the lease over, and undoes being overdue', () => {
    const prompt = raised(requests.guard);
    prompt.send(approve);
    prompt.send(claim);
    prompt.clock.increment(60_000);
    prompt.send(renew);
    prompt.clock.increment(89_999);
    expect(prompt.state()).toEqual({ running: 'leased' });
    prompt.clock.increment(1);
    expect(prompt.state()).toEqual({ running: 'overdue' });
    prompt.send(renew);
    expect(prompt.state()).toEqual({ running: 'leased' });
  });
});
