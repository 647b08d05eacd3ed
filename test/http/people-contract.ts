import { expect, onTestFinished, test, vi } from 'vitest';
import { history } from '../support/runtime.js';
import { openApi, refusal } from './support.js';

const HOUR = 3_600_000;
const TEAM = { fay: 'finance', eve: 'finance', sam: 'finance', lee: 'leads' };

const refund = {
  tool: 'refund',
  input: { sum: 900 },
  key: 'order-17',
  requester: 'sam',
  approvers: { group: 'finance', count: 2, escalate: [{ after: '1h', group: 'leads' }] },
  wait: '0s',
};

const titlesOf = (items) => items.map(({ title }) => title);

async function inReview(hr, title) {
  const { id } = await hr.board().add({ title });
  await (await hr.board().claim({ worker: 'w' })).attempt.requestReview();
  return id;
}

/** `emptyStore` gives the `store` of a new one. */
export function testPersonalTokens(emptyStore) {
  async function openTeam(team = TEAM, options = {}) {
    const api = await openApi({ runtime: { store: emptyStore(), ...options } });
    for (const [name, groups] of Object.entries(team))
      api[name] = api.withToken((await api.hr.people.add(name, { groups })).token);
    return api;
  }

  test('two people approve a call by their tokens, and nobody else moves it', async () => {
    const { hr, agent, human, fay, eve, sam, lee } = await openTeam();
    const { id } = await agent('/sessions/billing/guard', refund);
    const approve = `/prompts/${id}/approve`;
    const asEve = { by: 'eve', groups: ['finance'], via: 'cli' };

    expect(await fay(approve, { reason: 'Checked.' })).toMatchObject({ status: 'counted' });
    expect(await fay(approve, asEve)).toMatchObject({ status: 'duplicate' });
    expect(await sam(approve, asEve)).toEqual({
      status: 'forbidden',
      reason: expect.stringContaining('asked for this'),
    });
    expect(await lee(approve, asEve)).toEqual({
      status: 'forbidden',
      reason: expect.not.stringContaining('finance'),
    });
    for (const verb of ['approve', 'deny'])
      expect(await human(`/prompts/${id}/${verb}`, asEve)).toEqual({
        status: 'forbidden',
        reason: expect.stringContaining('shared token'),
      });
    expect(await agent('/sessions/billing/guard', refund)).toMatchObject({ status: 'pending' });

    expect(await eve(approve, {})).toEqual({ status: 'recorded' });
    expect(await agent('/sessions/billing/guard', refund)).toMatchObject({ status: 'claimed' });
    expect((await hr.prompts.get(id)).decisions).toMatchObject([
      { by: 'fay', groups: ['finance'], via: 'http', reason: 'Checked.' },
      { by: 'eve', groups: ['finance'], via: 'http' },
    ]);
  });

  test('a person reads what they may answer or asked for, and the rest is as if it were not there', async () => {
    const { session, agent, clock, fay, sam, lee } = await openTeam(TEAM, {
      config: { rules: [{ allow: 'read' }] },
    });
    const { id } = await agent('/sessions/billing/guard', refund);
    await session.raise({ title: 'For anyone' });
    await session.raise({ title: 'Put to nobody', tool: 'read' });

    expect(titlesOf(await fay('/inbox'))).toEqual(['refund', 'For anyone']);
    expect(titlesOf(await sam('/inbox'))).toEqual(['For anyone']);
    expect(titlesOf(await sam('/prompts'))).toEqual(['refund', 'For anyone']);
    expect(titlesOf(await sam(`/prompts?after=${id}`))).toEqual(['For anyone']);
    expect(await sam(`/view/item?id=${id}`)).toEqual({ item: expect.objectContaining({ id }) });
    for (const list of ['/inbox', '/prompts', '/prompts?limit=1'])
      expect(titlesOf(await lee(list))).toEqual(['For anyone']);
    expect(await lee(`/prompts?idPrefix=${id}`)).toEqual([]);
    for (const path of [`/prompts/${id}`, `/view/item?id=${id}`])
      expect(await lee(path)).toEqual(refusal('not_found'));

    await clock.advance(HOUR);
    expect(await lee(`/prompts/${id}`)).toMatchObject({ input: refund.input });
  });

  test.for(['/events?after=0', '/inbox/live', '/view/overview'])(
    '%s tells a person nothing of what is hidden',
    async (path) => {
      const { hr, session, agent, fay, eve, lee } = await openTeam();
      const before = await agent('/sessions/billing/guard', refund);
      vi.useFakeTimers({ toFake: ['setInterval'] });
      onTestFinished(() => vi.useRealTimers());
      const [hers, his] = [await fay.follow(path), await lee.follow(path)];
      const after = await agent('/sessions/billing/guard', { ...refund, key: 'order-18' });
      await hers.until(after.id);
      await eve(`/prompts/${after.id}/deny`, { reason: 'Secret.' });
      const task = await hr.board().add({ title: 'Secret.' });
      await hr.conch('secret').enqueue('secret');
      const last = await session.raise({ title: 'For anyone' });

      expect(await hers.until(last.id)).toContain(before.id);
      const heard = await his.until(last.id);
      for (const hidden of [before.id, after.id, task.id, 'ecret', 'billing', 'finance'])
        expect(heard).not.toContain(hidden);
      // Nor that anything happened.
      expect(heard).not.toMatch(/keep-alive|{"items":\[\],"gone":\[\]/);
    },
  );

  test('a token stops working at once, in every server and on an open stream', async () => {
    const { hr, another, withToken } = await openTeam({});
    const replica = (await another()).hr;
    const first = withToken((await replica.people.add('fay', { groups: 'finance' })).token);
    const stream = await first.follow('/events');
    await stream.until('id:');

    const second = withToken((await replica.people.replaceToken('fay')).token);
    const { id } = await hr.session('s').raise({ title: 'Go?' });
    expect(await stream.rest()).not.toContain(id);
    expect(await first('/inbox')).toEqual(refusal('unauthorized', 'revoked'));
    expect(await second('/inbox')).toHaveLength(1);

    await replica.people.remove('fay');
    expect(await second(`/prompts/${id}/approve`, {})).toEqual(refusal('unauthorized'));
    await replica.people.add('fay');
    expect(await second('/inbox')).toEqual(refusal('unauthorized'));
  });

  test('whoever leaves a group loses its prompts, on an open stream too', async () => {
    const { hr, agent, fay } = await openTeam();
    const stream = await fay.follow('/view/overview');
    await stream.until('isSnapshot');
    await hr.people.update('fay', { groups: 'sales' });
    const { id } = await agent('/sessions/billing/guard', refund);
    expect(await stream.rest()).not.toContain(id);
    expect(await fay(`/prompts/${id}/approve`, {})).toMatchObject({ status: 'forbidden' });
  });

  test('a person answers a task in the inbox under their own name, and reaches no other', async () => {
    const { hr, fay } = await openTeam();
    const id = await inReview(hr, 'Review me');
    const other = await hr.board().add({ title: 'Ready' });
    expect(await fay(`/boards/default/tasks/${other.id}/comment`, { text: 'Hi' })).toEqual({
      status: 'notFound',
    });
    expect(await fay(`/view/item?id=${other.id}`)).toEqual(refusal('not_found'));
    expect(await fay(`/boards/default/tasks/${id}/accept`, { by: 'eve' })).toMatchObject({
      status: 'recorded',
    });
    expect((await history(hr, { id })).at(-1)).toMatchObject({ event: 'accept', by: 'fay' });
  });

  test('a person lists and revokes the grants that they gave', async () => {
    const { session, human, fay, lee } = await openTeam();
    const { id } = await session.raise({ title: 'Read?', tool: 'read' });
    await fay(`/prompts/${id}/approve`, { remember: 'always' });
    expect(await lee('/grants')).toEqual([]);
    expect(await lee(`/grants/${id}/revoke`, {})).toEqual({ status: 'notFound' });
    for (const client of [fay, human]) expect(await client('/grants')).toMatchObject([{ id, by: 'fay' }]);
    expect(await fay(`/grants/${id}/revoke`, {})).toEqual({ status: 'recorded' });
  });

  test("one tenant's people neither see nor answer another's prompts, or the host's", async () => {
    const config = { prompts: { tenantSeparator: '/' } };
    const { hr, ada, gus } = await openTeam({ ada: 'acme', gus: 'globex' }, { config });
    const send = (session) => hr.session(session).raise({ title: 'Send?', tool: 'send' });
    const [acmes, hosts, task] = [
      await send('acme/coder'),
      await send('upkeep'),
      await inReview(hr, 'Review'),
    ];

    for (const list of ['/inbox', '/prompts']) expect(await gus(list)).toEqual([]);
    for (const { id } of [acmes, hosts])
      expect(await gus(`/prompts/${id}/approve`, {})).toMatchObject({ status: 'forbidden' });
    expect(await gus(`/boards/default/tasks/${task}/accept`, {})).toEqual({ status: 'notFound' });
    expect(await gus(`/view/item?id=${task}`)).toEqual(refusal('not_found'));
    expect(await hr.inbox()).toHaveLength(3);

    expect(await ada(`/prompts/${acmes.id}/approve`, { remember: 'always' })).toEqual({ status: 'recorded' });
    expect(await hr.prompts.get((await send('acme/tester')).id)).toMatchObject({ by: 'grant' });
    const globexes = await send('globex/coder');
    expect(await gus('/inbox')).toMatchObject([{ id: globexes.id }]);
    const heard = await (await gus.follow('/events?after=0')).until(globexes.id);
    for (const hidden of ['acme', hosts.id, task]) expect(heard).not.toContain(hidden);
  });
}
