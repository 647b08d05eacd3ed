import { describe, expect, test } from 'vitest';
import { diskFull, openFaultyRuntime } from '../support/faulty-runtime.js';
import { eventWith, history, opened, openRuntime } from '../support/runtime.js';

const MINUTE = 60_000;
const deploy = { title: 'Deploy?', tool: 'deploy', input: { env: 'prod', replicas: 2 }, key: 'turn-1' };

describe('the mailbox', () => {
  test('keeps an answer that comes before the asker waits', async () => {
    const { hr, session } = await openRuntime();
    const prompt = await session.raise(deploy);
    await hr.prompts.approve(prompt.id, { by: 'ann' });
    expect(await prompt.decision()).toEqual({
      id: prompt.id,
      status: 'approved',
      input: deploy.input,
      by: 'ann',
      replayed: false,
    });
  });

  test('keeps an answer that is given from inside the announcement', async () => {
    const { hr, session } = await openRuntime();
    const outcome = await session.ask({
      ...deploy,
      onOpen: ({ id }) => hr.prompts.deny(id, { by: 'ann', reason: 'Freeze.' }),
    });
    expect(outcome).toMatchObject({ status: 'denied', by: 'ann', reason: 'Freeze.' });
  });

  test('is armed, for every process, before anyone is told of the prompt', async () => {
    const { hr, session, another } = await openRuntime();
    const human = await another();
    const receipt = eventWith(hr, { to: 'pending' }).then(({ id }) => human.hr.prompts.approve(id));
    expect((await session.ask(deploy)).status).toBe('approved');
    expect(await receipt).toEqual({ status: 'recorded' });
  });

  test('is not emptied by reading', async () => {
    const { hr, session } = await openRuntime();
    const prompt = await session.raise(deploy);
    const early = [prompt.decision(), prompt.decision()];
    await hr.prompts.approve(prompt.id);
    const outcomes = [...(await Promise.all(early)), await prompt.decision()];
    expect(outcomes.map(({ status }) => status)).toEqual(['approved', 'approved', 'approved']);
  });

  test('takes no answer that was meant for an earlier prompt', async () => {
    const { hr, session, clock } = await openRuntime();
    const first = await session.raise({ title: 'Deploy?' });
    await clock.advance(5 * MINUTE);
    const second = await session.raise({ title: 'Deploy?' });
    expect(await hr.prompts.approve(first.id)).toEqual({ status: 'expired' });
    expect((await second.decision({ wait: 0 })).status).toBe('pending');
  });

  test('still gets its answer when the listener hangs or throws', async () => {
    const { hr, session, warnings } = await openRuntime();
    const hangs = ({ id }) => hr.prompts.approve(id).then(() => new Promise(() => {}));
    const throws = ({ id }) => {
      void hr.prompts.approve(id);
      throw new Error('No speaker.');
    };
    expect((await session.ask({ title: 'One?', onOpen: hangs })).status).toBe('approved');
    expect((await session.ask({ title: 'Two?', onOpen: throws })).status).toBe('approved');
    expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining('No speaker.')]);
  });
});

