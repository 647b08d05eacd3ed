import { expect, test, vi } from 'vitest';
import { Asking } from '../../src/runtime/prompts/asking.js';
import { eventWith } from '../support/runtime.js';
import { openApi, refusal } from './support.js';

const ask = { title: 'Go?', wait: '0s' };

/** `emptyStore` gives the `store` of a new one. */
export function testAgentTokens(emptyStore) {
  async function withAgent(scope) {
    const api = await openApi({ runtime: { store: emptyStore() } });
    return { ...api, billing: api.withToken((await api.hr.people.addAgent('billing', scope)).token) };
  }

  test("an agent's own token asks in its sessions alone", async () => {
    const { hr, billing } = await withAgent({ sessions: 'billing/*' });
    const { id } = await hr.session('sales').raise({ title: 'Theirs' });
    const before = await hr.lastSeq();
    for (const path of [
      'sales/ask',
      'billing/ask',
      'sales%2Fbilling%2Fa/ask',
      `sales/prompts/${id}/withdraw`,
    ])
      expect(await billing(`/sessions/${path}`, ask)).toEqual(refusal('forbidden', 'only these: billing/*'));
    expect(await billing(`/sessions/billing%2Fa/prompts/${id}/withdraw`, {})).toEqual({ status: 'notFound' });
    expect(await billing('/boards/default/tasks')).toEqual(refusal('forbidden', 'none'));
    expect(await billing(`/prompts/${id}/approve`, {})).toEqual(refusal('forbidden'));
    expect(await hr.lastSeq()).toBe(before);
    expect(await billing('/sessions/billing%2Fa/ask', ask)).toMatchObject({ status: 'pending' });
  });

  test("it works on its boards alone, and asks in their tasks' sessions", async () => {
    const { hr, billing } = await withAgent({ boards: 'billing' });
    const other = await hr.board().add({ title: 'Theirs' });
    expect(await billing('/boards/default/claim', { worker: 'w' })).toEqual(refusal('forbidden'));
    expect(await billing(`/boards/billing/tasks/${other.id}`)).toEqual(refusal('not_found'));
    expect(await billing(`/sessions/${other.session}/ask`, ask)).toEqual(refusal('forbidden'));

    const own = await billing('/boards/billing/tasks', { title: 'Its own' });
    expect(await eventWith(hr, { id: own.id })).toMatchObject({ by: 'agent as billing' });
    expect(await billing('/boards/billing/claim', { worker: 'w' })).toMatchObject({ status: 'claimed' });
    expect(await billing(`/sessions/${own.session}/ask`, ask)).toMatchObject({ status: 'pending' });
  });

  test("it cannot end another session's turn, or take or return its ticket", async () => {
    const { agent, billing } = await withAgent({ sessions: 'billing' });
    const { turn } = await agent('/conches/c/acquire', { session: 'sales' });
    const { ticket } = await agent('/conches/c/enqueue', { session: 'support' });
    const tries = {
      'turn/release': { token: turn.token },
      leave: { ticket },
      acquire: { session: 'billing', ticket, wait: '0s' },
      enqueue: { session: 'sales' },
    };
    for (const [verb, body] of Object.entries(tries))
      expect(await billing(`/conches/c/${verb}`, body)).toEqual(refusal('forbidden'));

    const own = await billing('/conches/d/acquire', { session: 'billing' });
    expect(await billing('/conches/d/turn/release', { token: own.turn.token })).toEqual({
      status: 'recorded',
    });
  });

  test('a long poll that outlasts its token is not told the answer', async () => {
    const { hr, billing } = await withAgent({ sessions: 'billing' });
    const poll = billing('/sessions/billing/question', { title: 'Password?' });
    const { id } = await eventWith(hr, { event: 'raise' });
    await hr.people.remove('billing');
    await hr.prompts.reply(id, 'hunter2');
    expect(await poll).toEqual(refusal('unauthorized'));
  });

  test('a wait for the conch that outlasts its token leaves the floor free', async () => {
    const { hr, agent, billing } = await withAgent({ sessions: 'billing' });
    const { turn } = await agent('/conches/c/acquire', { session: 'sales' });
    const poll = billing('/conches/c/acquire', { session: 'billing' });
    await expect.poll(async () => (await hr.conch('c').status()).queue).toHaveLength(1);
    await hr.people.remove('billing');
    await agent('/conches/c/turn/release', { token: turn.token });
    expect(await poll).toEqual(refusal('unauthorized'));
    expect((await hr.conch('c').status()).holder).toBeNull();
  });

  test.for(['guard', 'wait'])('a %s that outlasts its token leaves the approval unspent', async (verb) => {
    const { hr, billing } = await withAgent({ sessions: 'billing' });
    const guard = (wait) =>
      billing('/sessions/billing/guard', { tool: 'refund', input: { order: 17 }, key: 'k', wait });
    const first = verb === 'wait' && (await guard('0s'));
    const waits = vi.spyOn(Asking.prototype, 'decided');
    const poll = first ? billing(`/sessions/billing/prompts/${first.id}/wait`, {}) : guard();
    await expect.poll(() => waits).toHaveBeenCalled();
    const { id } = await eventWith(hr, { event: 'raise' });
    await hr.people.remove('billing');
    await hr.prompts.approve(id);
    expect(await poll).toEqual(refusal('unauthorized'));
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'approved' });
  });
}
