import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openPostgresStore } from '../../src/adapters/store/postgres/postgres-store.js';
import { TransactionLost } from '../../src/runtime/engine/store.js';
import { actor, changes, commit, entry, payload } from '../store/rows.js';
import { openFaultyRuntime } from '../support/faulty-runtime.js';
import { history, openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore } from './support.js';
import { slowLinkTo } from './wire.js';

const MIB = 1024 * 1024;
/** All that quoting, slicing or `format` could get wrong. Its odd length moves it across the ends of the slices. */
const AWKWARD = `🙋手 $json$ $$ %1$s %% \\u0000 \0\u0001\n"'\\`.padEnd(211, 'é-abcdefg');

describe.skipIf(hasNoServer)('a link that takes longer over one value than the server waits', () => {
  async function farAndNear() {
    const { url } = scratchStore();
    const link = await slowLinkTo(url, MIB);
    const [far, near] = [await openPostgresStore(link.url, { frozenMs: 2000 }), await openPostgresStore(url)];
    onTestFinished(() => Promise.all([far.close(), near.close()]));
    return { url, link, far, near };
  }

  /** Takes turns with `work`, and gives the most that the link carried while one turn was awaited. */
  async function longestWaitDuring(work, link, takeTurn) {
    let [isDone, mostBytes] = [false, 0];
    const result = work.finally(() => (isDone = true));
    result.catch(() => {});
    for (;;) {
      const before = link.carried;
      await takeTurn();
      mostBytes = Math.max(mostBytes, link.carried - before);
      if (isDone) return { result: await result, mostBytes };
      await sleep(50);
    }
  }

  /** As the engine does. */
  async function readUnderLock(store, read) {
    for (let tries = 1; ; tries++) {
      const tx = await store.begin();
      try {
        return await read(tx);
      } catch (error) {
        if (!(error instanceof TransactionLost) || tries === 5) throw error;
      } finally {
        await tx.rollback();
      }
    }
  }

  test("commits a call's result once, while another host goes on writing", async () => {
    const { url, link, far } = await farAndNear();
    const near = await openRuntime({ store: url });
    const { hr, session } = await openFaultyRuntime({ clock: near.clock, store: far });
    const text = AWKWARD.repeat(13_000);
    const run = vi.fn(() => text);
    const call = { tool: 'dump', key: 1 };
    const guarded = session.guard({ ...call, onOpen: ({ id }) => hr.prompts.approve(id) }, run);

    const raise = () => near.hr.session('other').raise({ title: 'Go?' });
    const { result, mostBytes } = await longestWaitDuring(guarded, link, raise);

    expect(mostBytes).toBeLessThan(1.5 * MIB);
    const replay = await near.hr.session(session.name).guard(call, run);
    expect([result.status, replay.value === text, run.mock.calls.length]).toEqual(['succeeded', true, 1]);
    expect((await history(near.hr)).filter(({ event }) => event === 'succeed')).toHaveLength(1);
  });

  test('takes a large input from a caller that will not wait for the answer', async () => {
    const { hr, session } = await openRuntime({ store: (await slowLinkTo(scratchStore().url, MIB)).url });
    const { status } = await session.ask({ title: 'Go?', input: { text: AWKWARD.repeat(9000) }, wait: 0 });
    expect([status, await hr.lastSeq()]).toEqual(['pending', 1]);
  });

  test('commits many short rows, none of which could be sent early', async () => {
    const { far, near } = await farAndNear();
    const actors = Array.from({ length: 2000 }, (_, n) => actor(n + 1, { snapshot: AWKWARD.repeat(3) }));
    await (await far.begin()).commit(changes({ actors, journal: [entry(2000)] }));
    expect(await near.findActors({ kind: 'prompt', limit: 2000 })).toEqual(actors);
  });

  test("does not wait for others' large rows in the reply to a commit, which the server sends under the lock", async () => {
    const { link, far, near } = await farAndNear();
    const tx = await far.begin({ optimistic: true });
    await commit(near, {
      actors: [actor(1, { snapshot: 'x'.repeat(3 * MIB) })],
      journal: [entry(1, { id: 'actor-1' })],
    });
    const own = changes({ actors: [actor(1, { id: 'own' })], journal: [entry(1, { id: 'own' })] });
    // The server has made the commit, or else has lost it with the connection.
    const shift = await tx.commit(own, { reads: [], at: 0 }).catch((error) => error);
    expect(await near.journalHead()).toBe(shift instanceof TransactionLost ? 1 : 1 + shift);
    expect(link.carried).toBeLessThan(1.5 * MIB);
  });

  test('reads a payload for a transaction outside the lock, and never uses one that has changed since', async () => {
    const { link, far, near } = await farAndNear();
    const text = 'x'.repeat(2.5 * MIB);
    const put = (value) => commit(near, { actors: [actor(1)], payloads: [payload('input', value)] });
    const get = (tx) => tx.getPayload('prompt', 'actor-1', 'input');
    await put(text);

    const lock = async () => (await near.begin()).rollback();
    const { result, mostBytes } = await longestWaitDuring(readUnderLock(far, get), link, lock);
    expect(result === text).toBe(true);
    expect(mostBytes).toBeLessThan(1.5 * MIB);

    await put(text.slice(-MIB));
    const lost = await far.begin();
    await expect(get(lost)).rejects.toBeInstanceOf(TransactionLost);
    await lost.rollback();
    const held = await near.begin();
    const before = link.carried;
    const again = readUnderLock(far, get);
    await vi.waitFor(() => expect(link.carried - before).toBeGreaterThan(MIB), { timeout: 30_000 });
    await held.commit(changes({ payloads: [payload('input', 'changed')] }));
    expect(await again).toBe('changed');
  });

  test('is not taken for a silent server while a read goes on arriving', async () => {
    const { link, far, near } = await farAndNear();
    await commit(near, { actors: [actor(1)], payloads: [payload('input', 'x'.repeat(MIB))] });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());

    const before = link.carried;
    const reading = far.getPayload('prompt', 'actor-1', 'input');
    for (const part of [0.2, 0.5, 0.8]) {
      while (link.carried - before < part * MIB) await sleep(10);
      vi.advanceTimersByTime(10_000);
    }

    expect(await reading).toHaveLength(MIB);
    expect(link.carried - before).toBeLessThan(1.1 * MIB);
  });
});
