import { firstValueFrom, lastValueFrom, Observable, take, toArray } from 'rxjs';
import { describe, expect, test } from 'vitest';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { history, opened, openRuntime } from '../support/runtime.js';

const raiseMany = (session, count) =>
  Promise.all(Array.from({ length: count }, () => session.raise({ title: 'Go?' })));
const next = (events, count) => firstValueFrom(events.pipe(take(count), toArray()));

describe('events', () => {
  test('are an rxjs Observable that starts now', async () => {
    const { hr, session } = await openRuntime();
    await session.raise({ title: 'Before?' });
    const first = firstValueFrom(hr.events());
    const { id } = await session.raise({ title: 'After?' });
    expect(hr.events()).toBeInstanceOf(Observable);
    expect(await first).toMatchObject({
      seq: 2,
      at: '2030-01-01T00:00:00.000Z',
      kind: 'prompt',
      id,
      session: 'agent',
      event: 'raise',
      from: 'new',
      to: 'pending',
      title: 'After?',
    });
  });

  test('go from a cursor into the live stream with no gap or repeat, while two processes write', async () => {
    const { hr, session, another } = await openRuntime();
    const other = (await another()).session;
    await raiseMany(session, 1200);
    const seen = next(hr.events({ after: 100 }), 1200);
    for (let round = 0; round < 10; round++) await Promise.all([raiseMany(session, 5), raiseMany(other, 5)]);
    expect((await seen).map(({ seq }) => seq)).toEqual(Array.from({ length: 1200 }, (_, n) => 101 + n));
  });

  test('can be narrowed to a kind, a session or an actor', async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise({ title: 'Go?', tool: 'make' });
    await hr.session('other').raise({ title: 'Go?' });
    await hr.prompts.approve(id, { remember: 'always' });
    const seqs = async (filter) => (await history(hr, filter)).map(({ seq }) => seq);
    expect([
      await seqs({ kind: 'grant' }),
      await seqs({ session: 'other' }),
      await seqs({ kind: 'prompt', id }),
      await seqs({ after: 4 }),
    ]).toEqual([[4], [2], [1, 3], []]);
  });

  test('a replay adds none', async () => {
    const { hr, session } = await openRuntime({ config: { rules: [{ allow: '*' }] } });
    for (let n = 0; n < 3; n++) await session.guard({ tool: 'make', key: 1 }, () => n);
    expect(await history(hr)).toHaveLength(3);
  });
});

test('a waiter that misses the bell still hears its answer', async () => {
  const asker = await openFaultyRuntime();
  asker.world.deaf = true;
  const { id, outcome } = await opened((onOpen) => asker.session.ask({ title: 'Go?', onOpen }));
  await (await openFaultyRuntime(asker)).hr.prompts.approve(id);
  expect((await outcome).status).toBe('approved');
});

describe('close', () => {
  test('commits what is queued, rejects waiters, completes streams, and keeps the prompts', async () => {
    const { hr, session, another } = await openRuntime();
    const waiting = await opened((onOpen) => session.ask({ title: 'Waiting?', onOpen }));
    const answered = await session.raise({ title: 'Answered?' });
    const stream = lastValueFrom(hr.events());
    const receipt = hr.prompts.approve(answered.id);
    await Promise.all([hr.close(), hr[Symbol.asyncDispose]()]);

    expect(await receipt).toEqual({ status: 'recorded' });
    expect(await stream).toMatchObject({ to: 'approved' });
    await expect(waiting.outcome).rejects.toMatchObject({ code: 'closed' });
    expect((await (await another()).hr.prompts.list()).map(({ state }) => state)).toEqual([
      'pending',
      'approved',
    ]);
  });

  test('refuses whatever comes after', async () => {
    const { hr, session } = await openRuntime();
    const prompt = await session.raise({ title: 'Go?' });
    await hr.close();
    const attempts = [
      session.ask({ title: 'Go?' }),
      prompt.decision(),
      hr.inbox(),
      hr.prompts.approve(prompt.id),
      history(hr),
      firstValueFrom(hr.events()),
    ];
    expect((await Promise.allSettled(attempts)).map(({ reason }) => reason.code)).toEqual(
      Array(6).fill('closed'),
    );
  });
});
