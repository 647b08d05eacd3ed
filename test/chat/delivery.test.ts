import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { startChat } from '../../src/integrations/chat/index.js';
import { diskFull, journals, openFaultyRuntime } from '../support/faulty-runtime.js';
import { eventWith, history, openRuntime } from '../support/runtime.js';
import { openChat, PLATFORMS } from './support.js';

const [SLACK, TELEGRAM] = PLATFORMS;
const reaches = (hr, to, after) => eventWith(hr, { kind: 'notification', to }, after);
const listenerEvent = (hr, event, after) => eventWith(hr, { kind: 'handraise-listener', event }, after);
const messagesOf = (warnings) => warnings.map(({ message }) => message);

describe.for(PLATFORMS)('$name', ({ name, start }) => {
  test('a channel gets its groups and sessions alone, and an escalation tells the next group', async () => {
    const channels = [{ groups: 'finance', sessions: 'ag*' }, { groups: ['leads'] }];
    const { hr, clock, chat, fay, lee, refund } = await openChat(start, { channels });
    await refund({ title: 'For anybody' });
    await hr.session('other').raise({ title: 'Of another session', approvers: { group: 'finance' } });
    await refund({ approvers: { group: 'finance', count: 2, escalate: [{ after: '1m', group: 'leads' }] } });
    await chat.press(fay, await chat.message('Refund order 17'), 'Approve');
    await chat.message('1 of 2');
    expect(chat.messages.map((message) => message.chat)).toEqual([chat.chats[0]]);

    await clock.advance('1m');
    await chat.press(lee, await chat.until(() => chat.messages[1]), 'Approve');

    await chat.until(() => chat.messages.every(({ text }) => text.includes('Approved by fay and lee.')));
    expect(chat.messages.map((message) => message.chat)).toEqual(chat.chats);
  });

  test('what is answered during the delay rings no phone', async () => {
    const { hr, clock, chat, refund } = await openChat(start, { channels: [{ delay: '20s' }] });
    const quick = await refund({ title: 'Quick' });
    const { seq } = await reaches(hr, 'delayed');
    await refund({ title: 'Slow' });
    await reaches(hr, 'delayed', seq);
    await clock.advance('19s');
    await hr.prompts.approve(quick.id);
    expect(chat.calls).not.toContain(chat.methods.post);

    await clock.advance('1s');

    await Promise.all([chat.message('Slow'), reaches(hr, 'dropped')]);
    expect(chat.messages).toHaveLength(1);
  });

  test('a post is tried for as long as its item waits, and an ending until it shows', async () => {
    const { hr, clock, chat, refund, warnings } = await openChat(start);
    chat.fault = (method) => (method === chat.methods.post ? 'down' : undefined);
    const { id } = await refund({ expiresIn: '1h' });
    let seq = 0;
    for (const wait of ['5s', '20s', '80s', '80s', '80s']) {
      ({ seq } = await reaches(hr, 'backingOff', seq));
      if (chat.calls.filter((method) => method === chat.methods.post).length === 5)
        chat.fault = (method) => (method === chat.methods.edit ? 502 : undefined);
      await clock.advance(wait);
    }
    await reaches(hr, 'posted');
    await hr.prompts.approve(id, { by: 'ada' });
    await reaches(hr, 'backingOff', seq);
    chat.fault = () => {};
    await clock.advance('5s');

    await chat.message('Approved by ada.');
    expect(warnings[0].message).toContain(`to ${chat.name}:${chat.chats[0]} failed, and will be tried again`);
    const said = inspect([warnings, await history(hr)], {
      depth: null,
      showHidden: true,
      maxArrayLength: null,
    });
    for (const token of Object.values(chat.tokens)) expect(said).not.toContain(token);
  });

  test('a chat that hangs holds up no answer', async () => {
    const { hr, chat, refund } = await openChat(start);
    chat.fault = (method) => (method === chat.methods.post ? 'hang' : undefined);
    const prompt = await refund();
    await chat.called(chat.methods.post);

    await hr.prompts.approve(prompt.id);

    expect(await prompt.decision()).toMatchObject({ status: 'approved' });
  });

  test('a rate limit is waited out, and every item comes once', async () => {
    const { hr, clock, chat, refund, warnings } = await openChat(start);
    const titles = Array.from({ length: 11 }, (_, index) => `Order ${index}.`);
    for (const title of titles) await refund({ title });
    await eventWith(hr, { kind: 'notification', event: 'release' });
    await clock.advance('7s');
    expect(chat.calls.filter((method) => method === chat.methods.post)).toHaveLength(9);

    await clock.advance('1s');

    for (const title of titles) await chat.message(title);
    expect([chat.messages.length, warnings]).toEqual([11, []]);
  });

  test('after a lost reply there are two messages, and either answers', async () => {
    const { hr, clock, chat, fay, refund } = await openChat(start);
    chat.fault = (method) =>
      method === chat.methods.post && chat.messages.length === 0 ? 'lostReply' : undefined;
    await refund();
    await reaches(hr, 'backingOff');
    await clock.advance('5s');
    await reaches(hr, 'posted');

    await chat.press(fay, chat.messages[0], 'Approve');

    expect(await chat.message('Approved by fay.')).toBe(chat.messages[1]);
  });

  test('a message that was deleted is posted again at the next vote', async () => {
    const { hr, chat, refund } = await openChat(start);
    const { id } = await refund({ approvers: { group: 'finance', count: 2 } });
    await reaches(hr, 'posted');
    chat.messages.pop();

    await hr.prompts.approve(id, { by: 'fay', groups: ['finance'] });

    expect(await chat.message('1 of 2')).toMatchObject({ headline: 'Approval needed' });
  });

  test.for(['stops', 'closes'])(
    'one process listens, and when it %s another goes on with its messages',
    async (how) => {
      const { hr, running, another, chat, fay, refund, warnings } = await openChat(start);
      const second = await another();
      await startChat(second.hr);
      await refund();
      const { seq } = await reaches(hr, 'posted');
      await chat.until(() => chat.listeners() === 1);
      expect(chat.calls.filter((method) => method === chat.methods.listen)).toHaveLength(1);

      await (how === 'stops' ? running.stop() : hr.close());
      await listenerEvent(second.hr, 'claim', seq);
      await chat.called(chat.methods.listen, 2);
      await chat.until(() => chat.listeners() === 1);
      await chat.press(fay, chat.messages[0], 'Approve');

      await chat.message('Approved by fay.');
      expect([chat.messages.length, warnings, second.warnings]).toEqual([1, [], []]);
    },
  );

  test('the bot stays with a listener that renews its lease, and no renewal shows in the log', async () => {
    const { hr, another, clock } = await openChat(start);
    await startChat((await another()).hr);

    await clock.advance('5m');

    expect((await history(hr, { kind: 'handraise-listener' })).map(({ event }) => event)).toEqual(['claim']);
  });

  test('a listener that cannot renew its lease loses the bot to another', async () => {
    const { world, home, clock, chat } = await openChat(start, { open: openFaultyRuntime });
    const config = { [chat.name]: { apiUrl: chat.apiUrl, channels: [{ id: chat.chats[0] }] } };
    const second = await openRuntime({ home, clock, config });
    await startChat(second.hr);
    const before = await second.hr.lastSeq();
    world.beforeCommit = diskFull;

    await clock.advance('90s');

    expect(await listenerEvent(second.hr, 'claim', before)).toMatchObject({ from: 'free', to: 'listening' });
    await second.session.raise({ title: 'Later' });
    await chat.message('Later');
    world.beforeCommit = () => {};
  });

  test('a chat that is down at the start is joined when it is back', async () => {
    const { hr, clock, chat, fay, refund, warnings } = await openChat(start, { starts: false });
    chat.fault = () => 'down';
    await startChat(hr);
    await listenerEvent(hr, 'fail');
    await refund();

    chat.fault = () => {};
    await clock.advance('1s');

    await chat.press(fay, await chat.message('Refund'), 'Approve');
    await chat.message('Approved by fay.');
    expect(warnings[0].message).toMatch(`A request to ${name} failed: `);
    for (const token of Object.values(chat.tokens))
      expect(inspect(warnings, { depth: null })).not.toContain(token);
  });

  test('a token that is missing, malformed or refused is named by its place', async () => {
    const { hr, home, chat, warnings } = await openChat(start, { starts: false });
    const [[file, token]] = Object.entries(chat.files);
    const path = join(home, file);

    rmSync(path);
    await expect(startChat(hr)).rejects.toThrow(`Set ${Object.keys(chat.env)[0]}, or put it in ${path}.`);
    writeFileSync(path, 'my password');
    await expect(startChat(hr)).rejects.toThrow(
      new RegExp(`^What is in ${path} is no ${name} bot token(?!.*password)`),
    );
    writeFileSync(path, `\ufeff ${String(token)}old\r\n`);
    await startChat(hr);

    expect((await listenerEvent(hr, 'fail')).reason).toMatch(`${name} refuses the token in ${path} (`);
    await expect.poll(() => warnings).toMatchObject([{ code: 'invalid_config' }]);
  });

  test('an asker hears that nothing runs its channel, and only then', async () => {
    const { hr, chat, refund, another, warnings } = await openChat(start, {
      starts: false,
      channels: [{ sessions: 'agent' }, { groups: 'leads' }],
    });
    await refund();
    await expect
      .poll(() => messagesOf(warnings))
      .toEqual([expect.stringContaining(`Nothing is running for the ${name} channel ${chat.chats[0]}`)]);

    await startChat(hr);
    const later = await another();
    await later.session.raise({ title: 'Later' });
    await chat.message('Later');
    expect(later.warnings).toEqual([]);
  });

  test('the bot tells anybody their id', async () => {
    const { chat, stranger } = await openChat(start);
    await chat.greet(stranger, chat.chats[1]);
    const { text } = await chat.remark(stranger, 'Your');
    expect(text).toBe(`Your ${name} id is ${stranger}, and this chat's is ${chat.chats[1]}.`);
  });
});

