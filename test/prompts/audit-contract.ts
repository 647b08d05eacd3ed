import { describe, expect, test } from 'vitest';
import { assign, setup, waitFor } from 'xstate';
import { doctor, fromPrompt } from '../../src/index.js';
import { DAY, exportOf, importText } from '../data/support.js';
import { auditOf } from '../support/runtime.js';
import { escalating, eve, fay, gus, HOUR, lee, refund, sam, teamsOn, twoFromFinance } from './team.js';

const linesOf = async (hr, filter) =>
  (await auditOf(hr, filter)).map(({ by, type }) => (by ? `${by} ${type}` : type));

export function testAudit(newStore) {
  const openTeam = teamsOn(newStore);

  describe('the audit', () => {
    test('tells the whole story of a prompt', async () => {
      const { hr, clock, ask, approve, guard } = await openTeam();
      const id = await ask({ approvers: escalating, requester: 'sam', title: 'Refund order 17' });
      await approve(id, sam, { ...fay, via: 'slack', reason: 'Checked.' });
      await ask({ key: 'another' });
      await clock.advance(HOUR);
      const input = { amount: 90 };
      await approve(id, { ...lee, input }, { ...gus, input, via: 'http' });
      await guard();

      const story = await auditOf(hr, { id });
      expect(story).toMatchObject([
        { type: 'ask', by: 'sam', approvers: '2 from finance', input: { amount: 900 } },
        { type: 'refuse', by: 'sam', tried: 'approve', receipt: 'forbidden' },
        { type: 'approve', ...fay, via: 'slack', reason: 'Checked.', counted: true },
        { type: 'escalate', by: 'clock', approvers: '2 from finance or leads' },
        { type: 'approve', ...lee, edited: true, input, counted: true },
        { type: 'approve', ...gus, via: 'http', edited: undefined, counted: undefined },
        { type: 'claim' },
        { type: 'succeed', result: { value: 'Paid 90.' } },
      ]);
      for (const entry of story)
        expect(entry).toMatchObject({ id, tool: 'refund', title: 'Refund order 17', state: 'succeeded' });
      expect(story[6].inputDigest).toBe(story[4].inputDigest);
      expect(Date.parse(story[3].at) - Date.parse(story[0].at)).toBe(HOUR);
    });

    test('has each decision of each prompt once, however it ended', async () => {
      const rules = [{ allow: 'read' }, { deny: 'refund', input: { amount: 0 } }];
      const team = await openTeam({ config: { rules } });
      const { hr, session, clock, ask, approve, guard, cutShort } = team;
      const stories = [];
      const expectOf = (id, lines) => stories.push([id, lines]);

      const failed = await session.guard({ tool: 'read', key: 1 }, () => JSON.parse('{'));
      expectOf(failed.id, 'ask, rule approve, claim, fail');
      const zero = await ask({ key: 'zero' });
      await approve(zero, { ...fay, input: { amount: 0 } }, gus);
      expectOf(zero, 'ask, fay approve, rule deny, gus refuse');
      const retried = await ask();
      await approve(retried, fay);
      await cutShort();
      await ask({ approvers: { group: 'finance' } });
      await hr.prompts.settle(retried, { ...gus, as: 'retry' });
      await guard();
      expectOf(retried, 'ask, fay approve, claim, unknown, join, gus settle, claim, succeed');
      const overruled = await ask({ key: 'overruled' });
      await approve(overruled, fay);
      await (await team.another({ policy: () => 'deny' })).guard({ key: 'overruled' });
      expectOf(overruled, 'ask, fay approve, rule deny');
      const lapsed = await ask({ key: 'lapsed' });
      await approve(lapsed, fay);
      expectOf(lapsed, 'ask, fay approve, clock expire');
      expectOf((await hr.session('leaver').raise({ title: 'Go?' })).id, 'ask, cancel');
      await hr.session('leaver').cancel();
      expectOf(
        (await hr.session('night', { interactive: false }).ask({ title: 'Go?' })).id,
        'ask, session deny',
      );
      await clock.advance(2 * DAY);

      const all = await auditOf(hr);
      for (const [id, lines] of stories) {
        expect((await linesOf(hr, { id })).join(', ')).toBe(lines);
        expect(all.filter((entry) => entry.id === id)).toEqual(await auditOf(hr, { id }));
      }
    });

    test('is narrowed by time, person, tool, session and type', async () => {
      const { hr, clock, ask, approve } = await openTeam({ config: { rules: [{ allow: 'read_*' }] } });
      const [firstDay, start] = [new Date(clock.now()).toISOString().slice(0, 10), new Date(clock.now())];
      const id = await ask({ approvers: twoFromFinance, expiresIn: '3d' });
      await approve(id, fay);
      await clock.advance(DAY);
      await approve(id, gus);
      await hr.session('acme/reader').ask({ title: 'Read?', tool: 'read_file' });
      await approve((await hr.session('acme/asker').raise({ title: 'Go?' })).id, { by: 'Rule' });

      const type = 'approve';
      expect(await linesOf(hr, { until: firstDay })).toEqual(['ask', 'fay approve']);
      expect(await linesOf(hr, { until: start })).toEqual([]);
      expect(await linesOf(hr, { since: '1h', tool: 'refund' })).toEqual(['gus approve']);
      expect(await linesOf(hr, { since: start.toISOString(), by: 'FAY' })).toEqual(['fay approve']);
      expect(await linesOf(hr, { by: 'rule' })).toEqual(['rule approve']);
      expect(await linesOf(hr, { tool: 'read_*', type })).toEqual(['rule approve']);
      expect(await linesOf(hr, { session: 'acme/*', type })).toEqual(['rule approve', 'Rule approve']);
    });

    test.for([
      [{ since: '03/04/2027' }, /Give a day such as/],
      [{ since: '2027-02-30' }, /Give a day such as/],
      [{ until: '2027-03-04 10:00' }, /with its zone/],
      [{ since: '1h', until: '2h' }, /later than/],
      [{ person: 'fay' }, /person/],
    ])('refuses %j', async ([filter, message]) => {
      await expect(auditOf((await openTeam()).hr, filter)).rejects.toThrow(message);
    });
  });

  describe('a prune that keeps decisions', () => {
    const keeping = { olderThan: '30d', keepDecisions: true };
    const input = { amount: 900, card: 'SECRET-asked' };
    const edit = { amount: 90, card: 'SECRET-edited' };

    test('drops every payload, and a pruned call never runs again', async () => {
      const team = await openTeam({ config: { rules: [{ allow: 'refund', input: { amount: 1 } }] } });
      const { hr, session, clock, ask, approve, guard, pay, warnings } = team;
      pay.mockReturnValue('SECRET-result');
      const voted = { input, approvers: twoFromFinance, meta: 'SECRET-meta' };
      const id = await ask(voted);
      await approve(id, { ...fay, input: edit }, { ...gus, input: edit });
      await guard(voted);
      const allowed = { input: { amount: 1 } };
      await guard(allowed);
      await session.guard(refund({ ...allowed, key: 'fails' }), () => Promise.reject(new Error('No funds.')));
      await hr.prompts.deny(await ask({ key: 'denied' }), eve);
      const before = await linesOf(hr);
      await clock.advance(31 * DAY);
      pay.mockReturnValue('Recent.');
      const recent = await guard({ ...allowed, key: 'recent' });

      expect(await hr.prune({ ...keeping, dryRun: true })).toMatchObject({ emptied: 4, actors: {} });
      expect(await hr.prompts.get(id)).toMatchObject({ input: edit });
      const pruner = await team.another();
      expect(await pruner.hr.prune(keeping)).toEqual({ dryRun: false, emptied: 4, actors: {}, events: 0 });
      expect(await hr.prune(keeping)).toMatchObject({ emptied: 0 });

      pay.mockClear();
      const replay = { status: 'succeeded', replayed: true, valueKept: false };
      expect(await guard(voted)).toMatchObject({ ...replay, id, by: 'gus' });
      expect(await guard(allowed)).toMatchObject(replay);
      expect(await guard({ ...allowed, key: 'fails' })).toMatchObject({ error: { message: 'No funds.' } });
      expect(await guard({ key: 'denied' })).toMatchObject({ status: 'denied', by: 'eve' });
      expect(await hr.prompts.get(recent.id)).toMatchObject({ ...allowed, pruned: undefined });
      expect(pay).not.toHaveBeenCalled();

      expect(await hr.prompts.get(id)).toMatchObject({
        pruned: true,
        input: undefined,
        decisions: [{ by: 'fay', edited: true, input: undefined }, { by: 'gus' }],
      });
      expect((await linesOf(hr)).slice(0, before.length)).toEqual(before);
      const exported = await exportOf(hr);
      expect(exported).not.toContain('SECRET');
      expect(warnings).toEqual([]);

      const store = newStore();
      const moved = await openTeam({ store });
      await importText(moved.hr, exported);
      expect(await moved.guard(voted)).toMatchObject(replay);
      expect((await doctor({ home: moved.home, store })).passed).toContain('actors');
    });

    test('still gives an approved ask the input to act on, in a machine too', async () => {
      const { hr, session, clock, approve } = await openTeam();
      const request = (key) => ({ title: 'Pay?', key, input, session: 'agent' });
      const ask = (key) => session.ask({ title: 'Pay?', key, input, wait: 0 });
      await approve((await ask('plain')).id, fay);
      await approve((await ask('edited')).id, { ...fay, input: edit });
      await clock.advance(31 * DAY);
      expect(await hr.prune(keeping)).toMatchObject({ emptied: 2 });
      expect(await exportOf(hr)).not.toContain(input.card);

      const asker = hr.actors(
        setup({ actors: { ask: fromPrompt() } }).createMachine({
          id: 'asker',
          context: ({ input: key }) => ({ key }),
          invoke: {
            src: 'ask',
            input: ({ context }) => request(context.key),
            onDone: { actions: assign(({ event }) => event.output) },
          },
        }),
      );
      for (const [key, approved] of Object.entries({ plain: input, edited: edit })) {
        const outcome = { status: 'approved', replayed: true, input: approved };
        expect(await ask(key)).toMatchObject(outcome);
        const { context } = await waitFor(await asker.get(key, { input: key }), (one) => one.context.status);
        expect(context).toMatchObject(outcome);
      }
    });

    test('keeps who was in which group, and does not put off a later prune', async () => {
      const { hr, clock, ask, approve, guard } = await openTeam();
      await hr.people.add('fay', { groups: 'finance' });
      await hr.people.remove('fay');
      const id = await ask();
      await hr.notify({ handler() {} }).stop();
      await approve(id, fay);
      await guard();
      await clock.advance(31 * DAY);
      for (const dryRun of [true, false])
        expect((await hr.prune({ ...keeping, dryRun })).actors).toEqual({ notification: 1 });
      expect((await hr.prune({ olderThan: '32d' })).actors).toEqual({});
      expect((await hr.prune({ olderThan: '30d' })).actors).toEqual({ prompt: 1, 'handraise-person': 1 });
    });
  });
}
