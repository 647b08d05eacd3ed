import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runningServer } from '../../src/adapters/files/running-server.js';
import { startServer } from '../../src/server/start.js';
import { loadTokens } from '../../src/server/tokens.js';
import { openDesk } from '../cli/desk.js';
import { eventWith, openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

async function serve(desk, ...flags) {
  const server = desk.start('serve', '--port', '0', ...flags);
  const [link, url, token] = await server.says('stdout', /(http\S+)\/#token=(\S+)(?=\n)/);
  return { ...server, link, url, headers: { Authorization: `Bearer ${token}` } };
}

async function inProcess() {
  const { hr, home } = await openRuntime();
  async function start(more = {}) {
    const server = await startServer({
      hr,
      location: { home },
      host: '127.0.0.1',
      port: 0,
      warn: expect.unreachable,
      ...more,
    });
    if (server.close) onTestFinished(server.close);
    return server;
  }
  return { home, start };
}

test('a second serve points at the first, a killed one is replaced, and a signal ends open requests', async () => {
  const desk = await openDesk();
  const first = await serve(desk, '--public-url', 'https://me.test/hands/');
  expect(first.url).toBe('https://me.test/hands');
  expect(await runningServer(desk.home)).toMatchObject({ url: first.url });
  expect(await desk.handraise('serve', '--port', '0')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(first.link),
  });

  first.signalJob('SIGKILL');
  await first.ended;
  expect(await runningServer(desk.home)).toBeUndefined();
  const { url, headers, signalJob, ended } = await serve(desk);
  expect(headers).toEqual(first.headers);

  const stream = (await fetch(`${url}/api/events`, { headers })).text().catch(() => 'cut');
  const body = '{"title":"Go?","wait":"5m"}';
  const poll = fetch(`${url}/api/sessions/s/ask`, { method: 'POST', headers, body }).catch(() => 'cut');
  await eventWith(desk.hr, { event: 'raise' });
  signalJob('SIGTERM');
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
  await stream;
  expect(await poll).toBe('cut');
  expect(await desk.hr.inbox()).toMatchObject([{ state: 'pending' }]);
});

test('a guarded command gets no token, even if it names another store', async () => {
  const { hr, session, launch, bin } = await openDesk();
  const guarded = session.guard(
    { tool: 'shell', key: null, onOpen: ({ id }) => hr.prompts.approve(id) },
    (_, { env }) => launch([...bin, 'serve', '--port', '0', '--store', ':memory:'], env).ended,
  );
  expect((await guarded).value).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('inside a guarded command'),
  });
});

test('a shell that has claimed a task is refused at the start, since its server could approve nothing', async () => {
  const { hr, launch, bin } = await openDesk();
  const { id } = await hr.board().add({ title: 'Mend it' });
  expect(await launch([...bin, 'serve', '--port', '0'], { HANDRAISE_TASK: id }).ended).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('where HANDRAISE_TASK is not set'),
  });
});

test('of servers that start at once, one runs', async () => {
  const { start, home } = await inProcess();
  const servers = await Promise.all([start(), start(), start()]);
  expect(servers.map(({ status }) => status).toSorted()).toEqual([
    'alreadyRunning',
    'alreadyRunning',
    'started',
  ]);
  expect(new Set(servers.map(({ url }) => url)).size).toBe(1);
  await expect(start({ location: { home, store: ':memory:' } })).rejects.toThrow('serves another store');
});

test('a port that is taken is named, and leaves the home free', async () => {
  const { port } = new URL((await (await inProcess()).start()).url);
  const { start } = await inProcess();
  await expect(start({ port: Number(port) })).rejects.toThrow(`port ${port}: another program has that port`);
  expect(await start()).toMatchObject({ status: 'started', isLoopback: true });
});

test('a server that cannot be probed counts until its record goes stale', async () => {
  const { start, home } = await inProcess();
  await start();
  const path = join(home, 'serve.json');
  const record = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...record, process: { ...record.process, host: 'a container' } }));
  expect(await runningServer(home)).toMatchObject({ url: record.url });
  utimesSync(path, 0, 0);
  expect(await runningServer(home)).toBeUndefined();
});

test('tokens are private, may be saved by an editor, and are never weak or alike', async () => {
  const home = scratchFolder();
  const tokens = await loadTokens(home);
  const agentFile = join(home, 'agent.token');
  expect([agentFile, join(home, 'human.token')].map((file) => statSync(file).mode & 0o777)).toEqual([
    0o600, 0o600,
  ]);
  writeFileSync(agentFile, `\uFEFF${tokens.agent}\r\n`);
  expect(await loadTokens(home)).toEqual(tokens);
  writeFileSync(agentFile, '');
  await expect(loadTokens(home)).rejects.toThrow('holds no token');
  writeFileSync(agentFile, tokens.human);
  await expect(loadTokens(home)).rejects.toThrow("holds the human's token");
});
