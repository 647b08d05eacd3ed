import { expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';
import { buildExamples } from './build-examples.js';

const FRAMEWORKS = ['ai-sdk', 'openai-agents', 'langgraph'];
const commandOf = buildExamples([...FRAMEWORKS.map((name) => `frameworks/${name}`), 'web-server/main']);

test.each(FRAMEWORKS)('the %s example refunds what the human approved', async (name) => {
  const { hr, launch } = await openDesk();
  const example = launch(commandOf(`frameworks/${name}`));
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
    const server = launch(commandOf('web-server/main'), { PORT: '0' });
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
