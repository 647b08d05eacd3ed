// `request(call)`, for every framework and on either store.
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { currentCall } from '../../../src/index.js';
import { eventWith } from '../../support/runtime.js';

export const refundSchema = z.object({ order: z.string().trim(), euros: z.number() });
export const refund = (id, euros = 5, order = '17') => ({ id, input: { order, euros } });
export const byOrder = ({ input }) => ({ key: input.order });
export const textsOf = ({ told }) => told.map(({ text }) => text);

export function testOwnKeys({ createAgent }, newProcess) {
  async function setUp({ rules = [], execute, ...options } = {}) {
    const first = await newProcess({ config: { rules } });
    const paid = [];
    const pay = ({ euros }) => (paid.push([euros, currentCall().id]), `Paid ${euros}.`);
    const [agent, twin] = [first, await first.another()].map(({ hr }) =>
      createAgent({
        session: hr.session('chat'),
        schema: refundSchema,
        execute: execute ?? pay,
        mode: 'suspend',
        request: byOrder,
        ...options,
      }),
    );
    return { ...first, agent, twin, paid, prompts: () => first.hr.prompts.list() };
  }

  describe("an app's own key", () => {
    test('gives a retried request with a new call id the stored result, and the tool an idempotency key', async () => {
      const { agent, twin, paid, prompts } = await setUp({ mode: 'wait', rules: [{ allow: 'pay' }] });
      await agent.send([[refund('a')]]);
      expect((await twin.send([[refund('b')]])).told).toEqual([{ id: 'b', text: 'Paid 5.' }]);
      expect(paid).toEqual([[5, (await prompts())[0].id]]);
    });

    test('lets one of many inputs run when two instances race', async () => {
      const { agent, twin, paid, prompts } = await setUp({ mode: 'wait', rules: [{ allow: 'pay' }] });
      const results = await Promise.all(
        [1, 2, 3, 4].map((n) => (n % 2 ? agent : twin).send([[refund(`c${n}`, n)]])),
      );
      expect([paid.length, (await prompts()).length]).toEqual([1, 1]);
      expect(
        results.flatMap(textsOf).filter((text) => text.includes('an earlier call for the same thing')),
      ).toHaveLength(3);
    });

    test('is made from the input as the schema parses it', async () => {
      const { agent, paid } = await setUp({ rules: [{ allow: 'pay' }] });
      await agent.send([[refund('a', 5, '17')], [refund('b', 6, ' 17 ')], [refund('c', 7, '18')]]);
      expect(paid.map(([euros]) => euros)).toEqual([5, 7]);
    });

    test('raises nothing for another input while the first waits, or once it has run', async () => {
      const { hr, agent, twin, paid, prompts } = await setUp();
      const { saved } = await agent.send([[refund('a')]]);
      expect(textsOf(await twin.send([[refund('b', 6)]]))).toEqual([
        expect.stringMatching(/is waiting for a human.*"euros":5/),
      ]);
      await hr.prompts.approve((await prompts())[0].id);
      expect(textsOf(await agent.resume(saved))).toEqual(['Paid 5.']);
      expect(textsOf(await twin.send([[refund('c', 6)]]))).toEqual([
        expect.stringMatching(/already run and succeeded/),
      ]);
      expect([paid.length, (await prompts()).length]).toEqual([1, 1]);
    });

    test('stays taken by a call that failed, since that may have done part of its work', async () => {
      const execute = () => Promise.reject(new Error('Timed out.'));
      const { agent, prompts } = await setUp({ execute, rules: [{ allow: 'pay' }] });
      const texts = textsOf(await agent.send([[refund('a')], [refund('b', 6)]]));
      expect([texts[1], (await prompts()).length]).toEqual([expect.stringMatching(/run and failed/), 1]);
    });

    test("keeps a person's no for the same input, and asks about another", async () => {
      const { hr, agent, prompts } = await setUp();
      await agent.send([[refund('a')]]);
      await hr.prompts.deny((await prompts())[0].id, { reason: 'Too much.' });
      expect(textsOf(await agent.send([[refund('b')]]))).toEqual([expect.stringMatching(/Too much\.$/)]);
      expect(await agent.send([[refund('c', 4)]])).toMatchObject({ suspended: true });
      expect(await prompts()).toMatchObject([{ state: 'denied' }, { state: 'pending', input: { euros: 4 } }]);
    });

    test('tells the call that waited of an expiry, and lets a later call ask again', async () => {
      const { clock, agent, prompts } = await setUp({ expiresIn: '1h' });
      const { saved } = await agent.send([[refund('a')]]);
      clock.stall('1h');
      expect(textsOf(await agent.resume(saved))).toEqual([expect.stringMatching(/ran out/)]);
      await agent.send([[refund('b')]]);
      expect(await prompts()).toMatchObject([{ state: 'expired' }, { state: 'pending' }]);
    });
  });

  describe('request', () => {
    test('gives one call its terms, which no allow rule overrules', async () => {
      const request = async ({ tool, input, callId }) =>
        input.euros < 100
          ? undefined
          : {
              title: `${tool} ${input.euros}?`,
              meta: { chat: 7, seen: callId },
              approvers: { people: ['ada', 'bob', 'cy'], count: 2 },
              requester: 'cy',
              editable: false,
              expiresIn: '3d',
              lapsesIn: '1m',
            };
      const { hr, clock, agent, paid } = await setUp({ request, rules: [{ allow: 'pay' }] });
      await agent.send([[refund('a')], [refund('b', 500)]]);
      const [prompt] = await hr.inbox();
      expect(prompt).toMatchObject({
        title: 'pay 500?',
        meta: { chat: 7, seen: 'b', callId: 'b' },
        requesters: ['cy'],
        editable: false,
      });
      expect(Date.parse(prompt.expiresAt) - Date.parse(prompt.raisedAt)).toBe(3 * 86_400_000);
      const receipts = [];
      for (const by of ['cy', 'ada', 'bob'])
        receipts.push((await hr.prompts.approve(prompt.id, { by })).status);
      expect(receipts).toEqual(['forbidden', 'counted', 'recorded']);
      await clock.advance(60_000);
      await eventWith(hr, { id: prompt.id, to: 'expired' });
      expect(paid).toHaveLength(1);
    });

    test.each([
      ['throws', () => Promise.reject(new Error('No such order.')), /request threw: No such order/],
      ['gives a field that is none', () => ({ kee: 1 }), /options\.request\(\).*kee/],
      ['gives null for a key', () => ({ key: null }), /options\.request\(\)\.key/],
      ['uses a name of ours in meta', () => ({ meta: { key: 1 } }), /meta\.key.*Choose another/],
    ])('that %s refuses the call, and the programmer hears of it', async (_, request, words) => {
      const { agent, paid, warnings } = await setUp({ request, rules: [{ allow: 'pay' }] });
      expect([textsOf(await agent.send([[refund('a')]])), paid]).toEqual([
        [expect.stringMatching(words)],
        [],
      ]);
      expect(warnings).toMatchObject([{ message: expect.stringMatching(words) }]);
    });
  });
}