describe('a press that the store cannot take', () => {
  async function pressOnFullDisk({ start }) {
    const opened = await openChat(start, { open: openFaultyRuntime });
    const { world, chat, fay, refund } = opened;
    const prompt = await refund();
    const message = await chat.message('Refund');
    world.beforeCommit = (changes) => journals(changes, 'approve') && diskFull();
    return { ...opened, prompt, pressing: chat.press(fay, message, 'Approve') };
  }

  test('is not confirmed to Telegram, which sends it again', async () => {
    const { hr, world, clock, prompt, pressing } = await pressOnFullDisk(TELEGRAM);
    await listenerEvent(hr, 'fail');

    world.beforeCommit = () => {};
    await clock.advance('1s');

    await pressing;
    expect(await prompt.decision()).toMatchObject({ status: 'approved', by: 'fay' });
  });

  test('is reported to its user in Slack, which does not', async () => {
    const { hr, chat, fay } = await pressOnFullDisk(SLACK);
    await chat.remark(fay, 'could not be stored');
    expect(await hr.inbox()).toMatchObject([{ state: 'pending' }]);
  });
});

test("Slack's socket is opened again when Slack ends it, and a revoked token is then a warning", async () => {
  const { hr, chat, fay, refund } = await openChat(SLACK.start);
  await refund();
  await chat.until(() => chat.listeners() === 1);

  chat.refresh();
  await chat.press(fay, await chat.message('Refund'), 'Approve');
  await chat.message('Approved by fay.');
  chat.tokens.app = 'another';
  chat.refresh();

  expect((await listenerEvent(hr, 'fail')).reason).toMatch(
    /refuses the token in .*slack-app\.token \(invalid_auth\)/,
  );
});

