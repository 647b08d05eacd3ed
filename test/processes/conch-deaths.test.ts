import { describe, expect, test } from 'vitest';
import { eventWith, history, openRuntime } from '../support/runtime.js';
import { virtualClock } from '../../src/testing/virtual-clock.js';
import { FINISHED, openStage } from './stage.js';

async function openConch() {
  const stage = await openStage();
  const { hr, start } = stage;
  return {
    ...stage,
    conch: hr.conch(),
    holder: async (name, options = {}) => {
      const program = start('speaker', { name, ...options });
      return { ...program, ...(await program.next()) };
    },
    waiter: async (name, options = {}) => {
      const program = start('speaker', { name, ...options });
      expect(await eventWith(hr, { event: 'request', by: name })).toMatchObject({ receipt: 'queued' });
      return program;
    },
  };
}

describe('a holder that is killed while it awaits a human keeps everyone out, skippers included', () => {
  /** Both arrive after the death, and the status is read after a probe has had its chance. */
  async function expectKeptOut({ conch, waiter }) {
    const first = await waiter('patient');
    const skipper = await waiter('skipper', { skip: true });
    expect(await conch.acquire('latecomer', { wait: 0, skip: true })).toMatchObject({
      status: 'timedOut',
      holder: { session: 'asker', state: 'awaitingHuman' },
    });
    expect(await conch.status()).toMatchObject({
      state: 'awaitingHuman',
      queue: [{ session: 'patient' }, { session: 'skipper' }],
    });
    return async () => {
      expect(await first.next()).toEqual({ token: 2, skipped: false });
      await first.kill();
      expect(await skipper.next()).toEqual({ token: 3, skipped: false });
    };
  }

  test('until a third process answers', async () => {
    const stage = await openConch();
    const asker = await stage.holder('asker', { errand: 'ask' });
    await asker.kill();
    const expectServedInOrder = await expectKeptOut(stage);

    expect(await stage.hr.prompts.approve(asker.id, { by: 'ada' })).toEqual({ status: 'recorded' });

    await expectServedInOrder();
  });

  test.for(['mark', 'ask'])('until the deadline of its %s', async (errand) => {
    const stage = await openConch();
    const asker = await stage.holder('asker', { errand, expiresIn: '1h' });
    await asker.kill();
    const expectServedInOrder = await expectKeptOut(stage);
    const deadline = Date.parse((await stage.conch.status()).holder.expiresAt);
    const isAwaitingAt = async (time) =>
      (await openRuntime({ home: stage.home, clock: virtualClock(time) })).hr.conch().isAwaitingHuman();

    expect(await isAwaitingAt(deadline - 1)).toBe(true);
    expect(await isAwaitingAt(deadline)).toBe(false);

    await expectServedInOrder();
  });
});

test.for([
  ['speaks', 'speak'],
  ['holds', 'hold'],
])('a holder that is killed while it %s makes way for the waiter', async ([, errand]) => {
  const { hr, holder, waiter } = await openConch();
  const victim = await holder('victim', { errand });
  const next = await waiter('next');

  await victim.kill();

  expect(await next.next()).toEqual({ token: 2, skipped: false });
  expect(await history(hr)).toContainEqual(
    expect.objectContaining({ event: 'ownerProbed', reason: 'processGone', holder: 'next' }),
  );
});

test('a waiter that is killed is passed over', async () => {
  const { conch, waiter } = await openConch();
  const { turn } = await conch.acquire('holder');
  const victim = await waiter('victim');
  const next = await waiter('next');

  await victim.kill();
  await turn.release();

  expect(await next.next()).toMatchObject({ skipped: false });
  expect(await conch.status()).toMatchObject({ holder: { session: 'next', pid: next.child.pid }, queue: [] });
});

test('a waiter that is killed with the grant in its hand is passed over', async () => {
  const { conch, waiter } = await openConch();
  const { turn } = await conch.acquire('holder');
  const victim = await waiter('victim');
  const next = await waiter('next');
  victim.child.kill('SIGSTOP');
  await turn.release();
  expect(await conch.status()).toMatchObject({ state: 'granted', holder: { session: 'victim' } });

  await victim.kill();

  expect(await next.next()).toEqual({ token: 3, skipped: false });
});

test.for([
  ['a turn', 'speak', 'idle'],
  ['a hold', 'hold', 'idle'],
  ['a mark', 'mark', 'awaitingHuman'],
  ['an open prompt', 'ask', 'awaitingHuman'],
])('a process with %s and nothing to wait for exits by itself', async ([, errand, state]) => {
  const { conch, holder } = await openConch();

  const { exited } = await holder('leaver', { errand, stays: false });

  expect(await exited).toEqual(FINISHED);
  expect(await conch.status()).toMatchObject({ state });
});
