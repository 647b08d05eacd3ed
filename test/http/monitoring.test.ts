import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createMachine } from 'xstate';
import { createHandler } from '../../src/server/index.js';
import { loadTokens } from '../../src/server/tokens.js';
import { openDesk } from '../cli/desk.js';
import { deferred, eventWith, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';
import { bearer, openApi, tokens } from './support.js';

const metrics = 'm'.repeat(43);
const showing = (token) => ({ headers: { Authorization: `Bearer ${token}` } });

describe('/healthz', () => {
  test('it needs no token or known name, writes nothing, and fails once the store is closed', async () => {
    const { app, hr } = await openApi();
    const response = await app.request('http://handraise.svc.test/healthz');
    expect([response.status, await response.json(), await hr.lastSeq()]).toEqual([200, { status: 'ok' }, 0]);
    await hr.close();
    expect((await app.request('/healthz')).status).toBe(503);
  });

  test('a silent store fails it after two seconds, gets one read however many ask, and may come back', async () => {
    const { app, hr, clock } = await openApi();
    const [asked, silence] = [deferred(), deferred()];
    const read = vi.spyOn(hr, 'lastSeq').mockImplementationOnce(() => (asked.resolve(), silence.promise));
    const check = async () => (await app.request('/healthz')).status;
    const first = check();
    await asked.promise;
    await clock.advance(2000);
    expect([await first, await check(), read.mock.calls.length]).toEqual([503, 503, 1]);
    silence.resolve(0);
    await clock.advance(1);
    expect(await check()).toBe(200);
  });
});

describe('/metrics', () => {
  test('it is for the metrics token and the human, and that token opens nothing else', async () => {
    const { app, hr } = await openApi({ tokens: { ...tokens, metrics } });
    const { token: hers } = await hr.people.add('fay');
    const statusOf = async (path, token) => (await app.request(path, showing(token))).status;
    const statuses = [metrics, tokens.human, tokens.agent, hers, ''].map((token) =>
      statusOf('http://handraise.svc.test/metrics', token),
    );
    expect(await Promise.all(statuses)).toEqual([200, 200, 403, 403, 401]);
    expect(await statusOf('/api/inbox', metrics)).toBe(401);
  });

  async function scraped() {
    const { app, hr, session, clock } = await openApi();
    await hr.actors(createMachine({ id: 'odd', initial: 'a"b\\\nc', states: { 'a"b\\\nc': {} } })).get('it');
    await hr.consume('mail', {}, () => {}).stop();
    await session.raise({ title: 'Go?' });
    await clock.advance(1500);
    const response = await app.request('/metrics', { headers: bearer('human') });
    expect(response.headers.get('Content-Type')).toBe('text/plain; version=0.0.4; charset=utf-8');
    return response.text();
  }

  test('it has the stats, with names kept as text, and the manual names each metric', async () => {
    const text = await scraped();
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        'handraise_actors{kind="prompt",state="pending"} 1',
        String.raw`handraise_actors{kind="odd",state="a\"b\\\nc"} 1`,
        'handraise_waiting{what="inbox"} 1',
        'handraise_oldest_wait_seconds{what="inbox"} 1.5',
        'handraise_consumer_lag_seconds{consumer="mail"} 1.5',
        'handraise_overdue_leases 0',
      ]),
    );
    const namesIn = (page) => new Set(page.match(/\bhandraise_[a-z_]+/g));
    expect(namesIn(readFileSync('docs/reference/production.md', 'utf8'))).toEqual(namesIn(text));
  });

  test.skipIf(spawnSync('promtool', ['--version']).error)(
    "promtool takes it, and the manual's alerts",
    async () => {
      const rules = join(scratchFolder(), 'rules.yaml');
      writeFileSync(
        rules,
        /```yaml\n(.*?)```/s.exec(readFileSync('docs/reference/production.md', 'utf8'))[1],
      );
      const check = (input, ...words) =>
        spawnSync('promtool', ['check', ...words], { input, encoding: 'utf8' });
      expect(check(await scraped(), 'metrics')).toMatchObject({ status: 0, stderr: '' });
      expect(check('', 'rules', rules)).toMatchObject({ status: 0 });
    },
  );
});