test("a Telegram bot's webhook is reported, and left alone", async () => {
  const { hr, chat } = await openChat(TELEGRAM.start, { starts: false });
  chat.webhook = 'https://example.invalid/hook';

  await startChat(hr);

  expect((await listenerEvent(hr, 'fail')).reason).toContain('has a webhook');
  expect(chat.calls).toEqual(['getUpdates']);
});

describe('the config', () => {
  const apiUrl = 'http://127.0.0.1:9';

  test.for([
    [
      { slack: { apiUrl, channels: [{ id: '#finance' }] } },
      "slack.channels[0].id is '#finance'. Write the channel's id",
    ],
    [{ slack: { apiUrl, channels: [{ id: 'general' }] } }, "Write the channel's id"],
    [{ slack: { apiUrl, channels: [{ id: 'C01' }, { id: 'c01' }] } }, 'Name each channel once.'],
    [{ telegram: { apiUrl, channels: [{ id: '@me' }] } }, 'Write the number of the chat'],
    [{ telegram: { apiUrl, channels: [{ id: 1, group: 'finance' }] } }, "unknown key 'group'"],
    [{ telegram: { apiUrl, channels: [{ id: 1, groups: [] }] } }, 'Name at least one'],
    [{ telegram: { apiUrl, botTokenFile: '123:abc' } }, /^(?!.*abc).*botTokenFile looks like a token/],
  ])('refuses %j', ([config, message]) => expect(openRuntime({ config })).rejects.toThrow(message));

  test('with no channel, there is no chat to start', async () => {
    await expect(startChat((await openRuntime()).hr)).rejects.toThrow('The config has no chat channel.');
  });
});
