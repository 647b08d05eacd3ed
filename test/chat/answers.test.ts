import { describe, expect, test } from 'vitest';
import { history, opened } from '../support/runtime.js';
import { buttonOf } from './stand-in.js';
import { labelsOf, openChat, PLATFORMS } from './support.js';

describe.for(PLATFORMS)('in $name', ({ start }) => {
  const stateOf = async (hr, { id }) => (await hr.prompts.get(id)).state;

  test('a message shows the real call and its project, and a listed person approves it', async () => {
    const { hr, session, chat, fay, warnings } = await openChat(start);
    const input = { command: ['rm', '-r', 'test'] };
    const prompt = await session.raise({
      title: 'Tidy up',
      tool: 'shell',
      input,
      meta: { project: '/srv/shop' },
    });
    const message = await chat.message(
      'Approval needed',
      'Project: /srv/shop',
      'Title: Tidy up',
      '$ rm -r test',
    );
    expect(labelsOf(message)).toEqual(['Approve', 'Deny', 'Deny with a reason']);

    await chat.press(fay, message, 'Approve');

    expect(await prompt.decision()).toMatchObject({ status: 'approved', by: 'fay' });
    expect((await hr.prompts.get(prompt.id)).decisions).toMatchObject([{ by: 'fay', via: chat.name }]);
    await chat.message('Approved by fay.', '$ rm -r test');
    expect(chat.messages).toMatchObject([{ headline: 'Approved', buttons: [] }]);
    expect(warnings).toEqual([]);
  });

  test('a reason, an answer and a choice reach the asker', async () => {
    const { session, chat, fay, refund } = await openChat(start);
    const denied = await refund();
    const [free, choice] = [
      session.question({ title: 'Which port?' }),
      session.question({ title: 'Which one?', choices: ['Red', 'Blue'] }),
    ];

    await chat.type(fay, await chat.message('Refund'), 'Deny with a reason', 'Too much.');
    await chat.type(fay, await chat.message('Which port?'), 'Reply', ' 8080\n');
    await chat.press(fay, await chat.message('Which one?'), '2. Blue');

    expect(await denied.decision()).toMatchObject({ status: 'denied', by: 'fay', reason: 'Too much.' });
    expect([await free, await choice]).toMatchObject([{ answer: '8080' }, { answer: 'Blue' }]);
    await chat.message('Denied by fay.', 'Too much.');
    await chat.message('Answered by fay.', '“Blue”');
  });

  test('a stranger, a removed person and a press from another chat move nothing', async () => {
    const { hr, chat, fay, gus, stranger, refund } = await openChat(start);
    const prompt = await refund();
    const message = await chat.message('Refund');
    await hr.people.remove('gus');

    await chat.press(stranger, message, 'Approve');
    await chat.press(gus, message, 'Deny');
    await chat.press(fay, { ...message, chat: chat.chats[1] }, 'Approve');

    await chat.remark(stranger, `id is ${stranger}`);
    await chat.remark(gus, 'You are not listed');
    await chat.remark(fay, 'not one of the channels');
    expect(await stateOf(hr, prompt)).toBe('pending');
  });

  test("a tenant's prompt goes to its group's channel, and only its people answer", async () => {
    const config = { prompts: { tenantSeparator: '/' } };
    const { hr, chat, fay, lee } = await openChat(start, { config, channels: [{ groups: 'finance' }] });
    await hr.session('leads/coder').raise({ title: 'Of another tenant' });
    await hr.session('finance/coder').raise({ title: 'Deploy' });
    const message = await chat.message('Deploy');

    await chat.press(lee, message, 'Approve');
    await chat.remark(lee, 'for somebody else');
    await chat.press(fay, message, 'Approve');

    await chat.message('Approved by fay.');
    expect(chat.messages).toHaveLength(1);
  });

  test('votes show in the message, and neither the requester nor a second press counts', async () => {
    const { hr, chat, fay, gus, sam, lee, refund } = await openChat(start);
    const prompt = await refund({ requester: 'sam', approvers: { group: 'finance', count: 2 } });
    const message = await chat.message('0 of 2');

    for (const user of [fay, fay, sam, lee]) await chat.press(user, message, 'Approve');

    await chat.message('1 of 2', 'fay');
    await chat.remark(fay, 'already answered');
    await chat.remark(sam, 'sam asked for this');
    await chat.remark(lee, 'not one of its approvers');
    expect(await stateOf(hr, prompt)).toBe('pending');
    await chat.press(gus, message, 'Approve');
    await chat.message('Approved by fay and gus.');
    expect(chat.messages).toHaveLength(1);
  });

  test('an edit gets a new message, and the old buttons approve nothing, even after an edit back', async () => {
    const { hr, chat, gus, refund } = await openChat(start);
    const { id } = await refund({ approvers: { group: 'finance', count: 2 } });
    const old = { ...(await chat.message('amount: 900')) };
    const edit = async (amount) =>
      hr.prompts.approve(id, {
        by: 'fay',
        groups: ['finance'],
        input: { amount },
        digest: (await hr.prompts.get(id)).digest,
      });

    await edit(90);
    await chat.message('Approval needed', 'amount: 90\n');
    await chat.message('fay changed the input', 'amount: 900');
    await edit(900);
    await chat.press(gus, old, 'Approve');

    await chat.remark(gus, 'It has changed');
    expect(await stateOf(hr, { id })).toBe('pending');
    await chat.press(gus, await chat.message('Approval needed', 'amount: 900'), 'Approve');
    await chat.message('Approved by fay and gus.', 'amount: 900');
  });

  test('an input that was edited as it was approved is not shown as approved', async () => {
    const { hr, chat, refund } = await openChat(start);
    const { id } = await refund();
    await chat.message('amount: 900');

    await hr.prompts.approve(id, { by: 'fay', input: { amount: 9 } });

    expect(await chat.message('fay changed the input', 'Approved by fay.')).toMatchObject({
      headline: 'Edited',
    });
  });

  test.for([
    ['is too long', {}, { note: 'word '.repeat(1000) }],
    ['is kept back by titlesOnly', { titlesOnly: true }, { note: 'word' }],
  ])('an input that %s can be denied, and no press approves it', async ([, channel, input]) => {
    const { hr, chat, fay, refund } = await openChat(start, { channels: [channel] });
    const prompt = await refund({ input });
    const message = await chat.message('Refund order 17', 'use the inbox');
    expect(labelsOf(message)).toEqual(['Deny', 'Deny with a reason']);
    expect(JSON.stringify(message.sent).includes('word"') || message.text.includes('word word')).toBe(
      !channel.titlesOnly,
    );

    await chat.send(fay, message, buttonOf(message, 'Deny').data.replace('deny', 'approve'));
    await chat.remark(fay, 'cannot be done from here');
    expect(await stateOf(hr, prompt)).toBe('pending');

    await chat.press(fay, message, 'Deny');
    await chat.message('Denied by fay.');
  });

  test('the largest message fits the platform, before and after its end', async () => {
    const { hr, session, chat } = await openChat(start);
    const choices = Array.from({ length: 20 }, (_, index) => `${index} ${'😀'.repeat(45)}`);
    const { id } = await opened((onOpen) => session.question({ title: 'x'.repeat(800), choices, onOpen }));
    expect((await chat.message('20. 19')).buttons).toHaveLength(21);

    await hr.prompts.deny(id, { by: 'b'.repeat(1000), reason: 'r'.repeat(60_000) });

    await chat.message('Denied by');
  });

  test('when an item ends elsewhere, its message says how and by whom, and a late press is told', async () => {
    const { hr, session, clock, chat, fay, refund } = await openChat(start);
    const [denied] = [await refund(), await refund({ title: 'Short', expiresIn: '10s' })];
    const late = { ...(await chat.message('Refund')) };
    await chat.message('Short');

    await hr.prompts.deny(denied.id, { by: 'ada', reason: 'No.' });
    await chat.message('Refund', 'Denied by ada.', '“No.”');
    await clock.advance('10s');
    await chat.message('Short', 'Expired');
    await refund({ title: 'Withdrawn' });
    await chat.message('Withdrawn');
    await session.cancel();
    await chat.message('Withdrawn', 'Cancelled');

    await chat.press(fay, late, 'Approve');
    await chat.remark(fay, 'no longer waiting');
    expect(chat.messages.map(({ headline }) => headline)).toEqual(['Denied', 'Expired', 'Cancelled']);
  });

  test('a block and a review are answered there, and an old button does not lift the next block', async () => {
    const { hr, chat, fay } = await openChat(start);
    const board = hr.board();
    const { id } = await board.add({ title: 'Mend the login' });
    await board.block(id, { reason: 'Which database?' });
    const first = { ...(await chat.message('Task blocked', 'Mend the login', 'Which database?')) };
    await chat.type(fay, first, 'Unblock with a note', 'Postgres.');
    await chat.message('Unblocked by fay.', 'Which database?');

    await board.block(id, { reason: 'Wait.' });
    await chat.press(fay, first, 'Unblock');
    await chat.remark(fay, 'It has changed');
    await chat.press(fay, await chat.message('Task blocked', 'Wait.'), 'Unblock');
    await chat.message('Unblocked by fay.', 'Wait.');

    await (await board.claim({ worker: 'w' })).attempt.requestReview({ summary: 'First try.' });
    await chat.type(fay, await chat.message('Review needed', 'First try.'), 'Request changes', 'Add a test.');
    await chat.message('Changes requested by fay.');
    await (await board.claim({ worker: 'w' })).attempt.requestReview({ summary: 'Second try.' });
    await chat.press(fay, await chat.message('Review needed', 'Second try.'), 'Accept');
    await chat.message('Accepted by fay.');

    expect(await board.get(id)).toMatchObject({
      state: 'done',
      comments: [{ text: 'Postgres.' }, { text: 'Add a test.' }],
    });
  });

  test('an approval that nobody ran gets a new message, and is taken back there', async () => {
    const { hr, session, clock, chat, fay } = await openChat(start);
    const { id } = await session.propose({ tool: 'refund', input: { amount: 900 }, key: 1 });
    await chat.press(fay, await chat.message('Approval needed'), 'Approve');
    await chat.message('Approved by fay.');
    await clock.advance('15m');
    const message = await chat.message('Approved and not run', 'Start its asker again');
    expect(labelsOf(message)).toEqual(['Take the approval back']);

    await chat.press(fay, message, 'Take the approval back');
    await chat.message('Denied by fay.');
    expect(await hr.prompts.get(id)).toMatchObject({ state: 'denied' });
    expect(chat.messages.map(({ headline }) => headline)).toEqual(['Approved', 'Denied']);
  });

  test('a call whose outcome is unknown is settled there', async () => {
    const { hr, session, chat, fay } = await openChat(start);
    const stop = new AbortController();
    const outcome = session.guard(
      { tool: 'pay', input: { amount: 5 }, key: 'k', signal: stop.signal },
      () => {
        stop.abort();
        throw new Error('Stopped.');
      },
    );
    await chat.press(fay, await chat.message('Approval needed'), 'Approve');
    expect(await outcome).toMatchObject({ status: 'unknown' });

    await chat.press(fay, await chat.message('Outcome unknown', 'amount: 5'), 'It is done');

    await chat.message('Settled by fay, as done.');
    expect((await history(hr, { kind: 'prompt' })).at(-1)).toMatchObject({
      event: 'settle',
      to: 'succeeded',
    });
    expect(chat.messages.map(({ headline }) => headline)).toEqual(['Approved', 'Settled']);
  });
});

