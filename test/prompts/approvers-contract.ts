import { describe, expect, test, vi } from 'vitest';
import { assign, setup, waitFor } from 'xstate';
import { fromGuard } from '../../src/index.js';
import { eventWith } from '../support/runtime.js';
import { escalating, eve, fay, gus, HOUR, lee, liv, refund, sam, teamsOn, twoFromFinance } from './team.js';

const approvers = twoFromFinance;
const invalid = (message) => ({ code: 'invalid_argument', message: expect.stringMatching(message) });

export function testApprovers(newStore) {
  const openTeam = teamsOn(newStore);

  describe('approvers', () => {
    test('a call runs once, after two of them, and nobody else can move it', async () => {
      const { hr, ask, approve, guard, pay } = await openTeam();
      const terms = { approvers, requester: 'Sam' };
      const id = await ask(terms);
      const strangers = [sam, eve, {}, { by: 'fay' }, { ...fay, via: 'sharedToken' }];
      expect(await approve(id, ...strangers)).toEqual(strangers.map(() => 'forbidden'));
      expect(await hr.prompts.deny(id, eve)).toEqual({
        status: 'forbidden',
        reason: 'eve is not one of its approvers. It takes an answer from finance.',
      });
      expect(await hr.prompts.approve(id, fay)).toEqual({
        status: 'counted',
        reason: 'It still needs 1 more from finance.',
      });
      expect(await guard(terms)).toMatchObject({ status: 'pending' });

      expect(await approve(id, gus)).toEqual(['recorded']);
      expect(await guard(terms)).toMatchObject({ value: 'Paid 900.', by: 'gus', replayed: false });
      expect(await guard(terms)).toMatchObject({ value: 'Paid 900.', replayed: true });
      expect(pay).toHaveBeenCalledOnce();
    });

    test('a person counts once, under any spelling and from any process', async () => {
      const team = await openTeam();
      const id = await team.ask({ approvers });
      const others = await Promise.all([team.another(), team.another(), team.another()]);
      const votes = ['Fay', ' fay ', 'ｆａｙ'].map((by, index) => others[index].approve(id, { ...fay, by }));
      const statuses = (await Promise.all(votes)).flat();
      expect(statuses.filter((status) => status !== 'duplicate')).toEqual(['counted']);
      expect(await team.hr.prompts.get(id)).toMatchObject({
        state: 'pending',
        decisions: [{ counted: true }],
      });
    });

    test('one denial ends it, even from somebody who has voted for it', async () => {
      const { hr, ask, approve, guard } = await openTeam();
      const id = await ask({ approvers });
      await approve(id, fay);
      await hr.prompts.deny(id, { ...fay, reason: 'Wrong order.' });
      expect(await approve(id, gus)).toEqual(['conflict']);
      expect(await guard({ approvers })).toMatchObject({
        status: 'denied',
        by: 'fay',
        reason: 'Wrong order.',
      });
    });

    test('no allow rule or grant answers for them, and a deny rule does', async () => {
      const rules = [
        { allow: 'refund', input: { amount: 1 } },
        { deny: 'refund', input: { amount: 2 } },
      ];
      const { hr, ask, approve, guard } = await openTeam({ config: { rules } });
      await approve(await ask({ key: 'plain' }), { remember: 'always', anyInput: true });
      const id = await ask({ approvers });
      expect(await approve(id, { ...fay, remember: 'session' })).toEqual(['invalid']);
      expect(await hr.prompts.get(id)).toMatchObject({ state: 'pending', decisions: [] });
      expect(await guard({ approvers, input: { amount: 1 } })).toMatchObject({ status: 'pending' });
      expect(await guard({ approvers, input: { amount: 2 } })).toMatchObject({
        status: 'denied',
        by: 'rule',
      });
    });

    test('a question takes the same reply from each', async () => {
      const { hr, session } = await openTeam();
      const ask = () =>
        session.question({ title: 'Where?', key: 1, choices: ['eu', 'us'], approvers, wait: 0 });
      const { id } = await ask();
      expect(await hr.prompts.reply(id, 'eu', fay)).toMatchObject({ status: 'counted' });
      expect(await hr.prompts.reply(id, 'us', gus)).toMatchObject({ status: 'counted' });
      expect(await hr.prompts.reply(id, 'us', fay)).toEqual({ status: 'recorded' });
      expect(await ask()).toMatchObject({ answer: 'us' });
    });

    test('only one of them settles an unknown call, which replaces nobody on the record', async () => {
      const { hr, ask, approve, cutShort } = await openTeam();
      const terms = { approvers, requester: 'sam' };
      const id = await ask(terms);
      await approve(id, { ...fay, via: 'slack', reason: 'Checked.' }, gus);
      await cutShort(terms);
      for (const stranger of [sam, eve])
        expect(await hr.prompts.settle(id, { ...stranger, as: 'retry' })).toMatchObject({
          status: 'forbidden',
        });
      expect(await hr.prompts.settle(id, { ...fay, as: 'done' })).toEqual({ status: 'recorded' });
      expect(await hr.prompts.get(id)).toMatchObject({
        by: 'gus',
        result: { status: 'succeeded', valueKept: false },
        decisions: [
          { type: 'approve', ...fay, via: 'slack', reason: 'Checked.', counted: true },
          { type: 'approve', ...gus, via: 'library', counted: undefined },
          { type: 'settle', ...fay, as: 'done' },
        ],
      });
    });

    test.for(['rule', 'grant', 'clock', 'session', ' rule '])('no person can answer as "%s"', async (by) => {
      const { hr, ask, approve } = await openTeam();
      const id = await ask();
      expect(await approve(id, { by })).toEqual(['invalid']);
      expect(await hr.prompts.get(id)).toMatchObject({ decisions: [] });
    });

    test("they bind the call of a user's machine, through a restart", async () => {
      const team = await openTeam();
      const machine = setup({ actors: { pay: fromGuard(team.pay) } }).createMachine({
        id: 'order',
        initial: 'paying',
        states: {
          paying: {
            invoke: {
              src: 'pay',
              input: refund({ approvers: escalating, requester: 'sam' }),
              onDone: { target: 'paid', actions: assign(({ event }) => event.output) },
            },
          },
          paid: {},
        },
      });
      await team.hr.actors(machine).get('17');
      const { id } = await eventWith(team.hr, { kind: 'prompt', to: 'pending' });
      expect(await team.approve(id, sam, lee, fay)).toEqual(['forbidden', 'forbidden', 'counted']);
      await team.hr.close();

      await team.clock.advance(HOUR);
      const later = await team.another();
      const order = await later.hr.actors(machine).get('17');
      expect(await later.approve(id, lee)).toEqual(['recorded']);
      const { context } = await waitFor(order, (snapshot) => snapshot.matches('paid'));
      expect(context).toMatchObject({ value: 'Paid 900.', by: 'lee' });
    });
  });

  describe('an edit', () => {
    test('starts the count again, and only a vote that names the new input counts', async () => {
      const { hr, ask, approve, guard } = await openTeam();
      const id = await ask({ approvers });
      const { digest: before } = await hr.prompts.get(id);
      expect(await approve(id, fay, { ...gus, input: { amount: 90 } })).toEqual(['counted', 'counted']);
      expect(await approve(id, fay, { ...fay, digest: before })).toEqual(['stale', 'stale']);

      const { digest } = await hr.prompts.get(id);
      expect(await approve(id, { ...fay, digest })).toEqual(['recorded']);
      expect(await guard({ approvers })).toMatchObject({ value: 'Paid 90.', editedInput: { amount: 90 } });
      const { decisions } = await hr.prompts.get(id);
      expect(decisions.map(({ input }) => input)).toEqual([undefined, { amount: 90 }, undefined]);
    });

    test("meets the asker's rules again, wherever it is made", async () => {
      const rules = [{ ask: 'refund', input: { amount: { over: 1000 } }, approvers }];
      const team = await openTeam({ config: { rules } });
      const desk = await team.another({ config: {} });
      const id = await team.ask();
      const input = { amount: 5000 };
      expect(await desk.approve(id, { ...eve, input }, { ...fay, input })).toEqual(['forbidden', 'counted']);
      expect(await desk.approve(id, { ...gus, input })).toEqual(['recorded']);
      expect(await team.guard()).toMatchObject({ value: 'Paid 5000.' });
    });

    test('that needs more approvers than there are is invalid, and changes nothing', async () => {
      const rules = [{ ask: 'refund', input: { amount: { over: 1000 } }, approvers }];
      const { hr, ask } = await openTeam({ config: { rules } });
      await hr.people.add('fay', { groups: 'finance' });
      const id = await ask();
      expect(await hr.prompts.approve(id, { ...fay, input: { amount: 5000 } })).toEqual({
        status: 'invalid',
        reason: expect.stringMatching(/2 from finance, and only 1 could ever approve/),
      });
      expect(await hr.prompts.get(id)).toMatchObject({ input: { amount: 900 }, approvers: undefined });
    });

    test("does not run on one vote if only the asker's policy function wants more", async () => {
      const policy = ({ input }) => (input.amount > 1000 ? { effect: 'ask', approvers } : undefined);
      const team = await openTeam({ policy });
      const desk = await team.another({ policy: undefined });
      await desk.approve(await team.ask(), { ...fay, input: { amount: 5000 } });
      expect(await team.guard()).toMatchObject({ status: 'denied', by: 'rule' });
      expect(team.pay).not.toHaveBeenCalled();
    });

    test('is invalid with editable: false, and is undone when such a request joins', async () => {
      const { hr, ask, approve, guard } = await openTeam();
      const id = await ask({ approvers });
      const edit = { ...fay, input: { amount: 90 } };
      await approve(id, edit);
      await ask({ editable: false });
      expect(await approve(id, edit)).toEqual(['invalid']);
      const { digest } = await hr.prompts.get(id);
      expect(await approve(id, { ...gus, digest }, { ...fay, digest })).toEqual(['counted', 'recorded']);
      expect(await guard()).toMatchObject({ value: 'Paid 900.' });
      expect((await hr.prompts.get(id)).decisions.map(({ edited }) => edited)).toEqual([
        true,
        undefined,
        undefined,
      ]);
    });
  });

  describe('a request that joins', () => {
    test('adds its approvers and its requester, and takes none away', async () => {
      const { ask, approve } = await openTeam();
      const id = await ask({ approvers });
      await approve(id, fay);
      for (const terms of [{}, { approvers: { group: 'legal' } }, { requester: 'fay' }])
        expect(await ask(terms)).toBe(id);
      expect(await approve(id, gus, liv, fay, sam)).toEqual(['counted', 'counted', 'forbidden', 'recorded']);
    });

    test('takes no approval that was given on weaker terms', async () => {
      const { hr, ask, approve, guard, pay } = await openTeam();
      const weak = await ask();
      await approve(weak, eve);
      const strict = await ask({ approvers });
      expect(await hr.prompts.get(weak)).toMatchObject({ state: 'cancelled' });
      expect(await guard()).toMatchObject({ id: strict, status: 'pending' });
      expect(pay).not.toHaveBeenCalled();
    });

    test('never runs a call again, and binds whoever settles it', async () => {
      const { hr, ask, approve, guard, cutShort, pay } = await openTeam();
      const id = await ask();
      await approve(id, eve);
      await cutShort();
      expect(await guard({ approvers })).toMatchObject({ id, status: 'unknown' });
      const retry = async (voter) => (await hr.prompts.settle(id, { ...voter, as: 'retry' })).status;
      expect([await retry(eve), await retry(fay), await retry(gus)]).toEqual([
        'forbidden',
        'counted',
        'recorded',
      ]);
      await guard({ approvers });
      expect(await guard({ approvers: { group: 'legal' }, alwaysAsk: true })).toMatchObject({
        replayed: true,
      });
      expect(pay).toHaveBeenCalledOnce();
    });
  });

  describe('escalation', () => {
    test('comes at its time with no process running, and leaves the expiry', async () => {
      const team = await openTeam();
      const id = await team.ask({ approvers: escalating, expiresIn: '3h' });
      const {
        expiresAt,
        approvers: [{ escalatesAt }],
      } = await team.hr.prompts.get(id);
      expect(await team.approve(id, lee)).toEqual(['forbidden']);
      await team.hr.close();

      await team.clock.advance(2 * HOUR);
      const { hr, approve, guard } = await team.another();
      expect(await approve(id, lee)).toEqual(['counted']);
      expect(await hr.prompts.get(id)).toMatchObject({
        expiresAt,
        approvers: [{ groups: ['finance', 'leads'], escalations: [{ at: escalatesAt, group: 'leads' }] }],
      });
      await team.clock.advance(HOUR);
      expect(await guard()).toMatchObject({
        status: 'expired',
        reason: 'It did not get enough votes in time.',
      });
    });

    test('puts off the default expiry, and warns of an expiry that it cannot beat', async () => {
      const { hr, ask, warnings } = await openTeam();
      const { raisedAt, expiresAt } = await hr.prompts.get(await ask({ approvers: escalating }));
      expect([Date.parse(expiresAt) - Date.parse(raisedAt), warnings]).toEqual([2 * HOUR, []]);
      await ask({ key: 2, approvers: escalating, expiresIn: '30m' });
      expect(warnings).toMatchObject([{ message: expect.stringContaining('will never come') }]);
    });
  });

  describe('terms that could never be met', () => {
    test.for([
      [
        'an unknown group',
        { approvers: { group: 'finanse' } },
        /"finanse", which has no members(?!.*(finance|leads))/,
      ],
      [
        'an unknown group to escalate to',
        { approvers: { ...escalating, escalate: [{ after: '1m', group: 'x' }] } },
        /"x"/,
      ],
      ['an unknown person', { approvers: { people: ['zed'] } }, /"zed", who is not among the people/],
      ['too high a count', { approvers: { group: 'finance', count: 3 } }, /3 from finance, and only 2/],
      [
        'a count that needs the requester',
        { approvers, requester: 'Fay' },
        /only 1 could ever approve, since the requester cannot/,
      ],
      [
        'a count that needs an escalation after the expiry',
        { approvers: { ...escalating, count: 3 }, expiresIn: '1h' },
        /only 2/,
      ],
    ])('%s is refused, and stores nothing', async ([, terms, message]) => {
      const { hr, guard } = await openTeam();
      for (const { by, groups } of [fay, gus, lee]) await hr.people.add(by, { groups });
      await expect(guard(terms)).rejects.toMatchObject(invalid(message));
      expect(await hr.prompts.list()).toEqual([]);
    });

    test('a list of people that is too short is refused, though the store has no people', async () => {
      const { guard } = await openTeam();
      await expect(guard({ approvers: { people: ['fay', 'Fay'], count: 2 } })).rejects.toMatchObject(
        invalid(/only 1/),
      );
    });

    test('a request that would leave a prompt unanswerable does not join it', async () => {
      const { hr, ask, approve, guard } = await openTeam();
      for (const { by, groups } of [fay, gus]) await hr.people.add(by, { groups });
      const id = await ask({ approvers });
      await expect(guard({ requester: 'fay' })).rejects.toMatchObject(invalid(/requester cannot/));
      expect(await approve(id, fay, gus)).toEqual(['counted', 'recorded']);
    });

    test('a host that keeps its own groups can turn the check off', async () => {
      const { hr, ask, approve } = await openTeam({ config: { prompts: { checkApprovers: false } } });
      await hr.people.add('ops');
      expect(await approve(await ask({ approvers }), fay, gus)).toEqual(['counted', 'recorded']);
    });
  });

  describe('policy', () => {
    const rules = [
      { allow: 'refund', input: { amount: { over: 0, under: 50 } } },
      { ask: 'refund', input: { amount: { atLeast: 500 } }, approvers },
      { deny: 'refund', session: 'trial/*' },
    ];

    test.for([
      [49.99, 'succeeded', undefined],
      [50, 'pending', undefined],
      [-5, 'pending', undefined],
      [500, 'pending', 2],
      // Text that a tool may well read as a number.
      ['9', 'pending', 2],
      [[1, 900], 'pending', 2],
    ])('rules compare the amount %j', async ([amount, state, count]) => {
      const { hr, ask } = await openTeam({ config: { rules } });
      const prompt = await hr.prompts.get(await ask({ input: { amount } }));
      expect([prompt.state, prompt.approvers?.[0].count]).toEqual([state, count]);
    });

    test('a deny from a rule or from the function wins, and the approvers of both are needed', async () => {
      const policy = vi.fn(
        ({ requester }) =>
          ({ eve: 'deny', sam: 'allow', lee: { effect: 'ask', approvers: { group: 'legal' } } })[requester],
      );
      const { hr, ask, approve, guard, pay } = await openTeam({ config: { rules }, policy });
      const small = { input: { amount: 5 } };
      expect(await guard({ ...small, requester: 'eve' })).toMatchObject({ status: 'denied', by: 'rule' });
      expect(policy).toHaveBeenCalledWith({ tool: 'refund', ...small, session: 'agent', requester: 'eve' });
      const trial = await hr.session('trial/7').guard(refund({ ...small, requester: 'sam' }), pay);
      expect(trial).toMatchObject({ status: 'denied' });
      expect(await guard({ key: 2, requester: 'sam' })).toMatchObject({ status: 'pending' });
      expect(await guard({ input: { amount: 70 }, requester: 'sam' })).toMatchObject({ status: 'succeeded' });
      expect(await approve(await ask({ requester: 'lee' }), fay, gus, liv)).toEqual([
        'counted',
        'counted',
        'recorded',
      ]);
    });

    test.for([
      ['throws', () => JSON.parse('{')],
      ['gives a promise', async () => 'allow'],
      ['gives true', () => true],
    ])('a function that %s approves nothing, and the programmer is told', async ([, policy]) => {
      const { guard, warnings } = await openTeam({ config: { rules }, policy });
      expect(await guard({ input: { amount: 5 } })).toMatchObject({ status: 'denied', by: 'rule' });
      expect(warnings).toMatchObject([{ message: expect.stringContaining('The policy function failed') }]);
    });

    test("a tenant's prompt takes no answer from a person of another, even with an edit that they could approve", async () => {
      const rules = [{ ask: 'refund', input: { amount: { over: 1000 } }, approvers: { group: 'sales' } }];
      const { hr } = await openTeam({ config: { rules, prompts: { tenantSeparator: '/' } } });
      const raise = (key) => hr.session('finance/a').raise({ title: 'Refund?', ...refund({ key }) });
      const [{ id }, other] = [await raise(1), await raise(2)];
      const receipts = [
        await hr.prompts.approve(id, eve),
        await hr.prompts.approve(id, { ...eve, input: { amount: 2000 } }),
        await hr.prompts.deny(id, { by: 'eve', groups: [] }),
        await hr.prompts.approve(id, fay),
        await hr.prompts.approve(other.id),
      ];
      expect(receipts.map(({ status }) => status).join(' ')).toBe(
        'forbidden forbidden forbidden recorded recorded',
      );
    });

    test("a tenant's grant answers no other tenant", async () => {
      const { hr } = await openTeam({ config: { prompts: { tenantSeparator: '/' } } });
      const ask = (name) => hr.session(name).ask({ title: 'Read?', tool: 'read', wait: 0 });
      await hr.prompts.approve((await ask('acme/a')).id, { remember: 'always' });
      const outcomes = await Promise.all(['acme/b', 'other/a', 'acme'].map(ask));
      expect(outcomes.map(({ status }) => status)).toEqual(['approved', 'pending', 'pending']);
    });
  });
}
