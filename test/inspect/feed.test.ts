import { createInspector } from '@statelyai/inspect';
import { expect, test, vi } from 'vitest';
import { Feed } from '../../src/integrations/inspect/feed.js';
import { startInspector } from '../../src/integrations/inspect/index.js';
import { Messages } from '../../src/integrations/inspect/messages.js';
import { deferred, openRuntime } from '../support/runtime.js';

/** A viewer that takes one message, and no more until it is woken. */
async function stalledViewer() {
  const { hr, session } = await openRuntime();
  const { id } = await session.raise({ title: 'Deploy?' });
  const [stalled, wake, caughtUp, got] = [deferred(), deferred(), deferred(), []];
  const viewer = {
    gone: new AbortController().signal,
    drop: vi.fn(),
    send(text) {
      const message = JSON.parse(text);
      got.push(message);
      if (message.type === '@xstate.snapshot' && message.event.type !== 'xstate.init') caughtUp.resolve();
      stalled.resolve();
      return wake.promise;
    },
  };
  const messages = new Messages(createInspector);
  const feed = new Feed({ snapshots: hr.snapshots, messages, viewer, limit: 1, warn: caughtUp.reject });
  await stalled.promise;
  return { feed, viewer, id, got, catchUp: () => (wake.resolve(), caughtUp.promise) };
}

test('a slow viewer is sent nothing more, and then an actor’s last twenty events with one snapshot', async () => {
  const { feed, id, got, catchUp } = await stalledViewer();
  for (let n = 1; n <= 100; n++) feed.hear({ kind: 'prompt', id, seq: n, event: `e${n}` });
  expect(got).toHaveLength(1);

  await catchUp();

  const events = Array.from({ length: 20 }, (_, n) => `e${81 + n}`);
  expect(got.slice(2).map(({ event }) => event.type)).toEqual([...events, 'e100']);
});

test('a viewer that falls over 10,000 actors behind is dropped', async () => {
  const { feed, viewer } = await stalledViewer();
  for (let n = 0; n < 10_000; n++) feed.hear({ kind: 'prompt', id: `${n}`, event: 'raise' });
  expect(viewer.drop).not.toHaveBeenCalled();

  feed.hear({ kind: 'prompt', id: 'one more', event: 'raise' });

  expect(viewer.drop).toHaveBeenCalledOnce();
});

test('a large context is left out', () => {
  const snapshot = { status: 'active', value: 'on', context: { text: 'x'.repeat(70_000) } };
  const message = new Messages(createInspector).snapshot({ kind: 'k', id: 'i', snapshot }, 'k/i');
  expect(JSON.parse(message).snapshot.context).toEqual({ omitted: 'The context is over 64 KiB.' });
});

test('without the package, the error says what to install', async () => {
  const { hr } = await openRuntime();
  vi.doMock('@statelyai/inspect', () => Promise.reject(new Error('Cannot find package')));
  await expect(startInspector(hr)).rejects.toMatchObject({
    code: 'cannot_start',
    message: expect.stringContaining('npm install @statelyai/inspect'),
  });
});
