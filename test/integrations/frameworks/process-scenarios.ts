// What holds for every framework between real processes.
import { expect, test } from 'vitest';
import { KILLED, openStage } from '../../processes/stage.js';
import { race } from '../../processes/starting-gate.js';
import { pay, schema } from './payment.js';

export function testAcrossProcesses(framework, createAgent) {
  // One test for both, because a framework takes far longer to load than either takes to run.
  test('two processes that resume one approval run the tool once, and a kill after the effect does not run it again', async () => {
    const { hr, home, start, runs } = await openStage();
    const execute = () => expect.unreachable('The tool ran in the test process.');
    const agent = createAgent({ session: hr.session('agent'), mode: 'suspend', schema, execute });
    async function suspendAndApprove(euros) {
      const { saved } = await agent.send([[pay(euros)]]);
      await hr.prompts.approve((await hr.inbox())[0].id);
      return saved;
    }
    const resumers = [start('resumer', { framework }), start('resumer', { framework })];
    for (const resumer of resumers) expect(await resumer.next()).toBe('ready');

    const contested = await suspendAndApprove(5);
    await race(home, () => resumers.map((resumer) => (resumer.send({ saved: contested }), resumer)));
    const results = await Promise.all(resumers.map((resumer) => resumer.next()));
    expect(runs()).toHaveLength(1);
    const result = [{ id: 'call_0', text: `Paid by ${runs()[0]}.` }];
    expect(results).toEqual([result, result]);

    const [victim, survivor] = resumers;
    const fatal = await suspendAndApprove(6);
    victim.send({ saved: fatal, diesAfterEffect: true });
    expect(await victim.exited).toEqual(KILLED);
    survivor.send({ saved: fatal });
    expect(await survivor.next()).toEqual([
      { id: 'call_0', text: expect.stringContaining('may or may not') },
    ]);
    expect(runs().slice(1)).toEqual([victim.child.pid]);
    expect(await hr.inbox()).toMatchObject([{ state: 'unknown', input: { euros: 6 } }]);
  });
}
