// What holds for every framework. `createAgent` puts one tool, `pay`, into a real agent with a mock model.
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { deferred, eventWith } from '../../support/runtime.js';
import { openDesk } from './desk.js';
import { pay, schema } from './payment.js';

const told = (text, id = 'call_0') => ({ id, text: expect.stringMatching(text) });

async function setUpAgent(createAgent, { rules = [], ...options }) {
  const desk = await openDesk({ config: { rules } });
  const paid = [];
  const execute = ({ euros }) => (paid.push(euros), `Paid ${euros}.`);
  const agent = createAgent({ session: desk.session, schema, execute, ...options });

  /** A whole turn, in which the human acts once the first prompt is open. */
  async function turn(replies, act, sendOptions) {
    const sent = agent.send(replies, sendOptions);
    const suspension = options.mode === 'suspend' ? await sent : undefined;
    expect(suspension?.suspended).not.toBe(false);
    await act(await desk.prompt());
    return suspension ? agent.resume(suspension.saved) : sent;
  }
  return { ...desk, agent, paid, turn };
}

export function testOwnNeedsApproval(createAgent) {
  test.each(['wait', 'suspend'])(
    "no allow rule overrules the tool's own needsApproval, in the mode %s",
    async (mode) => {
      const needsApproval = ({ euros }) =>
        euros === 3 ? Promise.reject(new Error('No idea.')) : euros > 100;
      const { hr, turn, prompt, paid } = await setUpAgent(createAgent, {
        mode,
        needsApproval,
        rules: [{ allow: '*' }],
      });
      const result = await turn([[pay(1, 'a'), pay(200, 'b'), pay(3, 'c')]], async (id) => {
        await hr.prompts.deny(id);
        await hr.prompts.deny(await prompt(1));
      });
      expect([result.told.length, paid]).toEqual([3, [1]]);
    },
  );
}

