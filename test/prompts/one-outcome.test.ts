import fc from 'fast-check';
import { expect, test } from 'vitest';
import { history, openRuntime } from '../support/runtime.js';

const SEED = 14;
const EXPIRY_MS = 60_000;

const command = fc.constantFrom('ls', 'rm').map((name) => ({ command: name }));
const rules = fc.subarray([
  { allow: 'shell', command: 'ls' },
  { deny: 'shell', command: 'rm' },
]);

/** Few keys and inputs, so that requests often join one another. */
const request = fc.record({
  act: fc.constantFrom('ask', 'raise', 'guard', 'propose'),
  input: fc.oneof(
    { weight: 4, arbitrary: fc.constant({ command: 'ls' }) },
    { weight: 1, arbitrary: command },
  ),
  key: fc.constantFrom(1, 1, 2),
  alwaysAsk: fc.boolean(),
  interactive: fc.constantFrom(true, true, true, false),
  throws: fc.boolean(),
  from: fc.nat(1),
});
const answer = fc.record({
  act: fc.constantFrom('approve', 'approve', 'deny'),
  input: fc.option(command, { nil: undefined, freq: 2 }),
  remember: fc.constantFrom(undefined, 'session'),
  from: fc.nat(1),
});
const mishap = fc.record({ act: fc.constantFrom('abort', 'abort', 'abort', 'cancel', 'expire') });
const step = fc.record({
  move: fc.oneof(
    { weight: 3, arbitrary: request },
    { weight: 3, arbitrary: answer },
    { weight: 2, arbitrary: mishap },
  ),
  /** The next step starts before this one has reached the store. */
  races: fc.boolean(),
});

/** Plays the steps in two processes, and gives each outcome with the prompt as it was stored just then. */
async function play(runtimes, name, steps) {
  const [{ hr, clock }] = runtimes;
  const [told, late, aborts] = [[], [], []];
  const askers: Promise<unknown>[] = [];
  const acts: Promise<unknown>[] = [];
  const hear = async (outcome) => told.push({ outcome, stored: await hr.prompts.get(outcome.id) });
  const barrier = () => Promise.all(runtimes.map((runtime) => runtime.hr.session('idle').cancel()));

  function ask({ act, from, interactive, throws, ...fields }) {
    const session = runtimes[from].hr.session(name, { interactive });
    aborts.push(new AbortController());
    const call = {
      ...fields,
      title: 'Run?',
      tool: 'shell',
      expiresIn: EXPIRY_MS,
      signal: aborts.at(-1).signal,
    };
    if (act === 'propose') return session.propose(call);
    if (act === 'raise') return session.raise(call).then((prompt) => late.push(prompt));
    const run = () => (throws ? Promise.reject(new Error('It failed.')) : 'done');
    return void askers.push(session[act](call, run).then(hear));
  }

  let waiting = [];
  function perform(move) {
    const { act, from, input, remember } = move;
    if (act === 'abort') return aborts.pop()?.abort();
    if (act === 'cancel') return hr.session(name).cancel();
    if (act === 'expire') return barrier().then(() => clock.advance(EXPIRY_MS));
    if (act !== 'approve' && act !== 'deny') return ask(move);
    const { prompts } = runtimes[from].hr;
    return waiting[0] && prompts[act](waiting[0].id, act === 'approve' ? { input, remember } : {});
  }

  for (const { move, races } of steps) {
    acts.push(perform(move));
    if (races) continue;
    await Promise.all([...acts, barrier()]);
    waiting = await hr.prompts.list({ session: name, state: 'pending' });
  }
  await Promise.all([...acts, barrier()]);
  await hr.session(name).cancel();
  await Promise.all(askers);
  for (const prompt of late) await hear(await prompt.decision());
  return told;
}

test('an outcome is the stored state, whatever is asked, answered and withdrawn', async () => {
  const seen = new Set();
  const agree = async (rulesOfEach, steps) => {
    const first = await openRuntime({ config: { rules: rulesOfEach[0] } });
    const runtimes = [first, await first.another({ config: { rules: rulesOfEach[1] } })];
    const { hr } = first;
    const told = await play(runtimes, 'agent', steps);
    const journal = await history(hr, { kind: 'prompt' });

    for (const { outcome, stored } of told) {
      const { id, status, by } = outcome;
      seen.add(status);
      const hasRun = journal.some((entry) => entry.id === id && entry.to === 'running');
      // A request that was withdrawn before it was stored has no prompt.
      let truth = stored ? { status: stored.state, by: stored.by } : { status: 'cancelled', by };
      // A call may move on once its caller has left, as when a late result settles it.
      if (status === 'unknown') truth = { status: hasRun ? status : 'never run', by };
      expect({ status, by }).toEqual(truth);
    }

    const prompts = await hr.prompts.list();
    for (const prompt of prompts) {
      expect(await hr.prompts.wait(prompt.id, { wait: 0 })).toEqual(prompt);
      expect(journal.findLast(({ id }) => id === prompt.id).to).toBe(prompt.state);
    }
    expect(await hr.inbox()).toEqual(
      prompts.filter(({ state }) => state === 'pending' || state === 'unknown'),
    );
    for (const { id } of await hr.grants.list()) expect((await hr.prompts.get(id)).state).not.toBe('denied');
    await Promise.all(runtimes.map((runtime) => runtime.hr.close()));
  };

  const scenes = [fc.tuple(rules, rules), fc.array(step, { minLength: 5, maxLength: 14 })];
  await fc.assert(fc.asyncProperty(...scenes, agree), {
    seed: SEED,
    numRuns: 60,
  });
  expect([...seen]).toEqual(
    expect.arrayContaining(['approved', 'succeeded', 'failed', 'denied', 'expired', 'cancelled']),
  );
});
