import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bearer, openApi, refusal, routesOf, tokens } from './support.js';

const AGENT_MAY = [
  ...['ask', 'question', 'guard'].map((verb) => `POST /api/sessions/:session/${verb}`),
  ...['wait', 'withdraw', 'heartbeat', 'succeed', 'fail'].map(
    (verb) => `POST /api/sessions/:session/prompts/:id/${verb}`,
  ),
  'GET /api/conches/:name',
  ...['acquire', 'enqueue', 'leave'].map((verb) => `POST /api/conches/:name/${verb}`),
  ...['heartbeat', 'hold', 'resume', 'release', 'mark-awaiting-human', 'resolve-awaiting-human'].map(
    (verb) => `POST /api/conches/:name/turn/${verb}`,
  ),
  'GET /api/boards/:board/tasks',
  'GET /api/boards/:board/tasks/:id',
  'POST /api/boards/:board/tasks',
  'POST /api/boards/:board/claim',
  ...['heartbeat', 'complete', 'request-review', 'fail', 'block'].map(
    (verb) => `POST /api/boards/:board/tasks/:id/attempt/${verb}`,
  ),
];

const PERSON_MAY = [
  ...['inbox', 'inbox/live', 'prompts', 'prompts/:id', 'grants', 'events', 'view/overview', 'view/item'].map(
    (path) => `GET /api/${path}`,
  ),
  ...['approve', 'deny', 'reply', 'settle'].map((verb) => `POST /api/prompts/:id/${verb}`),
  'GET /api/view/grants',
  'GET /api/view/frame',
  'GET /api/view/ended',
  'GET /api/view/past',
  'POST /api/grants/:id/revoke',
  'GET /api/boards/:board/tasks/:id/diff',
  ...['comment', 'unblock', 'accept', 'request-changes'].map(
    (verb) => `POST /api/boards/:board/tasks/:id/${verb}`,
  ),
];

const apiRoutesOf = (app) =>
  routesOf(app).filter((route) => !['GET /healthz', 'GET /metrics'].includes(route));

async function routesNotAnswering(status, app, headers) {
  const others = [];
  for (const route of apiRoutesOf(app)) {
    const [method, path] = route.split(' ');
    const response = await app.request(path.replaceAll(/:\w+/g, 'x'), { method, headers });
    if (response.status !== status) others.push(route);
    await response.body?.cancel();
  }
  return new Set(others);
}

/** A pending prompt, and the way to try an approval that must be refused without a trace. */
async function withPrompt(options) {
  const api = await openApi(options);
  const { id } = await api.session.raise({ title: 'Deploy?' });
  const before = await api.hr.lastSeq();
  async function refused({ base = 'http://localhost', headers, ...init }) {
    const response = await api.app.request(`${base}/api/prompts/${id}/approve`, {
      method: 'POST',
      headers: { ...bearer('human'), ...headers },
      ...init,
    });
    expect(await api.hr.lastSeq()).toBe(before);
    return [response.status, (await response.json()).error.code];
  }
  return { ...api, id, refused };
}

describe('every route', () => {
  test("is closed to the agent's token, unless it is on the list", async () => {
    const { app } = await openApi();
    expect(await routesNotAnswering(403, app, bearer('agent'))).toEqual(new Set(AGENT_MAY));
  });

  test("is closed to a person's token, unless it is on their list", async () => {
    const { hr, app } = await openApi();
    const headers = { Authorization: `Bearer ${(await hr.people.add('fay')).token}` };
    expect(await routesNotAnswering(403, app, headers)).toEqual(new Set(PERSON_MAY));
  });

  test("is closed to an agent's own token outside its sessions and boards, but for a conch's", async () => {
    const { hr, app } = await openApi();
    const { token } = await hr.people.addAgent('billing', { sessions: 'billing', boards: 'billing' });
    const conches = AGENT_MAY.filter((route) => route.includes('/conches/'));
    expect(await routesNotAnswering(403, app, { Authorization: `Bearer ${token}` })).toEqual(
      new Set(conches),
    );
  });

  test('needs a token', async () => {
    const { app } = await openApi();
    expect(await routesNotAnswering(401, app, {})).toEqual(new Set());
  });

  test('is in the docs, under the token that it needs', async () => {
    const { app } = await openApi();
    const [, forAgent, forHuman] = readFileSync('docs/reference/http-api.md', 'utf8').split(
      /^## The \w+'s routes$/m,
    );
    const listed = (text) =>
      [...text.matchAll(/^\| `(GET|POST) (\S+)`/gm)].map(([, method, path]) => `${method} /api${path}`);
    const humans = apiRoutesOf(app).filter(
      (route) => !AGENT_MAY.includes(route) && !route.includes(' /api/view'),
    );
    expect(new Set(listed(forAgent))).toEqual(new Set(AGENT_MAY));
    expect(new Set(listed(forHuman))).toEqual(new Set(humans));
  });
});