describe('answers', () => {
  test('the first wins, and the rest get a receipt and a line in the journal', async () => {
    const { hr, session, another } = await openRuntime();
    const { prompts } = (await another()).hr;
    const { id } = await session.raise(deploy);
    await hr.prompts.approve(id, { by: 'ann' });
    expect(await prompts.approve(id, { by: 'bob' })).toEqual({ status: 'duplicate' });
    expect(await prompts.deny(id, { by: 'cy' })).toEqual({ status: 'conflict' });
    expect((await history(hr)).map(({ event, by, receipt, to }) => [event, by, receipt, to])).toEqual([
      ['raise', undefined, undefined, 'pending'],
      ['approve', 'ann', 'recorded', 'approved'],
      ['approve', 'bob', 'duplicate', 'approved'],
      ['deny', 'cy', 'conflict', 'approved'],
    ]);
  });

  test.for([
    [-1, 'recorded'],
    [0, 'expired'],
  ])('one at %i ms from the deadline is %s, though no timer has run', async ([offset, status]) => {
    const { hr, session, clock } = await openRuntime();
    const { id } = await session.raise(deploy);
    clock.step(5 * MINUTE + offset);
    expect(await hr.prompts.approve(id)).toEqual({ status });
  });

  test("one that names a session finds only that session's prompts", async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise(deploy);
    expect(await hr.prompts.approve(id, { session: 'other' })).toEqual({ status: 'notFound' });
    expect(await hr.prompts.approve(id, { session: 'other', input: {} })).toEqual({ status: 'notFound' });
    expect(await hr.prompts.approve('nonesuch')).toEqual({ status: 'notFound' });
    expect(await hr.prompts.approve(id, { session: 'agent' })).toEqual({ status: 'recorded' });
  });

  test.for([
    [{ inptu: {} }, 'inptu'],
    [{ by: 7 }, 'options.by'],
    [{ remember: true }, 'options.remember'],
    [{ anyInput: true }, 'remember'],
    [{ input: { at: new Date() } }, 'input.at'],
    [null, 'options'],
  ])('the malformed %j is invalid, and leaves the prompt pending', async ([options, cause]) => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise(deploy);
    expect(await hr.prompts.approve(id, options)).toEqual({
      status: 'invalid',
      reason: expect.stringContaining(cause),
    });
    expect((await hr.prompts.get(id)).state).toBe('pending');
    expect((await history(hr)).at(-1)).toMatchObject({ event: 'malformedAnswer', receipt: 'invalid' });
  });

  test('need no asker: it may have left, and come back later', async () => {
    const { hr, session, another } = await openRuntime();
    const { id, status } = await session.ask({ ...deploy, wait: 0 });
    expect(status).toBe('pending');
    await hr.close();
    const later = await another();
    await later.hr.prompts.approve(id);
    expect(await later.session.ask(deploy)).toMatchObject({ id, status: 'approved', replayed: true });
  });

  test('reach an onlooker, who may also give up', async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise(deploy);
    const seen = hr.prompts.wait(id);
    expect((await hr.prompts.wait(id, { wait: 0 })).state).toBe('pending');
    await hr.prompts.deny(id, { by: 'ann' });
    expect(await seen).toMatchObject({ state: 'denied', by: 'ann' });
    expect(await hr.prompts.wait('nonesuch')).toBeUndefined();
  });
});

