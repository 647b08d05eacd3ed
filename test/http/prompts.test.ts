import { describe, expect, test } from 'vitest';
import { eventWith, history } from '../support/runtime.js';
import { openApi, refusal, SECOND } from './support.js';

const CALL = { tool: 'refund', input: { order: 17 }, key: 'k', wait: '0s' };
const raised = (hr) => eventWith(hr, { event: 'raise' });

async function claimed(api) {
  const { id } = await api.agent('/sessions/s/guard', CALL);
  await api.human(`/prompts/${id}/approve`, {});
  const path = `/sessions/s/prompts/${id}`;
  return { ...(await api.agent(`${path}/wait`, {})), path };
}

describe('asking', () => {
  test("a long poll ends with the human's edit, and a remembered one answers the next request", async () => {
    const { hr, agent, human } = await openApi();
    const outcome = agent('/sessions/s/ask', { title: 'Refund?', tool: 'refund', input: 90 });
    const { id } = await raised(hr);
    expect(await human('/inbox')).toMatchObject([{ id, input: 90 }]);
    expect(await human(`/prompts/${id}/approve`, { input: 40, by: 'ann', remember: 'always' })).toEqual({
      status: 'recorded',
    });
    expect(await outcome).toEqual({
      id,
      status: 'approved',
      input: 40,
      edited: true,
      by: 'ann',
      replayed: false,
    });

    expect(await agent('/sessions/s/ask', { title: 'Again?', tool: 'refund', input: 40 })).toMatchObject({
      by: 'grant',
    });
    expect(await human(`/grants/${id}/revoke`, {})).toEqual({ status: 'recorded' });
    expect(await human('/grants')).toEqual([]);
  });

  test('a poll ends as pending, and the id finds the answer after a restart', async () => {
    const api = await openApi();
    const outcome = api.agent('/sessions/s/question', { title: 'Where?', choices: ['eu', 'us'] });
    const { id } = await raised(api.hr);
    await api.clock.advance(25 * SECOND);
    expect(await outcome).toMatchObject({ id, status: 'pending' });

    const { agent, human } = await api.restart();
    const again = agent(`/sessions/s/prompts/${id}/wait`, {});
    expect(await human(`/prompts/${id}/reply`, { text: 'moon' })).toMatchObject({ status: 'invalid' });
    await human(`/prompts/${id}/reply`, { text: 'eu' });
    expect(await again).toMatchObject({ status: 'answered', answer: 'eu' });
    expect(await human('/prompts?state=answered,denied&limit=5')).toMatchObject([{ id }]);
  });

  test('only its own session finds or withdraws a prompt', async () => {
    const { agent, human } = await openApi();
    const { id } = await agent('/sessions/s/ask', { title: 'Go?', wait: '0s' });
    expect(await agent(`/sessions/t/prompts/${id}/wait`, {})).toEqual(refusal('not_found'));
    expect(await agent(`/sessions/t/prompts/${id}/withdraw`, {})).toEqual({ status: 'notFound' });
    expect(await agent(`/sessions/s/prompts/${id}/withdraw`, {})).toEqual({
      status: 'recorded',
      state: 'cancelled',
    });
    expect(await human(`/prompts/${id}/deny`, {})).toEqual({ status: 'cancelled' });
  });
});