test("a handler has both below its base path, and an app's sign-in does not open the metrics", async () => {
  const { hr } = await openRuntime();
  vi.stubEnv('HANDRAISE_METRICS_TOKEN', metrics);
  onTestFinished(() => void vi.unstubAllEnvs());
  const handler = createHandler(hr, {
    authenticate: ({ headers }) => headers.has('Cookie') && { by: 'fay' },
  });
  const get = (path, init) => handler(new Request(`https://shop.test/admin/approvals/${path}`, init));
  expect(await (await get('healthz')).json()).toEqual({ status: 'ok' });
  expect(await (await get('metrics', showing(metrics))).text()).toContain('handraise_overdue_leases 0');
  expect((await get('metrics', { headers: { Cookie: 'fay' } })).status).toBe(403);
  expect((await get('metrics')).status).toBe(401);
  expect((await get('api/inbox', showing(metrics))).status).toBe(401);
});

test('the log has each request, even a refused one, and no token wherever a client puts it', async () => {
  const lines = [];
  const { app, hr, session, withToken } = await openApi({ log: (line) => lines.push(line) });
  const { token } = await hr.people.add('fay');
  const { id } = await session.raise({ title: 'Go?', approvers: { people: ['fay'] } });
  await withToken(token)(`/prompts/${id}/approve?token=${token}`, { reason: token });
  await app.request(`/api/prompts/${token}`, showing(`${token}x`));
  await app.request(`/api/${token}`, showing(tokens.human));
  await app.request(`http://${token}.test/`);
  expect(lines).toMatchObject([
    { method: 'POST', route: '/api/prompts/:id/approve', status: 200, role: 'person', by: 'fay' },
    { route: '/api/prompts/:id', status: 401, role: undefined },
    { route: undefined, status: 404, role: 'human' },
    { status: 403 },
  ]);
  expect(JSON.stringify(lines)).not.toMatch(new RegExp(`${token}|${tokens.human}`, 'i'));
});

describe('tokens from the environment', () => {
  const human = 'q+/='.repeat(11);

  test('they open the server, and reach no file, output or notify command', async () => {
    const desk = await openDesk();
    const command = ['sh', '-c', 'env > "$HOME/partial" && mv "$HOME/partial" "$HOME/seen"'];
    writeFileSync(join(desk.home, 'config.yaml'), JSON.stringify({ notify: command }));
    const server = desk.launch([...desk.bin, 'serve', '--port', '0', '--log-requests'], {
      HANDRAISE_HUMAN_TOKEN: `${human}\r\n`,
      HANDRAISE_AGENT_TOKEN: tokens.agent,
      HANDRAISE_METRICS_TOKEN: metrics,
    });
    const [, url] = await server.says('stdout', /(http\S+)\/api, with the token in HANDRAISE_AGENT_TOKEN/);
    const statusOf = async (path, token) => (await fetch(url + path, showing(token))).status;
    expect(await statusOf('/api/inbox', human)).toBe(200);
    expect(await statusOf('/api/inbox', tokens.agent)).toBe(403);
    expect(await statusOf('/metrics', metrics)).toBe(200);
    const second = await desk.launch([...desk.bin, 'serve']).ended;
    expect(second.stdout).toContain(`${url}/ (sign in with the token in HANDRAISE_HUMAN_TOKEN)`);
    await desk.session.raise({ title: 'Go?' });
    await eventWith(desk.hr, { kind: 'notification', to: 'sent' });
    server.signalJob('SIGTERM');

    const { stdout, stderr } = await server.ended;
    expect(
      stderr
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).status),
    ).toEqual([200, 403, 200]);
    const shown = stdout + stderr + readFileSync(join(desk.folder, 'seen'), 'utf8');
    expect([human, tokens.agent, metrics].filter((token) => shown.includes(token))).toEqual([]);
    expect(readdirSync(desk.home).filter((name) => name.endsWith('.token'))).toEqual([]);
  });

  test.each([
    [{ HANDRAISE_HUMAN_TOKEN: '' }, 'HANDRAISE_HUMAN_TOKEN holds no token'],
    [{ HANDRAISE_AGENT_TOKEN: 'short' }, 'HANDRAISE_AGENT_TOKEN holds no token'],
    [
      { HANDRAISE_HUMAN_TOKEN: human, HANDRAISE_AGENT_TOKEN: human },
      "HANDRAISE_AGENT_TOKEN holds the human's",
    ],
    [{ HANDRAISE_HUMAN_TOKEN: human, HANDRAISE_METRICS_TOKEN: human }, 'HANDRAISE_METRICS_TOKEN holds the'],
  ])('%j is refused', async (env, message) => {
    await expect(loadTokens(scratchFolder(), env)).rejects.toThrow(message);
  });
});
