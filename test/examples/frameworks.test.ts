import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { beforeAll, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';

const FRAMEWORKS = ['ai-sdk', 'openai-agents', 'langgraph'];
let built;

// Compiled beforehand, because tsx triples the time that a framework takes to load.
beforeAll(async () => {
  execFileSync(process.execPath, ['scripts/build-if-stale.js']);
  // Within the package, so that the examples import its build by name, as a user's program does.
  mkdirSync('.example', { recursive: true });
  built = mkdtempSync(resolve('.example/built-'));
  await build({
    input: [...FRAMEWORKS.map((name) => `./examples/frameworks/${name}.ts`), './examples/web-server/main.ts'],
    platform: 'node',
    external: /^[^./]/,
    output: { dir: built },
  });
  return () => rmSync(built, { recursive: true });
}, 60_000);

test.each(FRAMEWORKS)('the %s example refunds what the human approved', async (name) => {
  const { hr, launch } = await openDesk();
  const example = launch([process.execPath, join(built, `${name}.js`)]);
  const [, id] = await example.says('stdout', /Prompt (\w+) needs/);
  await hr.prompts.approve(id, { input: { order: 17, euros: 25 } });
  expect(await example.ended).toEqual({
    code: 0,
    stdout: expect.stringMatching(/I was told.*edited.*Refunded €25 for order 17/s),
    stderr: '',
  });
});

test('the server returns at once, is killed, and resumes when the last prompt of the turn is answered', async () => {
  const { hr, launch } = await openDesk();
  async function startServer() {
    const server = launch([process.execPath, join(built, 'main.js')], { PORT: '0' });
    const [url] = await server.says('stdout', /http:\S+\/chats/);
    return { ...server, url };
  }
  const json = async (...request) => (await fetch(...request)).json();

  const first = await startServer();
  const { id, url } = await json(first.url, { method: 'POST', body: 'Refund orders 17 and 18.' });
  const { waitingFor } = await json(url);
  expect(waitingFor).toHaveLength(2);
  first.signalJob('SIGKILL');
  await first.ended;

  await hr.prompts.approve(waitingFor[0]);
  const second = await startServer();
  expect(await json(`${second.url}/${id}`)).toEqual({ waitingFor: [waitingFor[1]] });
  await hr.prompts.deny(waitingFor[1], { reason: 'Not returned.' });
  await second.says('stdout', /has its reply/);

  expect((await json(`${second.url}/${id}`)).reply).toMatch(
    /Refunded €40 for order 17.*denied.*Not returned/,
  );
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['succeeded', 'denied']);
});
