import { describe, expect, test } from 'vitest';
import { approveNext, KILLED, openStage } from './stage.js';

const ranHere = (id, { child }) => ({
  id,
  status: 'succeeded',
  value: { ranIn: child.pid },
  by: 'ada',
  replayed: false,
});

const unknown = (id) => ({
  id,
  status: 'unknown',
  reason: 'Its runner died before it reported a result.',
  by: 'ada',
  replayed: true,
});

describe('a caller that is killed, and started again', () => {
  test('before its prompt is stored, asks anew and runs once', async () => {
    const { hr, start, runs } = await openStage();
    expect(await start('caller', { dieAt: 'requested' }).exited).toEqual(KILLED);
    expect(await hr.prompts.list()).toEqual([]);

    const restarted = start('caller');
    const id = await approveNext(hr, restarted);

    expect(await restarted.next()).toEqual(ranHere(id, restarted));
    expect(runs()).toEqual([restarted.child.pid]);
  });

  test('after its prompt is stored and before anyone is told, joins that prompt and runs once', async () => {
    const { hr, start, runs } = await openStage();
    expect(await start('caller', { dieAt: 'raised' }).exited).toEqual(KILLED);
    const [{ id }] = await hr.inbox();

    const restarted = start('caller');
    expect(await restarted.next()).toEqual({ id, replayed: true });
    await hr.prompts.approve(id, { by: 'ada' });

    expect(await restarted.next()).toEqual(ranHere(id, restarted));
    expect(runs()).toEqual([restarted.child.pid]);
  });

  test('while it waits, finds its prompt unchanged and runs once', async () => {
    const { hr, start, runs } = await openStage();
    const first = start('caller');
    const { id } = await first.next();
    const prompt = await hr.prompts.get(id);
    await first.kill();

    const restarted = start('caller');
    expect(await restarted.next()).toEqual({ id, replayed: true });
    expect(await hr.prompts.list()).toEqual([prompt]);
    await hr.prompts.approve(id, { by: 'ada' });

    expect(await restarted.next()).toEqual(ranHere(id, restarted));
    expect(runs()).toEqual([restarted.child.pid]);
  });

  test('after the approval and before the claim, runs once without asking again', async () => {
    const { hr, start, runs } = await openStage();
    const first = start('caller');
    const { id } = await first.next();
    first.child.kill('SIGSTOP');
    await hr.prompts.approve(id, { by: 'ada' });
    await first.kill();
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'approved' });

    const restarted = start('caller');

    expect(await restarted.next()).toEqual(ranHere(id, restarted));
    expect(runs()).toEqual([restarted.child.pid]);
  });

  test('after the claim and before the effect, is told that the outcome is unknown, and runs nothing', async () => {
    const { hr, start, runs } = await openStage();
    const first = start('caller', { dieAt: 'claimed' });
    const id = await approveNext(hr, first);
    expect(await first.exited).toEqual(KILLED);

    expect(await start('caller').next()).toEqual(unknown(id));
    expect(runs()).toEqual([]);
    expect(await hr.inbox()).toMatchObject([{ id, state: 'unknown' }]);
  });

  test('after the effect and before the result is stored, is told the same, and does not repeat it', async () => {
    const { hr, start, runs } = await openStage();
    const first = start('caller', { dieAt: 'tookEffect' });
    const id = await approveNext(hr, first);
    expect(await first.exited).toEqual(KILLED);

    expect(await start('caller').next()).toEqual(unknown(id));
    expect(runs()).toEqual([first.child.pid]);
    expect(await hr.inbox()).toMatchObject([{ id, state: 'unknown' }]);
  });

  test('after the result is stored, gets that result, and does not repeat it', async () => {
    const { hr, start, runs } = await openStage();
    const first = start('caller', { dieAt: 'resultStored' });
    const id = await approveNext(hr, first);
    expect(await first.exited).toEqual(KILLED);

    expect(await start('caller').next()).toEqual({ ...ranHere(id, first), replayed: true });
    expect(runs()).toEqual([first.child.pid]);
  });
});

describe('an answerer that is killed', () => {
  test('before its answer is stored, leaves the prompt for the next answer', async () => {
    const { hr, start, runs } = await openStage();
    const caller = start('caller');
    const { id } = await caller.next();
    const answer = { id, verb: 'approve', by: 'ada' };
    expect(await start('answerer', { ...answer, dieAt: 'answerSent' }).exited).toEqual(KILLED);
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'pending' });
    expect(runs()).toEqual([]);

    expect(await start('answerer', answer).next()).toEqual({ status: 'recorded' });

    expect(await caller.next()).toEqual(ranHere(id, caller));
    expect(runs()).toEqual([caller.child.pid]);
  });

  test.for([
    { verb: 'approve', status: 'succeeded', runCount: 1 },
    { verb: 'deny', status: 'denied', runCount: 0 },
  ])('right after its $verb is acknowledged, loses nothing', async ({ verb, status, runCount }) => {
    const { hr, start, runs } = await openStage();
    const caller = start('caller');
    const { id } = await caller.next();
    // With no other process on the store, what survives is only what the answerer left in the files.
    await caller.kill();
    await hr.close();
    const answerer = start('answerer', { id, verb, by: 'ada', dieAt: 'answerAcknowledged' });
    expect(await answerer.next()).toEqual({ status: 'recorded' });
    expect(await answerer.exited).toEqual(KILLED);

    expect(await start('answerer', { id, verb, by: 'bob' }).next()).toEqual({ status: 'duplicate' });
    expect(await start('caller').next()).toMatchObject({ id, status, by: 'ada' });
    expect(runs()).toHaveLength(runCount);
  });
});
