import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shLine } from '../../src/base/sh-line.js';
import { hasScript } from '../cli/desk.js';
import { eventWith } from '../support/runtime.js';
import { openChatDesk } from './desk.js';
import { PLATFORMS } from './support.js';

const [SLACK, TELEGRAM] = PLATFORMS;
const codeOf = async (setUp) => (await setUp.says('stdout', /(?:start=|\/handraise )(\w{14})\b/))[1];
const inTerminal = (desk, ...args) =>
  desk.launch(['script', '-qec', shLine([...desk.bin, ...args]), '/dev/null']);

describe.for(PLATFORMS)('for $name', ({ name, start }) => {
  test.runIf(hasScript)(
    'the set-up takes the tokens unseen, and learns the account and the chat',
    async () => {
      const desk = await openChatDesk(start, { hasTokens: false });
      const { hr, home, chat, configPath, fay, stranger } = desk;
      writeFileSync(configPath, `# Mine.\r\n${chat.name}:\r\n  apiUrl: ${chat.apiUrl}\r\n`);
      const setUp = inTerminal(desk, 'chat', chat.name, '--person', 'fay');
      for (const [index, token] of Object.values(chat.files).entries()) {
        await setUp.says('stdout', new RegExp(`(stays hidden[^]*){${index + 1}}`));
        setUp.child.stdin.write(` ${String(token)}\r`);
      }
      const code = await codeOf(setUp);

      await chat.greet(stranger, chat.chats[1], 'a guess');
      void chat.greet(fay, chat.chats[0], code);

      const { stdout, code: exitCode } = await setUp.ended;
      expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`Added the chat ${chat.chats[0]}`)]);
      expect(await hr.people.list()).toMatchObject([{ name: 'fay', [chat.name]: fay }]);
      expect(readFileSync(configPath, 'utf8')).toMatch(
        new RegExp(`^# Mine.\r\n[^]*id: ${chat.chats[0]}\r\n$`),
      );
      for (const [file, token] of Object.entries(chat.files)) {
        expect([stdout.includes(token), statSync(join(home, file)).mode & 0o777]).toEqual([false, 0o600]);
      }

      await desk.serve();
      const ask = desk.start('ask', 'Deploy?');
      await chat.press(fay, await chat.message('Deploy?'), 'Approve');
      expect((await ask.ended).code).toBe(0);
    },
  );

  test('doctor finds that nothing runs, that nobody can answer, and a token that is refused', async () => {
    const { hr, chat, fay, handraise, serve } = await openChatDesk(start);
    const diagnose = async () => JSON.parse((await handraise('doctor', '--json')).stdout);
    expect((await diagnose()).findings.map(({ message }) => message)).toEqual([
      expect.stringContaining(`Nothing is running for the ${name} channel ${chat.chats[0]}`),
      expect.stringContaining(`Nobody has a ${name} account`),
    ]);

    await hr.people.add('fay', { [chat.name]: fay });
    await serve();
    await chat.until(chat.listeners);
    expect(await diagnose()).toMatchObject({
      findings: [],
      passed: expect.arrayContaining(['channels', chat.name]),
    });

    chat.tokens.bot = 'another';
    expect(await diagnose()).toMatchObject({
      healthy: false,
      findings: [{ check: chat.name, message: expect.stringContaining(`${name} refuses the token in`) }],
    });
  });

  test("work runs the bot with tokens from its environment, which its workers' lacks", async () => {
    const { hr, chat, fay, bin, folder, launch } = await openChatDesk(start, { hasTokens: false });
    await hr.people.add('fay', { [chat.name]: fay });
    await hr.board().add({ title: 'Deploy' });
    const seen = join(folder, 'environment');
    const worker = `env > ${shLine([seen])}; ${shLine(bin)} ask 'May I?'`;
    const work = launch(
      [...bin, 'work', '--drain', '--on-exit', 'complete', '--', 'sh', '-c', worker],
      chat.env,
    );

    await chat.press(fay, await chat.message('May I?'), 'Approve');

    const { code, stdout, stderr } = await work.ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(chat.messages).toMatchObject([{ headline: 'Approved' }]);
    const said = readFileSync(seen, 'utf8') + stdout;
    expect(said).toContain('HANDRAISE_TASK=');
    for (const token of Object.values(chat.env)) expect(said).not.toContain(token);
  });
});

