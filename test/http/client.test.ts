import { createElement, StrictMode, useSyncExternalStore } from 'react';
import { act, create } from 'react-test-renderer';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createClient, HttpError } from '../../src/client/index.js';
import { mounted, onPort } from './mounted.js';
import { openApi, tokens } from './support.js';

/** A client of a mounted handler. The test may put another `route.to` in its way. */
async function withClient(options) {
  const app = await mounted(options);
  const route = { to: app.handler };
  const signals = [];
  const client = createClient({
    url: 'http://app.test/approvals/',
    headers: async () => ({ Cookie: 'user=ann' }),
    fetch: async (url, init) => (signals.push(init.signal), route.to(new Request(url, init))),
  });
  return { ...app, client, route, signals };
}

/** Subscribes, and gives the way to wait for a state. */
function watch(inbox) {
  let check = () => {};
  onTestFinished(inbox.subscribe(() => check()));
  return (status, titles) =>
    new Promise((resolve) => {
      check = () => {
        const state = inbox.getSnapshot();
        if (state.status === status && String(state.items.map(({ title }) => title)) === String(titles))
          resolve(state);
      };
      check();
    });
}

function fakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => vi.useRealTimers());
}

test("it reads and answers prompts and grants, with the library's receipts", async () => {
  const { hr, session, client } = await withClient({ config: {} });
  const call = await session.raise({ title: 'Refund?', tool: 'refund', input: { order: 17 } });
  const other = await session.raise({ title: 'Delete?' });
  const question = await session.question({ title: 'Which?', wait: 0 });

  expect(await client.inbox()).toEqual(await hr.inbox());
  const { digest } = await client.prompts.get(call.id);
  const recorded = { status: 'recorded' };
  expect(await client.prompts.approve(call.id, { digest, remember: 'session' })).toEqual(recorded);
  expect(await client.prompts.deny(call.id)).toMatchObject({ status: 'conflict' });
  expect(await client.prompts.deny(other.id, { reason: 'No.' })).toEqual(recorded);
  expect(await client.prompts.reply(question.id, 'Blue')).toEqual(recorded);
  expect(await client.prompts.settle('gone', { as: 'done' })).toEqual({ status: 'notFound' });
  expect(await client.prompts.list({ state: ['denied', 'pending'], limit: undefined })).toMatchObject([
    { id: other.id },
  ]);
  for (const id of ['a/b?c', '']) expect(await client.prompts.get(id)).toBeUndefined();
  const [grant] = await client.grants.list();
  expect(await client.grants.revoke(grant.id)).toEqual(recorded);
});

test('it answers tasks', async () => {
  const { hr, client } = await withClient({ config: {} });
  const [board, remote] = [hr.board('api'), client.board('api')];
  const { id } = await board.add({ title: 'Write it' });
  const attempt = async () => (await board.claim({ worker: 'w' })).attempt;
  const recorded = { status: 'recorded' };
  await board.block(id, { reason: 'Wait.' });
  expect(await remote.comment(id, 'Soon.')).toMatchObject(recorded);
  expect(await remote.unblock(id, { note: 'Go.' })).toMatchObject(recorded);
  await (await attempt()).requestReview();
  expect(await remote.diff(id)).toBeUndefined();
  expect(await remote.requestChanges(id, { feedback: 'Shorter.' })).toMatchObject(recorded);
  await (await attempt()).requestReview();
  expect(await remote.accept(id)).toMatchObject(recorded);
  expect((await board.get(id)).state).toBe('done');
});

test('it reaches `handraise serve` with a token', async () => {
  const api = await openApi();
  await api.session.raise({ title: 'Deploy?' });
  const { url } = await api.onPort();
  const client = createClient({ url, headers: { Authorization: `Bearer ${tokens.human}` } });
  await watch(client.liveInbox())('live', ['Deploy?']);
  await expect(createClient({ url }).inbox()).rejects.toMatchObject({ status: 401, code: 'unauthorized' });
});

test("it tells a proxy's page, a wrong address and a redirect to the sign-in from an answer", async () => {
  const { url } = await onPort((request) => {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith('/guarded')) return Response.redirect(new URL('/login', request.url));
    return new Response('<html>', { status: pathname.startsWith('/down') ? 502 : 200 });
  });
  const faultAt = (base) =>
    createClient({ url: url + base })
      .prompts.approve('p')
      .catch((error) => error);
  expect(await faultAt('/down')).toBeInstanceOf(HttpError);
  expect(await faultAt('/down')).toMatchObject({ status: 502, code: 'unexpected_response' });
  expect((await faultAt('/wrong')).message).toContain('/wrong/api/prompts/p/approve is not handraise');
  expect(await faultAt('/guarded')).toMatchObject({ status: 401, code: 'unauthorized' });
});

