import { describe, expect, test, vi } from 'vitest';
import { KnownState } from '../../src/adapters/store/postgres/known-state.js';
import { eventWith, opened, openRuntime } from '../support/runtime.js';
import { hasNoServer, scratchStore } from './support.js';
import { wireTo } from './wire.js';

describe.skipIf(hasNoServer)('while the server is away', () => {
  test('a signal or a wait ends each request, and only a withdrawal is stored later', async () => {
    const { url } = scratchStore();
    const wire = await wireTo(url);
    const near = await openRuntime({ store: url, config: { rules: [{ allow: 'pay' }] } });
    const { hr, session } = await near.another({ store: wire.url });
    const controller = new AbortController();
    const { signal } = controller;
    const asked = await opened((onOpen) => session.ask({ title: 'Stored?', signal, onOpen }));
    const run = vi.fn();
    // A writer that has just heard from the server may send a commit at once, and that would be in doubt.
    vi.spyOn(KnownState.prototype, 'isRecent', 'get').mockReturnValue(false);
    wire.down();

    const outcomes = Promise.allSettled([
      asked.outcome,
      session.ask({ title: 'Go?', signal }),
      session.question({ title: 'Where?', wait: 0 }),
      session.guard({ tool: 'pay', key: 1, signal }, run),
      hr.conch().acquire(session, { wait: 0 }),
      hr.board().work({ handler: run, signal }),
    ]);
    controller.abort();
    expect((await outcomes).map(({ value, reason }) => value?.status ?? reason.code)).toEqual([
      'pending',
      'cancelled',
      'store_busy',
      // Only the server could tell that the call has not run.
      'store_busy',
      'timedOut',
      'stopped',
    ]);

    wire.up();
    await eventWith(near.hr, { id: asked.id, to: 'cancelled' });
    await hr.close();
    expect(await near.hr.prompts.list()).toHaveLength(1);
    expect(await near.hr.conch().status()).toMatchObject({ state: 'idle' });
    expect(run).not.toHaveBeenCalled();
  });
});