describe('a guarded call', () => {
  test('lapses when its request says', async () => {
    const api = await openApi();
    const { id } = await api.agent('/sessions/s/guard', { ...CALL, lapsesIn: '10m' });
    await api.hr.prompts.approve(id);
    await api.clock.advance('5m');
    expect(await api.hr.inbox()).toMatchObject([{ id, notRun: {} }]);
    await api.clock.advance('5m');
    expect(await api.agent('/sessions/s/guard', CALL)).toMatchObject({ id, status: 'expired' });
  });

  test('is claimed by one of many, and the others get its result', async () => {
    const api = await openApi();
    const { id } = await api.agent('/sessions/s/guard', CALL);
    await api.human(`/prompts/${id}/approve`, {});
    const outcomes = await Promise.all([1, 2, 3].map(() => api.agent('/sessions/s/guard', CALL)));
    expect(outcomes.map(({ status }) => String(status)).toSorted()).toEqual([
      'claimed',
      'pending',
      'pending',
    ]);

    const { token } = outcomes.find(({ status }) => status === 'claimed');
    const succeed = (body) => api.agent(`/sessions/s/prompts/${id}/succeed`, body);
    expect(await succeed({ token: 'another', value: 0 })).toEqual({ status: 'stale', state: 'running' });
    expect(await succeed({ token, value: 7 })).toEqual({ status: 'recorded', state: 'succeeded' });
    expect(await api.agent('/sessions/s/guard', CALL)).toMatchObject({
      status: 'succeeded',
      value: 7,
      replayed: true,
    });
    expect(JSON.stringify([await history(api.hr), await api.human('/prompts')])).not.toContain(token);
  });

  test('lasts while it is renewed, through a restart', async () => {
    const first = await openApi();
    const { path, token, leaseMs } = await claimed(first);
    const { agent, clock } = await first.restart();
    for (let round = 0; round < 3; round++) {
      await clock.advance(leaseMs - 1);
      expect(await agent(`${path}/wait`, { wait: '0s' })).toMatchObject({ status: 'pending' });
      expect(await agent(`${path}/heartbeat`, { token })).toEqual({ status: 'recorded', state: 'running' });
    }
    await agent(`${path}/fail`, { token, reason: 'No such order.' });
    expect(await agent(`${path}/wait`, {})).toMatchObject({
      status: 'failed',
      error: { message: 'No such order.' },
    });
  });

  test('is unknown once its agent has vanished, and runs again only if a human says so', async () => {
    const api = await openApi();
    const { id, token, leaseMs } = await claimed(api);
    expect(await api.human(`/prompts/${id}/settle`, { as: 'retry' })).toMatchObject({ status: 'running' });
    await api.clock.advance(leaseMs);
    expect(await api.agent('/sessions/s/guard', CALL)).toMatchObject({ status: 'unknown' });

    await api.human(`/prompts/${id}/settle`, { as: 'retry' });
    const second = await api.agent('/sessions/s/guard', CALL);
    expect(second).toMatchObject({ status: 'claimed', token: expect.not.stringContaining(token) });
  });

  test('is not settled by a human who saw only its earlier run', async () => {
    const api = await openApi();
    const { id, leaseMs } = await claimed(api);
    const settle = (as, run) => api.human(`/prompts/${id}/settle`, { as, run });
    await api.clock.advance(leaseMs);
    expect(await api.human('/inbox')).toMatchObject([{ state: 'unknown', run: 1 }]);
    expect(await settle('retry', 1)).toEqual({ status: 'recorded' });
    expect(await settle('retry', 1)).toEqual({ status: 'duplicate' });
    await api.agent('/sessions/s/guard', CALL);
    await api.clock.advance(leaseMs);

    expect(await settle('retry', 1)).toMatchObject({ status: 'stale' });
    expect(await api.human('/inbox')).toMatchObject([{ state: 'unknown', run: 2 }]);
    expect(await settle('done', 2)).toEqual({ status: 'recorded' });
  });

  test('is neither withdrawn nor claimed for an agent that has hung up', async () => {
    const { hr, agent } = await openApi();
    const hangUp = new AbortController();
    const outcome = agent('/sessions/s/guard', { ...CALL, wait: '1m' }, { signal: hangUp.signal });
    const { id } = await raised(hr);
    hangUp.abort();
    await outcome;
    await hr.prompts.approve(id);
    await agent('/sessions/s/guard', CALL, { signal: hangUp.signal });
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'approved' });
  });

  test('is not claimed with an edit that a rule denies', async () => {
    const config = { rules: [{ deny: 'shell', command: 'git push' }] };
    const { agent, human } = await openApi({ runtime: { config } });
    const { id } = await agent('/sessions/s/guard', { ...CALL, tool: 'shell', input: { command: 'ls' } });
    await human(`/prompts/${id}/approve`, { input: { command: 'git push' } });
    expect(await agent(`/sessions/s/prompts/${id}/wait`, {})).toMatchObject({ status: 'denied', by: 'rule' });
  });
});