describe('the live inbox', () => {
  test('follows whole items, and keeps those that did not change', async () => {
    const { hr, client, ask } = await withClient();
    const { id } = await hr
      .session('acme/chat')
      .raise({ title: 'One', input: { text: 'é\n'.repeat(99_999) } });
    const until = watch(client.liveInbox());
    const first = await until('live', ['One']);
    expect(first).toMatchObject({ person: { by: 'ann', groups: ['acme'] }, items: await client.inbox() });
    await ask('globex/chat', 'Not hers');
    await ask('acme/chat', 'Two');
    expect((await until('live', ['One', 'Two'])).items[0]).toBe(first.items[0]);
    await hr.prompts.approve(id);
    await until('live', ['Two']);
  });

  test('is stale while the server is away, and catches up from the next', async () => {
    const { hr, client, ask, route, another } = await withClient();
    const { id } = await ask('acme/chat', 'One');
    fakeTime();
    const until = watch(client.liveInbox());
    await until('live', ['One']);
    await hr.close();
    expect((await until('stale', ['One'])).error).toBeInstanceOf(Error);

    const next = await mounted({ runtime: another });
    await next.hr.prompts.deny(id);
    await next.ask('acme/chat', 'Two');
    route.to = next.handler;
    await vi.advanceTimersByTimeAsync(1000);
    expect((await until('live', ['Two'])).error).toBeUndefined();
  });

  test('is stale when a stream falls silent, and unchanged by a keep-alive', async () => {
    const { client, route } = await withClient();
    const { readable, writable } = new TextEncoderStream();
    route.to = () => new Response(readable, { headers: { 'Content-Type': 'text/event-stream' } });
    const writer = writable.getWriter();
    const say = (fields) =>
      writer.write(`data: ${JSON.stringify({ items: [], gone: [], hasMore: false, ...fields })}\n\n`);
    fakeTime();
    const inbox = client.liveInbox();
    const until = watch(inbox);
    await say({ isSnapshot: true });
    const state = await until('live', []);
    await vi.advanceTimersByTimeAsync(20_000);
    await say({});
    await vi.advanceTimersByTimeAsync(20_000);
    expect(inbox.getSnapshot()).toBe(state);
    await vi.advanceTimersByTimeAsync(6000);
    expect((await until('stale', [])).error.message).toContain('silent');
  });

  test('is emptied by a sign-out, and comes back with a sign-in', async () => {
    const { users, client, ask } = await withClient();
    await ask('acme/chat', 'One');
    fakeTime();
    const until = watch(client.liveInbox());
    await until('live', ['One']);
    const ann = users.get('ann');
    users.delete('ann');
    await ask('acme/chat', 'Two');
    await until('stale', ['One']);
    await vi.advanceTimersByTimeAsync(1000);
    expect((await until('refused', [])).person).toBeUndefined();
    users.set('ann', ann);
    await vi.advanceTimersByTimeAsync(5000);
    await until('live', ['One', 'Two']);
  });

  test('has a stream only while it has subscribers, and one for them all', async () => {
    const { client, signals } = await withClient();
    const initial = [{ id: 'p', title: 'Rendered' }];
    const { subscribe, getSnapshot, getServerSnapshot } = client.liveInbox({ initial });
    const rendered = getServerSnapshot();
    expect([rendered, signals]).toEqual([{ status: 'connecting', items: initial, hasMore: false }, []]);
    const leaveFirst = subscribe(() => {});
    let leaveLast;
    await new Promise((resolve) => (leaveLast = subscribe(resolve)));
    expect(getSnapshot()).toMatchObject({ status: 'live', items: [] });
    expect(getServerSnapshot()).toBe(rendered);
    leaveFirst();
    expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
    leaveLast();
    expect([signals[0].aborted, getSnapshot().status]).toEqual([true, 'stale']);
  });

  test('draws a React component', async () => {
    vi.stubGlobal('IS_REACT_ACT_ENVIRONMENT', true);
    vi.spyOn(console, 'error').mockImplementation((message) => expect(message).toContain('deprecated'));
    const { client, ask } = await withClient();
    const inbox = client.liveInbox();
    function Titles() {
      const { status, items } = useSyncExternalStore(
        inbox.subscribe,
        inbox.getSnapshot,
        inbox.getServerSnapshot,
      );
      return `${status}: ${items.map(({ title }) => title).join()}`;
    }
    let tree;
    await act(async () => {
      tree = create(createElement(StrictMode, null, createElement(Titles)));
    });
    await act(() => ask('acme/chat', 'Refund?').then(() => watch(inbox)('live', ['Refund?'])));
    expect(tree.toJSON()).toBe('live: Refund?');
    await act(async () => tree.unmount());
  });
});