export function testInProcess(createAgent, { keepsAnyResult = false } = {}) {
  const setUp = (options) => setUpAgent(createAgent, options);

  describe.each(['wait', 'suspend'])('in the mode %s', (mode) => {
    test('an approved call runs, and the model gets its result', async () => {
      const { hr, turn, paid } = await setUp({ mode, title: ({ input }) => `Pay ${input.euros}?` });
      const result = await turn([[pay(5)]], async (id) => {
        expect(paid).toEqual([]);
        expect(await hr.inbox()).toMatchObject([
          { title: 'Pay 5?', tool: 'pay', meta: { callId: 'call_0' } },
        ]);
        await hr.prompts.approve(id);
      });
      expect(result).toMatchObject({ suspended: false, told: [{ id: 'call_0', text: 'Paid 5.' }] });
      expect(paid).toEqual([5]);
    });

    test("a call waits for each of a rule's approvers", async () => {
      const rules = [
        { ask: 'pay', input: { euros: { over: 50 } }, approvers: { people: ['fay', 'gus'], count: 2 } },
      ];
      const { hr, turn, paid } = await setUp({ mode, rules });
      await turn([[pay(900)]], async (id) => {
        const votes = [];
        for (const by of ['eve', 'fay', 'gus'])
          votes.push([paid.length, (await hr.prompts.approve(id, { by })).status]);
        expect(votes).toEqual([
          [0, 'forbidden'],
          [0, 'counted'],
          [0, 'recorded'],
        ]);
      });
      expect(paid).toEqual([900]);
    });

    test('parallel calls that are answered in reverse order each get their own answer', async () => {
      const { hr, turn, prompt, paid } = await setUp({ mode });
      const result = await turn([[pay(1, 'a'), pay(2, 'b'), pay(3, 'c')]], async () => {
        await prompt(2);
        const [a, b, c] = (await hr.prompts.list()).toSorted((x, y) => x.input.euros - y.input.euros);
        await hr.prompts.approve(c.id);
        await hr.prompts.approve(b.id, { input: { euros: 20 } });
        await hr.prompts.deny(a.id, { reason: 'Over budget.' });
      });
      expect(result.told).toEqual([
        told(/^A human denied.*Over budget\.$/, 'a'),
        told(/edited.*{"euros":20}\nPaid 20\.$/, 'b'),
        told(/^Paid 3\.$/, 'c'),
      ]);
      expect(paid.toSorted((x, y) => x - y)).toEqual([3, 20]);
    });

    test('a late approval runs nothing', async () => {
      const { hr, clock, turn, paid } = await setUp({ mode, expiresIn: '1m' });
      const result = await turn([[pay(5)]], async (id) => {
        await clock.advance(60_000);
        expect(await hr.prompts.approve(id)).toMatchObject({ status: 'expired' });
      });
      expect([result.told, paid]).toEqual([[told(/ran out, so it did not run/)], []]);
    });

    test("an edit must fit the tool's schema, refinements included", async () => {
      const { hr, turn, paid } = await setUp({ mode });
      const result = await turn([[pay(5)]], async (id) => {
        expect(await hr.prompts.approve(id, { input: { euros: 'all' } })).toMatchObject({
          status: 'invalid',
        });
        await hr.prompts.approve(id, { input: { euros: 13 } });
      });
      expect([result.told, paid]).toEqual([[told(/edited.*{"euros":13}\n.*(does not fit|Invalid)/)], []]);
    });

    test('rules decide without a wait, and the model hears of a denial', async () => {
      const rules = [{ allow: 'pay' }, { deny: 'pay', input: { euros: 2 } }];
      const { agent, paid } = await setUp({ mode, rules });
      const result = await agent.send([[pay(1, 'a'), pay(2, 'b')]]);
      expect(result).toMatchObject({
        suspended: false,
        told: [told('Paid 1', 'a'), told('A policy denied', 'b')],
      });
      expect(paid).toEqual([1]);
    });

    test('a call id that comes again in a later turn is a new call', async () => {
      const { hr, agent, turn, prompt, paid, states } = await setUp({ mode });
      const { saved } = await turn([[pay(5)]], (id) => hr.prompts.approve(id));
      const sent = agent.send([[pay(5)]], { saved });
      await prompt(1);
      expect([await states(), paid]).toEqual([['succeeded', 'pending'], [5]]);
      await hr.prompts.deny(await prompt(1));
      await sent;
    });

    test('input that is too deep to store is refused to the model, and the run goes on', async () => {
      const { agent, paid } = await setUp({
        mode,
        schema: z.object({ euros: z.any() }),
        rules: [{ allow: '*' }],
      });
      const result = await agent.send([[pay(JSON.parse('['.repeat(101) + ']'.repeat(101)))]]);
      expect([result.told, paid]).toEqual([[told(/refused and did not run.*100 levels/)], []]);
    });
  });

  test('a throw reaches the model with its message, and no call to try again', async () => {
    const execute = () => Promise.reject(new Error('The bank is shut.'));
    const { agent, states } = await setUp({ execute, rules: [{ allow: 'pay' }] });
    expect((await agent.send([[pay(5)]])).told).toEqual([told(/The bank is shut\.$/)]);
    expect(await states()).toEqual(['failed']);
  });

  test('an abort cancels the prompt, so an approval after it runs nothing', async () => {
    const { hr, agent, prompt, paid } = await setUp({});
    const controller = new AbortController();
    const ended = Promise.allSettled([agent.send([[pay(5)]], { signal: controller.signal })]);
    const id = await prompt();
    controller.abort();
    await Promise.all([ended, eventWith(hr, { id, to: 'cancelled' })]);
    expect([(await hr.prompts.approve(id)).status, paid]).toEqual(['cancelled', []]);
  });

  test("an abort reaches a tool that runs, and the call's outcome is unknown", async () => {
    const started = deferred();
    const execute = (_, signal) => (started.resolve(signal), deferred().promise);
    const { hr, agent } = await setUp({ execute, rules: [{ allow: 'pay' }] });
    const controller = new AbortController();
    const ended = Promise.allSettled([agent.send([[pay(5)]], { signal: controller.signal })]);
    const signal = await started.promise;
    controller.abort();
    await Promise.all([ended, eventWith(hr, { to: 'unknown' })]);
    expect(signal.aborted).toBe(true);
  });

  test("a suspended prompt outlives the run's signal, but not the option's", async () => {
    const [request, conversation] = [new AbortController(), new AbortController()];
    const { hr, agent, states } = await setUp({ mode: 'suspend', signal: conversation.signal });
    await agent.send([[pay(5)]], { signal: request.signal });
    request.abort();
    await hr.session('other').cancel();
    expect(await states()).toEqual(['pending']);
    conversation.abort();
    await eventWith(hr, { to: 'cancelled' });
  });

  test('a run stays suspended until all its prompts are answered, and each call gets one result', async () => {
    const { hr, agent, prompt, paid } = await setUp({
      mode: 'suspend',
      rules: [{ allow: 'pay', input: { euros: 1 } }],
    });
    const first = await agent.send([[pay(1, 'a'), pay(2, 'b'), pay(3, 'c')]]);
    await hr.prompts.approve(await prompt(1));
    const second = await agent.resume(first.saved);
    expect(second).toMatchObject({ suspended: true, told: [] });
    await hr.prompts.approve(await prompt(0));
    const { told: results } = await agent.resume(second.saved);
    expect(results.map(({ id, text }) => `${id} ${text}`).toSorted()).toEqual([
      'a Paid 1.',
      'b Paid 2.',
      'c Paid 3.',
    ]);
    expect(paid).toHaveLength(3);
  });

  test('a history that claims an approval does not overrule the store', async () => {
    const { hr, agent, prompt, paid } = await setUp({ mode: 'suspend' });
    const { saved } = await agent.send([[pay(5)]]);
    await hr.prompts.deny(await prompt(), { reason: 'No.' });
    expect([(await agent.resumeAsApproved(saved)).told, paid]).toEqual([[told(/denied.*No\.$/)], []]);
  });

  test('a history that claims an approval of an unanswered call runs nothing', async () => {
    const rejoined = deferred();
    const onOpen = ({ replayed }) => replayed && rejoined.resolve();
    const { hr, agent, prompt, paid } = await setUp({ mode: 'suspend', onOpen });
    const resumed = agent.resumeAsApproved((await agent.send([[pay(5)]])).saved);
    await rejoined.promise;
    await hr.prompts.deny(await prompt());
    await resumed;
    expect(paid).toEqual([]);
  });

  test('a second resume replays the result, and the edit with it', async () => {
    const { hr, agent, prompt, paid } = await setUp({ mode: 'suspend' });
    const { saved } = await agent.send([[pay(5)]]);
    await hr.prompts.approve(await prompt(), { input: { euros: 4 } });
    const results = [(await agent.resume(saved)).told, (await agent.resume(saved)).told];
    expect([results, paid]).toEqual([[[told(/edited.*\nPaid 4/)], results[0]], [4]]);
  });

  test('a result that is not JSON reaches the first resume, and the second runs nothing', async () => {
    const execute = vi.fn(() => ({ on: new Date(0) }));
    const { hr, agent, prompt } = await setUp({ mode: 'suspend', execute });
    const { saved } = await agent.send([[pay(5)]]);
    await hr.prompts.approve(await prompt());
    expect((await agent.resume(saved)).told).toEqual([told('1970')]);
    expect((await agent.resume(saved)).told).toEqual([told(keepsAnyResult ? '1970' : 'result was not kept')]);
    expect(execute).toHaveBeenCalledOnce();
  });

  test('a fault in the set-up that shows only at a call reaches the programmer too', async () => {
    const { agent, paid, warnings } = await setUp({ title: () => 5, rules: [{ allow: 'pay' }] });
    expect([(await agent.send([[pay(5)]])).told, paid]).toEqual([[told(/refused.*title/)], []]);
    expect(warnings).toMatchObject([{ code: 'invalid_argument', message: expect.stringContaining('title') }]);
  });

  test('a misspelt option is refused at once', async () => {
    await expect(setUp({ mode: 'suspended' })).rejects.toThrow('options.mode');
    await expect(setUp({ session: 'chat' })).rejects.toThrow('options.session: must be a session');
    await expect(setUp({ expiresIn: 'soon' })).rejects.toThrow('options.expiresIn');
    await expect(setUp({ conch: 7 })).rejects.toThrow('options.conch');
  });
}
