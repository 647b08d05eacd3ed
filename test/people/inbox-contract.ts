import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exportOf, importText } from '../data/support.js';
import { openRuntime } from '../support/runtime.js';

const HOUR = 3_600_000;

const fay = { by: 'fay', groups: ['finance'] };
const eve = { by: 'eve', groups: ['finance'] };
const lee = { by: 'lee', groups: ['leads'] };

const titlesFor = async (hr, person, limit) =>
  (await hr.inbox({ for: person, limit })).map(({ title }) => title);

/** `emptyStore` gives the `store` of a new one. */
export function testPersonalInbox(emptyStore) {
  const openStore = (options) => openRuntime({ store: emptyStore(), ...options });

  test("a person's inbox has what names them or a group of theirs, and what names nobody", async () => {
    const { hr, session } = await openStore();
    await session.raise({ title: 'finance', approvers: { group: 'finance' } });
    await session.raise({ title: 'anyone' });
    await session.raise({ title: 'both', approvers: { group: 'finance', people: ['Fay', 'lee'] } });
    await session.raise({ title: 'her own', approvers: { group: 'finance' }, requester: 'FAY' });
    await session.raise({ title: 'a group named fay', approvers: { group: 'fay' } });
    await hr.board().add({ title: 'review' });
    await (await hr.board().claim({ worker: 'w' })).attempt.requestReview();

    expect(await titlesFor(hr, fay)).toEqual(['finance', 'anyone', 'both', 'review']);
    expect(await titlesFor(hr, eve)).toEqual(['finance', 'anyone', 'both', 'her own', 'review']);
    expect(await titlesFor(hr, { by: 'LEE' })).toEqual(['anyone', 'both', 'review']);
    expect(await titlesFor(hr, fay, 2)).toEqual(['finance', 'anyone', 'review']);
    await expect(hr.inbox({ for: { groups: ['finance'] } })).rejects.toThrow('for.by');
  });

  test('a prompt leaves it with a vote, comes back with an edit, and arrives with an escalation', async () => {
    const { hr, session, clock } = await openStore();
    const approvers = { group: 'finance', count: 2, escalate: [{ after: '1h', group: 'leads' }] };
    const { id } = await session.raise({ title: 'Refund', tool: 'refund', input: { sum: 900 }, approvers });
    const waitsOn = async () => {
      const inboxes = await Promise.all([fay, eve, lee].map((person) => hr.inbox({ for: person })));
      return ['fay', 'eve', 'lee'].filter((_, index) => inboxes[index].length > 0);
    };
    await hr.prompts.approve(id, fay);
    expect(await waitsOn()).toEqual(['eve']);
    await hr.prompts.approve(id, { ...eve, input: { sum: 90 } });
    expect(await waitsOn()).toEqual(['fay']);
    await clock.advance(HOUR);
    expect(await waitsOn()).toEqual(['fay', 'lee']);
    await hr.prompts.deny(id, { ...lee, digest: (await hr.prompts.get(id)).digest });
    expect(await waitsOn()).toEqual([]);
  });

  test("a prompt that gains approvers leaves the others' inboxes", async () => {
    const { hr, session } = await openStore();
    await session.raise({ title: 'Refund', key: 1 });
    await session.raise({ title: 'Refund', key: 1, approvers: { group: 'finance' } });
    expect([await titlesFor(hr, fay), await titlesFor(hr, lee)]).toEqual([['Refund'], []]);
  });

  test('it is whole and in order over many pages, whatever they voted on before', async () => {
    const { hr, session } = await openStore();
    const sorts = [undefined, { group: 'finance', count: 2 }, { people: 'fay' }, { group: 'leads' }];
    const picks = fc.sample(fc.nat(3), { seed: 18, numRuns: 700 });
    const raised = await Promise.all(
      picks.map((pick, n) => session.raise({ title: `${n}`, approvers: sorts[pick] })),
    );
    const hasVoted = (n) => picks[n] === 1 && n % 2 === 0;
    await Promise.all(raised.filter((_, n) => hasVoted(n)).map(({ id }) => hr.prompts.approve(id, fay)));

    const all = (await hr.inbox()).map(({ title }) => title);
    const hers = all.filter((n) => picks[n] !== 3 && !hasVoted(n));
    expect(hers.length).toBeGreaterThan(400);
    for (const limit of [undefined, 0, 1, 200, 333])
      expect(await titlesFor(hr, fay, limit)).toEqual(hers.slice(0, limit));
  });

  test("where tenants share a store, a person has their tenant's prompts and no stranger's", async () => {
    const { hr } = await openStore({ config: { prompts: { tenantSeparator: '/' } } });
    await hr.session('acme/coder').raise({ title: 'acme' });
    await hr.session('globex/coder').raise({ title: 'globex' });
    await hr.session('globex/coder').raise({ title: 'support', approvers: { group: 'support' } });
    await hr.session('upkeep').raise({ title: "the host's" });
    await hr.board().add({ title: "the host's review" });
    await (await hr.board().claim({ worker: 'w' })).attempt.requestReview();

    expect(await titlesFor(hr, { by: 'ada', groups: ['acme'] })).toEqual(['acme']);
    expect(await titlesFor(hr, { by: 'gus', groups: ['globex', 'support'] })).toEqual(['globex', 'support']);
    expect(await titlesFor(hr, { by: 'acme' })).toEqual([]);
    expect(await hr.inbox()).toHaveLength(5);
  });

  test('an import keeps every inbox', async () => {
    const [from, to] = [await openStore(), await openStore()];
    await from.session.raise({ title: 'anyone' });
    await from.session.raise({ title: 'finance', approvers: { group: 'finance' } });
    const call = { tool: 'refund', key: 1, approvers: { people: 'lee' }, wait: 0 };
    await from.hr.prompts.approve((await from.session.guard(call, () => {})).id, lee);

    await importText(to.hr, await exportOf(from.hr));
    expect(await titlesFor(to.hr, fay)).toEqual(['anyone', 'finance']);
    expect(await to.hr.inbox({ for: lee })).toMatchObject([{ title: 'anyone' }, { state: 'unknown' }]);
  });
}