describe('a refusal changes nothing', () => {
  test('for a wrong token', async () => {
    const { refused } = await withPrompt();
    for (const Authorization of [
      '',
      'Bearer',
      'Bearer x',
      `Bearer ${tokens.human}h`,
      `Basic ${tokens.human}`,
    ])
      expect(await refused({ headers: { Authorization } })).toEqual([401, 'unauthorized']);
    expect(await refused({ headers: bearer('agent') })).toEqual([403, 'forbidden']);
  });

  test('for a foreign host or origin', async () => {
    const { refused } = await withPrompt();
    for (const base of ['http://other.test', 'http://localhost.other.test', 'http://127.0.0.1.other.test'])
      expect(await refused({ base, headers: { Origin: base } })).toEqual([403, 'foreign_host']);
    for (const Origin of ['https://other.test', 'http://localhost:8080', 'null'])
      expect(await refused({ headers: { Origin } })).toEqual([403, 'foreign_origin']);
  });

  test('for a malformed body', async () => {
    const { refused } = await withPrompt();
    for (const body of [
      '{',
      '[]',
      'null',
      'by=ann',
      '{"input":9007199254740993}',
      Buffer.from('{"by":"é"}', 'latin1'),
    ])
      expect(await refused({ body })).toEqual([400, 'malformed_body']);
  });

  test('for an oversized body, with a length or in chunks', async () => {
    const { hr, onPort } = await openApi();
    const { agent } = await onPort();
    const inChunks = (text) => ({ body: new Blob([text]).stream(), duplex: 'half' });
    const body = `{"title":"Big"}${' '.repeat(9 * 1024 * 1024)}`;
    expect(await agent('/boards/default/tasks', {}, { body })).toEqual(refusal('body_too_large'));
    expect(await agent('/boards/default/tasks', {}, inChunks(body))).toEqual(refusal('body_too_large'));
    expect(await hr.lastSeq()).toBe(0);
    expect(await agent('/boards/default/tasks', {}, inChunks('\uFEFF{"title":"Small"}\r\n'))).toMatchObject({
      title: 'Small',
    });
  });

  test('for a field that would reach further than an agent may', async () => {
    const { hr, agent } = await openApi();
    const tries = [
      ['/boards/b/tasks', { title: 't', workspace: { folder: '.' } }, 'workspace'],
      ['/boards/b/tasks', { title: 't', workspace: 'worktree' }, 'workspace'],
      ['/boards/b/claim', { worker: 'w', detached: false }, 'detached'],
      ['/sessions/s/ask', { title: 't', by: 'ann' }, 'by'],
      ['/sessions/s/ask', { title: 't', schema: {} }, 'schema'],
      ['/sessions/s/ask', { title: 't', expiresIn: 30 }, 'ambiguous'],
      ['/conches/c/acquire', { session: 's', skip: true }, 'skip'],
    ];
    for (const [path, body, why] of tries)
      expect(await agent(path, body)).toEqual(refusal('invalid_argument', why));
    expect(await agent('/sessions/s/ask', { title: 't', wait: '6m' })).toEqual(
      refusal('limit_exceeded', '5m'),
    );
    expect(await hr.lastSeq()).toBe(0);
  });
});

describe('the page', () => {
  const files = { 'index.html': 'the page' };

  test('needs no token, runs only its own scripts, and is all that is served', async () => {
    const { app } = await openApi({ files });
    const response = await app.request('/');
    expect(await response.text()).toBe('the page');
    expect(response.headers.get('Content-Security-Policy')).toMatch(
      /^default-src 'none'; script-src 'self' 'sha256-[^' ]+';/,
    );
    expect(await (await app.request('/..%2Fpackage.json')).json()).toEqual(refusal('not_found'));
  });

  test('works behind a proxy, whether or not that passes on its name and its prefix', async () => {
    const publicUrl = new URL('https://me.test/hands');
    const { app } = await openApi({ files, publicUrl });
    const headers = { ...bearer('human'), Origin: publicUrl.origin };
    for (const base of [
      'http://me.test/hands',
      'http://me.test',
      'http://127.0.0.1:1/hands',
      'http://[::1]:1',
    ]) {
      expect(await (await app.request(`${base}/`)).text()).toBe('the page');
      expect(await (await app.request(`${base}/api/inbox`, { headers })).json()).toEqual([]);
    }
    expect(await (await app.request('http://me.test/hands')).text()).toBe('the page');
  });
});
