import assert from 'node:assert/strict';
import type { Handraise } from 'handraise';
import { callNumber, type Round } from './rounds.js';

export const requestNumber = (n: number) => ({ title: 'Push?', key: n, ...callNumber(n) });
export const sessionFor = (hr: Handraise, n: number) => hr.session(`agent-${n % 100}`);

/** The asker is really waiting when the answer comes. Two synced commits. */
export const askRound =
  (hr: Handraise): Round =>
  async (n) => {
    const prompt = await sessionFor(hr, n).raise(requestNumber(n));
    const [outcome] = await Promise.all([prompt.decision(), hr.prompts.approve(prompt.id)]);
    assert.equal(outcome.status, 'approved');
  };

/** The same, and then the call is claimed, run and recorded. Four synced commits. */
export const guardRound =
  (hr: Handraise): Round =>
  async (n) => {
    const onOpen = ({ id }: { id: string }) => hr.prompts.approve(id);
    const outcome = await sessionFor(hr, n).guard({ onOpen, ...requestNumber(n) }, () => 'pushed');
    assert.equal(outcome.status, 'succeeded');
  };