describe('identity', () => {
  test('the same request joins the same prompt, whatever its title or the order of its keys', async () => {
    const { session, another } = await openRuntime();
    const { id } = await session.raise(deploy);
    const again = { ...deploy, title: 'Ship it?', input: { replicas: 2, env: 'prod' } };
    expect((await (await another()).session.raise(again)).id).toBe(id);
  });

  test('requests made in one turn join too', async () => {
    const { session } = await openRuntime();
    const [a, b] = await Promise.all([session.raise(deploy), session.raise(deploy)]);
    expect(a.id).toBe(b.id);
  });

  test('another key, tool, input, session or kind inherits nothing', async () => {
    const { hr, session } = await openRuntime();
    await hr.prompts.approve((await session.raise({ ...deploy, key: 1 })).id);
    const request = { ...deploy, key: 1, wait: 0 };
    const outcomes = await Promise.all([
      session.ask({ ...request, key: '1' }),
      session.ask({ ...request, key: [1] }),
      session.ask({ ...request, key: undefined }),
      session.ask({ ...request, tool: 'destroy' }),
      session.ask({ ...request, input: { env: 'prod', replicas: '2' } }),
      hr.session('other').ask(request),
      session.guard(request, () => 'ran'),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(Array(7).fill('pending'));
    expect(new Set(outcomes.map(({ id }) => id)).size).toBe(7);
  });

  test('with no key, every ask is new', async () => {
    const { session } = await openRuntime();
    expect((await session.raise({ title: 'Go?' })).id).not.toBe((await session.raise({ title: 'Go?' })).id);
  });
});

describe('expiry', () => {
  test('wakes the asker at a stored time that asking again does not move', async () => {
    const { hr, session, clock } = await openRuntime();
    const { id } = await session.raise(deploy);
    await clock.advance(4 * MINUTE);
    const outcome = session.ask({ ...deploy, expiresIn: '1h' });
    await clock.advance(MINUTE);
    expect(await outcome).toMatchObject({ id, status: 'expired', by: 'clock' });
    expect((await hr.prompts.get(id)).expiresAt).toBe('2030-01-01T00:05:00.000Z');
  });

  test('is journalled at its own time, though no process was alive then', async () => {
    const { hr, session, clock, another } = await openRuntime();
    await session.raise({ ...deploy, expiresIn: '365d' });
    await hr.close();
    clock.step(400 * 24 * 60 * MINUTE);
    expect((await history((await another()).hr)).at(-1)).toMatchObject({
      to: 'expired',
      by: 'clock',
      at: '2031-01-01T00:00:00.000Z',
    });
  });

  test('is replayed, unless the request says to renew', async () => {
    const { session, clock } = await openRuntime();
    const { id } = await session.raise(deploy);
    clock.step(5 * MINUTE);
    expect(await session.ask(deploy)).toMatchObject({ id, status: 'expired', replayed: true });
    const renewed = await session.ask({ ...deploy, renew: true, wait: 0 });
    expect(renewed).toMatchObject({ status: 'pending', replayed: false });
    expect((await session.raise(deploy)).id).toBe(renewed.id);
  });

  test('a denial is never renewed', async () => {
    const { hr, session, clock } = await openRuntime();
    await hr.prompts.deny((await session.raise(deploy)).id);
    clock.step(60 * MINUTE);
    expect(await session.ask({ ...deploy, renew: true })).toMatchObject({ status: 'denied', replayed: true });
  });

  test("the caller's own patience leaves the prompt as it is", async () => {
    const { hr, session, clock } = await openRuntime();
    const outcome = session.ask({ ...deploy, wait: '10s' });
    await clock.advance(10_000);
    expect((await outcome).status).toBe('pending');
    expect(await hr.inbox()).toMatchObject([{ title: 'Deploy?', state: 'pending' }]);
  });
});

describe('withdrawing', () => {
  test('a signal withdraws its own prompt and no other, and frees its identity', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const other = await session.raise({ title: 'Other?' });
    const { id, outcome } = await opened((onOpen) =>
      session.ask({ ...deploy, onOpen, signal: controller.signal }),
    );
    controller.abort();
    expect((await outcome).status).toBe('cancelled');
    expect((await hr.inbox()).map((prompt) => prompt.id)).toEqual([other.id]);
    expect(await hr.prompts.approve(id)).toEqual({ status: 'cancelled' });
    expect((await session.raise(deploy)).id).not.toBe(id);
  });

  test('a signal withdraws an approved call that its asker has not come back for', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const { id } = await session.guard({ ...deploy, wait: 0, signal: controller.signal }, () => 'ran');
    await hr.prompts.approve(id);
    controller.abort();
    expect(await eventWith(hr, { id, to: 'cancelled' })).toMatchObject({ from: 'approved' });
    expect((await hr.prompts.get(id)).by).toBeUndefined();
  });

  test('a withdrawal whose commit fails is tried again', async () => {
    const { hr, session, world, clock } = await openFaultyRuntime();
    const controller = new AbortController();
    const { id } = await session.raise({ ...deploy, signal: controller.signal });
    world.beforeCommit = diskFull;
    controller.abort();
    await clock.advance(50);
    world.beforeCommit = () => {};
    await clock.advance(1000);
    expect(await hr.prompts.approve(id)).toEqual({ status: 'cancelled' });
  });

  test('an asker that has given up is not told to go ahead', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const prompt = await session.raise({ ...deploy, signal: controller.signal });
    await hr.prompts.approve(prompt.id);
    controller.abort();
    expect((await prompt.decision()).status).toBe('cancelled');
    expect((await hr.prompts.get(prompt.id)).state).toBe('cancelled');
  });

  test('an approval that has been handed over is not withdrawn, by its asker or by a replay', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const prompt = await session.raise({ ...deploy, signal: controller.signal });
    await hr.prompts.approve(prompt.id);
    await prompt.decision();
    const replay = await session.raise({ ...deploy, signal: controller.signal });
    controller.abort();
    expect([await replay.decision(), await prompt.decision()]).toMatchObject([
      { status: 'cancelled' },
      { status: 'approved' },
    ]);
    expect((await hr.prompts.get(prompt.id)).state).toBe('approved');
  });

  test('a signal that aborts before the commit stores nothing', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const outcomes = [
      session.ask({ ...deploy, signal: AbortSignal.abort() }),
      session.ask({ ...deploy, signal: controller.signal }),
    ];
    controller.abort();
    expect(await Promise.all(outcomes)).toMatchObject([{ status: 'cancelled' }, { status: 'cancelled' }]);
    expect(await history(hr)).toEqual([]);
  });

  test('the signal of `decision` only stops the waiting', async () => {
    const { hr, session } = await openRuntime();
    const controller = new AbortController();
    const prompt = await session.raise(deploy);
    const outcome = prompt.decision({ signal: controller.signal });
    controller.abort();
    expect((await outcome).status).toBe('pending');
    expect(await hr.prompts.approve(prompt.id)).toEqual({ status: 'recorded' });
  });

  test('cancelling a session cancels what is open in it, from any process', async () => {
    const { hr, session, another } = await openRuntime();
    const waiting = await opened((onOpen) => session.ask({ title: 'Waiting?', onOpen }));
    const unclaimed = await session.guard({ ...deploy, wait: 0 }, () => 'ran');
    const final = await session.raise(deploy);
    await Promise.all([hr.prompts.approve(unclaimed.id), hr.prompts.approve(final.id)]);
    await hr.session('other').raise(deploy);

    expect(await (await another()).session.cancel()).toEqual([waiting.id, unclaimed.id]);
    expect((await waiting.outcome).status).toBe('cancelled');
    expect((await hr.prompts.list()).map(({ state }) => state)).toEqual([
      'cancelled',
      'cancelled',
      'approved',
      'pending',
    ]);
  });

  test('cancelling a session reaches the requests made before it, stored or not, and none made after', async () => {
    const { session } = await openRuntime();
    const before = [session.ask(deploy), session.ask({ title: 'Go?', conch: 'desk' })];
    const [, after] = await Promise.all([session.cancel(), session.ask({ title: 'Next?', wait: 0 })]);
    expect([...(await Promise.all(before)), after].map(({ status }) => status)).toEqual([
      'cancelled',
      'cancelled',
      'pending',
    ]);
  });
});

