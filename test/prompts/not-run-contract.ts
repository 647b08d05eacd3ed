import { describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { fromGuard } from '../../src/index.js';
import { deferred, eventWith } from '../support/runtime.js';

const MINUTE = 60_000;
const refund = { tool: 'refund', input: { order: 17 }, key: 'r' };

export function testNotRun(newProcess) {
  async function approved(request = {}, answer = {}, config = {}) {
    const process = await newProcess({ config });
    const { hr } = process;
    const session = hr.session('shop');
    const { id } = await session.propose({ ...refund, ...request });
    await hr.prompts.approve(id, { by: 'ada', ...answer });
    return { ...process, session, id };
  }

  describe('an approved call that nobody runs', () => {
    test('comes back to the inbox, says what to start, and can still be run by another process', async () => {
      const { hr, clock, another, id } = await approved();
      const approvedAt = clock.now();
      clock.stall(15 * MINUTE - 1);
      expect(await hr.inbox()).toEqual([]);
      clock.stall(1);
      const notRun = {
        lapsesAt: new Date(approvedAt + 24 * 60 * MINUTE).toISOString(),
        advice: expect.stringContaining('Start its asker again'),
      };
      expect(await hr.inbox()).toMatchObject([{ id, state: 'approved', by: 'ada', notRun }]);
      expect(await hr.prompts.list({ state: 'notRun' })).toMatchObject([{ id }]);

      const outcome = await (await another()).hr.session('shop').guard(refund, () => 'Paid.');
      expect([outcome, await hr.inbox()]).toMatchObject([{ id, value: 'Paid.', by: 'ada' }, []]);
    });

    test("lapses when its request's lapsesIn says, having come back halfway", async () => {
      const { hr, clock, id } = await approved({ lapsesIn: '10m' });
      clock.stall(5 * MINUTE);
      expect(await hr.inbox()).toHaveLength(1);
      clock.stall(5 * MINUTE - 1);
      expect(await hr.inbox()).toHaveLength(1);
      clock.stall(1);
      expect([await hr.prompts.get(id), await hr.inbox()]).toMatchObject([{ state: 'expired' }, []]);
    });

    test('is taken back by a denial, with its grant, and who approved stays on record', async () => {
      const { hr, clock, session, id } = await approved({}, { remember: 'always' });
      expect(await hr.prompts.deny(id, { by: 'bob' })).toMatchObject({ status: 'conflict' });
      clock.stall('15m');
      expect(await hr.prompts.deny(id, { by: 'bob', reason: 'Paid by hand.' })).toEqual({
        status: 'recorded',
      });
      expect(await session.guard(refund, () => 'Paid.')).toMatchObject({
        status: 'denied',
        by: 'bob',
        reason: 'Paid by hand.',
      });
      expect((await hr.prompts.get(id)).decisions).toMatchObject([
        { type: 'approve', by: 'ada' },
        { type: 'deny', by: 'bob' },
      ]);
      expect(await hr.grants.list()).toEqual([]);
    });

    test('waits on each of its approvers, who alone can take it back', async () => {
      const { hr, clock, id } = await approved({
        approvers: { people: ['ada', 'bob', 'sam'] },
        requester: 'sam',
      });
      clock.stall('15m');
      const sizes = await Promise.all(
        ['ada', 'bob', 'sam', 'eve'].map(async (by) => (await hr.inbox({ for: { by } })).length),
      );
      expect(sizes).toEqual([1, 1, 0, 0]);
      expect(await hr.prompts.deny(id, { by: 'eve' })).toMatchObject({ status: 'forbidden' });
      expect(await hr.prompts.deny(id, { by: 'ada' })).toMatchObject({ status: 'recorded' });
      expect(await hr.inbox({ for: { by: 'bob' } })).toEqual([]);
    });

    test('is announced again, with the one answer that it takes', async () => {
      const { hr, clock } = await newProcess();
      const heard = [deferred(), deferred()];
      let count = 0;
      hr.notify({ handler: (item) => heard[count++].resolve(item) });
      const { id } = await hr.session('shop').propose(refund);
      const first = await heard[0].promise;
      await hr.prompts.approve(id);
      await clock.advance(15 * MINUTE);
      const second = await heard[1].promise;
      expect(second.notificationId).not.toBe(first.notificationId);
      expect([Object.keys(second.commands), second.preview]).toEqual([
        ['deny'],
        expect.stringContaining('Approved and not run'),
      ]);
    });

    test('comes back when it is another try too, and taking that back leaves the outcome unknown', async () => {
      const { hr, clock, another, id } = await approved();
      const runner = await another();
      void runner.hr.session('shop').guard(refund, () => deferred().promise);
      await eventWith(hr, { id, to: 'running' });
      runner.kill();
      await hr.prompts.settle(id, { as: 'retry' });
      clock.stall('15m');
      expect(await hr.inbox()).toMatchObject([{ state: 'approved', notRun: {} }]);
      await hr.prompts.deny(id, { by: 'bob' });
      expect(await hr.inbox()).toMatchObject([{ state: 'unknown', notRun: undefined }]);
    });

    test("is a machine's only while no process has the machine", async () => {
      const { hr, clock, kill, another } = await newProcess();
      const machine = createMachine({
        id: 'order',
        initial: 'paying',
        states: {
          paying: {
            invoke: {
              src: fromGuard(() => 'Paid.'),
              input: { tool: 'refund', expiresIn: '1d' },
              onDone: 'paid',
            },
          },
          paid: {},
        },
      });
      for (const id of ['first', 'second']) await hr.actors(machine).get(id);
      const [first, second] = await hr.inbox();
      await hr.prompts.approve(first.id);
      await eventWith(hr, { id: first.id, to: 'succeeded' });
      await hr.tick();
      kill();

      const human = (await another()).hr;
      await human.prompts.approve(second.id);
      clock.stall('15m');
      expect(await human.inbox()).toMatchObject([
        { id: second.id, notRun: { advice: expect.stringContaining('hr.actors') } },
      ]);
      human.actors(machine);
      await eventWith(human, { id: second.id, to: 'succeeded' });
    });

    test('waits as long as the config says', async () => {
      const { hr, clock } = await approved({}, {}, { prompts: { notRunAfter: '2h' } });
      clock.stall('119m');
      expect(await hr.inbox()).toEqual([]);
      clock.stall('1m');
      expect(await hr.inbox()).toHaveLength(1);
    });
  });

  test("neither an ask's approval nor a rule's comes to the inbox", async () => {
    const { hr, clock } = await newProcess({ config: { rules: [{ allow: 'refund' }] } });
    const { id } = await hr.session('shop').propose(refund);
    await hr.prompts.approve((await hr.session('shop').raise({ title: 'Go on?' })).id);
    clock.stall('23h');
    expect(await hr.inbox()).toEqual([]);
    clock.stall('1h');
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'expired' });
  });
}