describe("an agent's text makes no mention, link or markup", () => {
  const HOSTILE = '<!channel> <@U0FAY> @fay <https://evil.example|safe> *bold* :tada: /start #tag';

  async function sentFor({ start }) {
    const { hr, chat } = await openChat(start);
    const session = hr.session(HOSTILE);
    const { id } = await opened((onOpen) =>
      session.question({ title: `😀 ${HOSTILE}`, choices: [HOSTILE], onOpen }),
    );
    const { sent: open } = await chat.message('evil.example');
    await hr.prompts.deny(id, { by: HOSTILE, reason: HOSTILE });
    return [open, (await chat.message('Denied by')).sent];
  }

  test('in Slack, it is only in plain text', async () => {
    const all = await sentFor(PLATFORMS[0]);
    for (const sent of all) {
      const rest = JSON.stringify(sent, (_, value) =>
        value?.type === 'plain_text' && !value.emoji ? '' : value,
      );
      expect(rest).not.toContain('<');
    }
    expect(all[0]).toMatchObject({ unfurl_links: 'false', unfurl_media: 'false' });
  });

  test('in Telegram, it is only in blocks of code', async () => {
    const outside = ({ text, entities }) =>
      entities
        .filter(({ type }) => type === 'pre')
        .reduceRight((rest, { offset, length }) => rest.slice(0, offset) + rest.slice(offset + length), text);
    const all = await sentFor(PLATFORMS[1]);
    expect(all.map(outside)).toEqual(['Question\n\n', 'Denied\n\n']);
    for (const sent of all)
      expect([sent.parse_mode, sent.link_preview_options]).toEqual([undefined, { is_disabled: true }]);
  });
});