describe('a session that is not interactive', () => {
  test('is denied what would ask, and keeps what rules allow', async () => {
    const { hr } = await openRuntime({ config: { rules: [{ allow: 'read' }] } });
    const session = hr.session('cron', { interactive: false });
    expect(await session.ask(deploy)).toMatchObject({
      status: 'denied',
      by: 'session',
      reason: expect.stringContaining('not interactive'),
    });
    expect((await session.question({ title: 'Which?' })).status).toBe('denied');
    expect(await session.guard({ tool: 'read', key: 1 }, () => 'text')).toMatchObject({ value: 'text' });
  });

  test('leaves alone a pending prompt of the same identity', async () => {
    const { hr, session } = await openRuntime();
    const { id } = await session.raise(deploy);
    const refused = await hr.session('agent', { interactive: false }).ask(deploy);
    expect([refused.status, (await hr.prompts.get(refused.id)).state]).toEqual(['denied', 'denied']);
    expect((await session.raise(deploy)).id).toBe(id);
    expect((await hr.prompts.get(id)).state).toBe('pending');
  });
});

test("a session that is only named like a task's renews nothing by itself", async () => {
  const { hr, clock } = await openRuntime();
  const session = hr.session('task:42');
  const { id } = await session.raise({ ...deploy, expiresIn: 1000 });
  await clock.advance(1000);
  expect(await session.ask({ ...deploy, wait: 0 })).toMatchObject({ id, status: 'expired', replayed: true });
});
