import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { createHandler } from '../../src/server/index.js';
import { mountedPath } from '../../src/server/mounted-path.js';
import { deferred } from '../support/runtime.js';
import { mounted, onPort } from './mounted.js';
import { openApi, refusal, routesOf } from './support.js';

const BASES = ['', '/approvals', '/a/b c', '/api', '/api/handraise', '/api/inbox', '/v1/api/boards/x'];
const STREAMS = ['/api/events', '/api/inbox/live', '/api/view/overview'];

const outcomeOf = async (response) => [response.status, (await response.json()).error?.code];

describe('the base path', () => {
  const pathOf = (path, init) => mountedPath(new Request(`http://app.test${path}`, init), ['page.js']);

  test.for(BASES)('"%s" leads to every route, to the page and to its files', async (base) => {
    for (const route of routesOf((await openApi()).app).filter((one) => one.includes(' /api/'))) {
      const [method, pattern] = route.split(' ');
      // A board or a task may well be named "api". No person reaches a session's routes.
      const path = pattern.replace(':session', 's').replaceAll(/:\w+/g, 'api');
      expect([pathOf(base + path, { method }), pathOf(`${base}${path}/`, { method })]).toEqual([path, path]);
    }
    const headers = { Accept: 'text/html,*/*' };
    expect([pathOf(base, { headers }), pathOf(`${base}/`, { headers })]).toEqual(['/', '/']);
    expect(pathOf(`${base}/page.js`)).toBe('/page.js');
  });

  test('is the page for a client that is no browser too, and a misspelt route is not', () => {
    for (const base of ['/approvals', '/approvals/', '/api/handraise']) expect(pathOf(base)).toBe('/');
    expect(pathOf('/api/handraise/api/inbocks')).toBe('/api/inbocks');
  });
});

describe('the sign-in', () => {
  test('says who answers, whatever the body says', async () => {
    const { hr, send, ask } = await mounted();
    const { id } = await ask('acme/chat', 'Refund?');
    const body = '{"by": "boss", "groups": ["finance"]}';
    const response = await send(`/x/api/prompts/${id}/approve`, { method: 'POST', body });
    expect(await response.json()).toEqual({ status: 'recorded' });
    expect((await hr.prompts.get(id)).decisions).toMatchObject([{ by: 'ann', via: 'http' }]);
  });

  test.for([
    ['gives nothing', () => undefined, 0],
    ['gives null', async () => null, 0],
    ['gives true', () => true, 1],
    ['gives no name', () => ({ by: undefined, groups: ['acme'] }), 1],
    ['gives groups that are no list', () => ({ by: 'ann', groups: 'acme' }), 1],
    ['gives a response', () => new Response('No.', { status: 401 }), 1],
    ['rejects', () => Promise.reject(new Error('The secret database is down.')), 1],
    ['throws', () => JSON.parse('secret'), 1],
  ])('lets nobody in if it %s', async ([, authenticate, warningCount]) => {
    const { hr, send, ask, warnings } = await mounted({ authenticate });
    const { id } = await ask('acme/chat', 'Refund?');
    const before = await hr.lastSeq();
    for (const route of routesOf((await openApi()).app).filter((one) => one.includes(' /api/'))) {
      const [method, path] = route.split(' ');
      const response = await send(`/x${path.replaceAll(/:\w+/g, id)}`, { method });
      expect([response.status, await response.json()]).toEqual([401, refusal('unauthorized', 'Nobody')]);
    }
    expect(await hr.lastSeq()).toBe(before);
    expect(warnings).toHaveLength(warningCount);
  });

  test("is given the framework's own request", async () => {
    const { handler } = await mounted({ authenticate: (request) => request.user });
    const request = Object.assign(new Request('http://app.test/api/inbox'), { user: { by: 'ann' } });
    expect((await handler(request)).status).toBe(200);
  });

  test('reaches no more than an inbox', async () => {
    const { send } = await mounted();
    expect(await outcomeOf(await send('/api/actors'))).toEqual([403, 'forbidden']);
    expect(await outcomeOf(await send('/api/sessions/s/ask', { method: 'POST' }))).toEqual([
      403,
      'forbidden',
    ]);
  });

  test.for(STREAMS)('ends %s when it ends itself', async (path) => {
    const { users, send, ask } = await mounted();
    const response = await send(path);
    users.delete('ann');
    await ask('acme/chat', 'Refund?');
    expect(await response.text()).not.toMatch(/Refund|prompt/);
  });

  test('is required, as is an open runtime', async () => {
    const { hr } = await mounted();
    expect(() => createHandler(hr, {})).toThrow(/authenticate/);
    expect(() => createHandler(Promise.resolve(hr), { authenticate() {} })).toThrow(/await open/);
  });
});

