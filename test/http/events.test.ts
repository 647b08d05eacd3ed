import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HandraiseError } from '../../src/base/error.js';
import { bearer, openApi, refusal } from './support.js';

async function follow(human, query = '', headers = {}) {
  const { until } = await human.follow(`/events${query}`, headers);
  const seqsTo = async (last) =>
    [...(await until(`id: ${last}\ndata`)).matchAll(/^data: (.*)$/gm)].map(
      ([, json]) => JSON.parse(json).seq,
    );
  return { until, seqsTo };
}

const add = (hr, title = 'Task') => hr.board().add({ title });

test('a stream starts now with a cursor, or resumes from one, and the header is the later word', async () => {
  const { hr, human } = await openApi();
  await Promise.all([add(hr), add(hr)]);
  const fromNow = await follow(human);
  const fromQuery = await follow(human, '?after=0');
  const fromHeader = await follow(human, '?after=0', { 'Last-Event-ID': '1' });
  const prompts = await follow(human, '?after=0&kind=prompt');
  await hr.session('s').raise({ title: 'Two\n\nid: 9\ndata: lines' });
  expect(await fromNow.until('\n\n')).toMatch(/^id: 2\n\n/);
  expect(await fromNow.seqsTo(3)).toEqual([3]);
  expect(await fromQuery.seqsTo(3)).toEqual([1, 2, 3]);
  expect(await fromHeader.seqsTo(3)).toEqual([2, 3]);
  expect(await prompts.seqsTo(3)).toEqual([3]);
});

test('a stream takes the states to be entered as a list with commas', async () => {
  const { hr, human } = await openApi();
  const { id } = await add(hr);
  await hr.board().block(id, { reason: 'Why?' });
  await hr.board().comment(id, 'Still blocked.');
  await hr.board().cancel(id);
  const stream = await follow(human, '?after=0&kind=task&entered=blocked,cancelled');
  expect(await stream.seqsTo(4)).toEqual([2, 4]);
});

test("the live inbox sends its promised fields, and nothing of the page's", async () => {
  const { hr, human, session } = await openApi();
  const stream = await human.follow('/inbox/live');
  await stream.until('\n\n');
  await add(hr);
  const { id } = await session.raise({ title: 'Deploy?' });
  const messages = [...(await stream.until(id)).matchAll(/^data: (.*)$/gm)].map(([, json]) =>
    JSON.parse(json),
  );
  expect(messages).toEqual([
    { isSnapshot: true, items: [], gone: [], hasMore: false },
    { items: [expect.objectContaining({ id, title: 'Deploy?' })], gone: [], hasMore: false },
  ]);
});

test('a cursor that is no number, or from another store, is refused', async () => {
  const { human } = await openApi();
  expect(await human('/events?after=soon')).toEqual(refusal('invalid_argument', 'after'));
  expect(await human('/events?after=7')).toEqual(refusal('invalid_argument', 'another store'));
});

test('a reader that stalls is not buffered for, and later misses nothing', async () => {
  const { hr, human } = await openApi();
  const subscriptions = [];
  const events = hr.events.bind(hr);
  hr.events = (filter) => ({
    subscribe: (observer) => subscriptions[subscriptions.push(events(filter).subscribe(observer)) - 1],
  });
  const stream = await follow(human);
  // These fill the pipe between the two.
  for (let count = 0; count < 10; count++) await add(hr).then(() => nextTurn());
  await Promise.all(Array.from({ length: 600 }, () => add(hr)));
  expect(subscriptions.map(({ closed }) => closed)).toEqual([true]);
  expect(await stream.seqsTo(610)).toEqual(Array.from({ length: 610 }, (_, index) => index + 1));
});

test('a silent stream is kept alive', async () => {
  const { human } = await openApi();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  const stream = await follow(human);
  await stream.until('id: 0');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(await stream.until('alive')).toBe('id: 0\n\n: keep-alive\n\n');
});

test("a fault of the store is a refusal of the page's stream, or later its quiet end", async () => {
  const { hr, app, human } = await openApi();
  const logged = vi.spyOn(console, 'error');
  const fault = new HandraiseError('store_failed', 'The disk is gone.');
  vi.spyOn(hr, 'inbox').mockRejectedValueOnce(fault);
  expect(await human('/view/overview')).toEqual(refusal('store_failed', 'The disk is gone.'));

  const response = await app.request('/api/view/overview', { headers: bearer('human') });
  vi.spyOn(hr.prompts, 'get').mockRejectedValue(fault);
  await hr.session('s').raise({ title: 'Unreadable' });
  expect((await response.text()).match(/^data: /gm)).toHaveLength(1);
  expect(logged).not.toHaveBeenCalled();
});