test('with no token and no terminal, the set-up prints the manifest and where the tokens go', async () => {
  const { handraise, chat } = await openChatDesk(SLACK.start, { hasTokens: false });

  const { code, stdout, stderr } = await handraise('chat', 'slack');

  const manifest = (await handraise('chat', 'slack', '--manifest')).stdout;
  expect(JSON.parse(manifest).settings).toMatchObject({ socket_mode_enabled: true });
  expect([code, stdout.includes(manifest), chat.calls]).toEqual([1, true, []]);
  expect(stderr).toMatch(/HANDRAISE_SLACK_BOT_TOKEN[^]*slack-app\.token/);
});

test.runIf(hasScript)('the set-up does not save a token that is refused', async () => {
  const desk = await openChatDesk(TELEGRAM.start, { hasTokens: false });
  const setUp = inTerminal(desk, 'chat', 'telegram');
  await setUp.says('stdout', /stays hidden/);

  setUp.child.stdin.write('123:wrong\r');

  expect(await setUp.ended).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Telegram refuses the token'),
  });
  expect(existsSync(join(desk.home, 'telegram-bot.token'))).toBe(false);
});

test("a second person is set up while serve runs, keeps their groups, and their chat does not get everybody's items", async () => {
  const { hr, session, chat, gus, configPath, start, serve } = await openChatDesk(TELEGRAM.start);
  const config = readFileSync(configPath, 'utf8');
  await hr.people.add('Gus', { groups: 'finance' });
  await serve();
  await chat.until(chat.listeners);
  const setUp = start('chat', 'telegram', '--person', 'gus');
  const code = await codeOf(setUp);
  await chat.called('getUpdates', 2);

  void chat.greet(gus, chat.chats[1], code);

  expect(await setUp.ended).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringContaining('add it to'),
  });
  expect(await hr.people.list()).toMatchObject([{ name: 'Gus', groups: ['finance'], telegram: gus }]);
  expect(readFileSync(configPath, 'utf8')).toBe(config);
  await session.raise({ title: 'Deploy?' });
  await chat.press(gus, await chat.message('Deploy?'), 'Approve');
  await chat.message('Approved by Gus.');
  expect(chat.remarks.map(({ text }) => text)).toEqual(['The set-up has heard you.', 'Done.']);
});

test('a command that asks says that nothing runs the channel, even if it does not wait', async () => {
  const { handraise } = await openChatDesk(SLACK.start);
  const { stderr } = await handraise('ask', 'Deploy?', '--key', 'k', '--wait', '0s');
  expect(stderr).toContain('Warning: Nothing is running for the Slack channel C0FINANCE');
});

test('serve goes on without a bot whose token is missing, and says so', async () => {
  const { serve } = await openChatDesk(SLACK.start, { hasTokens: false });
  const { says, url, token } = await serve();

  await says('stderr', /Warning: There is no Slack bot token\. Set HANDRAISE_SLACK_BOT_TOKEN/);

  expect((await fetch(`${url}/api/inbox`, { headers: { Authorization: `Bearer ${token}` } })).status).toBe(
    200,
  );
});

test.runIf(hasScript)('a live inbox stands by, and takes over from a server that is killed', async () => {
  const desk = await openChatDesk(TELEGRAM.start);
  const { hr, session, chat, fay } = desk;
  await hr.people.add('fay', { telegram: fay });
  const server = await desk.serve();
  await session.raise({ title: 'Deploy?' });
  await eventWith(hr, { kind: 'notification', to: 'posted' });
  const inbox = inTerminal(desk, 'inbox');
  await inbox.says('stdout', /Deploy\?/);

  server.signalJob('SIGKILL');
  await server.ended;
  await chat.press(fay, chat.messages[0], 'Approve');

  await chat.message('Approved by fay.');
  inbox.child.stdin.write('q');
  expect([(await inbox.ended).code, chat.messages.length, chat.evictions]).toEqual([0, 1, 0]);
});