describe('another site', () => {
  test.for([
    { 'Sec-Fetch-Site': 'cross-site' },
    { 'Sec-Fetch-Site': 'same-site', Origin: 'http://blog.app.test' },
    { Origin: 'https://other.test' },
    { Origin: 'http://app.test:8080' },
    { Origin: 'null' },
    { Origin: 'http://app.test', 'X-Forwarded-Proto': 'https' },
    { Origin: 'http://other.test', 'X-Forwarded-Host': 'other.test' },
  ])('can neither write, read nor listen with %o', async (headers) => {
    const { hr, send, ask } = await mounted();
    const { id } = await ask('acme/chat', 'Refund?');
    const answer = await send(`/x/api/prompts/${id}/approve`, { method: 'POST', headers });
    const reads = await Promise.all(['/api/inbox', ...STREAMS].map((path) => send(`/x${path}`, { headers })));
    for (const response of [answer, ...reads])
      expect(await outcomeOf(response)).toEqual([403, 'foreign_origin']);
    expect((await hr.prompts.get(id)).state).toBe('pending');
  });

  test.for([
    { 'Sec-Fetch-Site': 'same-origin', Origin: 'https://shop.test' },
    { Origin: 'http://app.test' },
    { Origin: 'https://app.test' },
    { Origin: 'https://shop.test', Host: 'shop.test:443' },
    {
      Origin: 'https://shop.test',
      'X-Forwarded-Host': 'shop.test, inner.test',
      'X-Forwarded-Proto': 'https',
    },
  ])('is told from the app behind a proxy, with %o', async (headers) => {
    const { send, ask } = await mounted();
    const { id } = await ask('acme/chat', 'Refund?');
    const response = await send(`/x/api/prompts/${id}/approve`, { method: 'POST', headers });
    expect(await response.json()).toEqual({ status: 'recorded' });
  });
});

test("a tenant neither sees nor answers another's prompts", async () => {
  const { hr, send, ask, users } = await mounted();
  const [{ id }, own] = [await ask('acme/chat', 'Refund?'), await ask('globex/chat', 'Ship?')];
  const read = async (path, init) => (await send(`/api${path}`, { as: 'gus', ...init })).json();
  for (const path of ['/inbox', '/prompts']) expect(await read(path)).toMatchObject([{ id: own.id }]);
  for (const path of [`/prompts/${id}`, `/view/item?id=${id}`])
    expect(await read(path)).toEqual(refusal('not_found'));
  users.set('loner', { by: 'loner' });
  for (const as of ['gus', 'loner']) {
    expect(await read(`/prompts/${id}/approve`, { method: 'POST', as })).toEqual({
      status: 'forbidden',
      reason: expect.not.stringContaining('acme'),
    });
  }

  for (const path of ['/api/events?after=0', '/api/inbox/live', '/api/view/overview']) {
    const { body } = await send(path, { as: 'gus' });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    const [hidden, last] = [await ask('acme/chat', path), await ask('globex/chat', path)];
    let text = '';
    for (let chunk; !text.includes(last.id) && !(chunk = await reader.read()).done;) text += chunk.value;
    expect(text).toContain(last.id);
    expect(text).not.toMatch(new RegExp(`${id}|${hidden.id}|acme`));
    await reader.cancel();
  }
  expect((await hr.prompts.get(id)).state).toBe('pending');
});

test("the limits and errors are the server's", async () => {
  const { send } = await mounted();
  const post = async (body) => outcomeOf(await send('/x/api/prompts/p/approve', { method: 'POST', body }));
  expect(await post('{')).toEqual([400, 'malformed_body']);
  expect(await post(' '.repeat(9 * 1024 * 1024 + 1))).toEqual([413, 'body_too_large']);
  expect(await outcomeOf(await send('/x/api/prompts?limit=many'))).toEqual([400, 'invalid_argument']);
});

test('streams end as the grace of a close begins, so the server stops while a call goes on', async () => {
  const { hr, handler, send } = await mounted({ config: { rules: [{ allow: 'slow' }] } });
  const { server, url } = await onPort(handler);
  const streams = await Promise.all(
    STREAMS.map((path) => fetch(url + path, { headers: { Cookie: 'user=ann' } })),
  );
  const [started, finished] = [deferred(), deferred()];
  const call = hr.session('s').guard({ tool: 'slow', key: 'k' }, () => (started.resolve(), finished.promise));
  await started.promise;

  server.keepAliveTimeout = 0;
  const stopped = once(server.close(), 'close');
  const closed = hr.close({ grace: '1m' });
  await Promise.all([stopped, ...streams.map((stream) => stream.text())]);
  expect(await outcomeOf(await send('/api/inbox/live'))).toEqual([503, 'closed']);
  finished.resolve();
  expect(await call).toMatchObject({ status: 'succeeded' });
  await closed;
});
