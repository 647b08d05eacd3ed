import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { openChatDesk } from '../chat/desk.js';
import { startSlack } from '../chat/slack-stand-in.js';
import { startTelegram } from '../chat/telegram-stand-in.js';
import { startProgram } from '../support/programs.js';

const approvers = { group: 'finance', count: 2, escalate: [{ after: '5s', group: 'leads' }] };

/** Finance reads Slack, and the leads read Telegram. A rule and a grant would each allow any other refund. */
async function openOffice() {
  const desk = await openChatDesk(startSlack, {
    channels: [{ groups: 'finance' }],
    config: { rules: [{ allow: 'refund' }] },
  });
  const { hr, session, home, chat: slack, handraise } = desk;
  const telegram = await startTelegram();
  const channels = [{ id: telegram.chats[0], groups: 'leads' }];
  appendFileSync(desk.configPath, stringify({ telegram: { apiUrl: telegram.apiUrl, channels } }));
  writeFileSync(join(home, 'telegram-bot.token'), telegram.tokens.bot);

  const json = async (...args) => JSON.parse((await handraise(...args, '--json')).stdout);
  const tokens = {};
  for (const [name, group] of Object.entries({
    fay: 'finance',
    gus: 'finance',
    sam: 'finance',
    lee: 'leads',
  }))
    tokens[name] = (await json('people', 'add', name, '--group', group, '--slack', slack.users[name])).token;

  // This runtime was opened before the rule was written.
  const small = { title: 'A small refund', tool: 'refund', input: { amount: 5 } };
  await hr.prompts.approve((await session.raise(small)).id, {
    by: 'fay',
    remember: 'always',
    anyInput: true,
  });
  expect(await session.ask(small)).toMatchObject({ by: 'grant' });
  expect(await json('ask', small.title, '--tool', 'refund')).toMatchObject({ by: 'rule' });

  const ledger = join(home, 'ledger');
  writeFileSync(ledger, '');
  return {
    ...desk,
    slack,
    telegram,
    tokens,
    json,
    payments: () => readFileSync(ledger, 'utf8'),
    startRefund: () =>
      startProgram('chat-refunder', [JSON.stringify({ home, ledger, approvers })], { env: {} }),
  };
}

async function approveOverHttp({ url }, id, token, body = {}) {
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  const request = { method: 'POST', headers, body: JSON.stringify(body) };
  return (await (await fetch(`${url}/api/prompts/${id}/approve`, request)).json()).status;
}

test('a refund of 900 runs once, after a vote in Slack and one over HTTP, through a restart and an escalation', async () => {
  const { hr, slack, telegram, tokens, fay, sam, stranger, serve, json, handraise, payments, startRefund } =
    await openOffice();
  const [server, refund] = [await serve(), startRefund()];
  const { id } = await refund.next();
  const message = { ...(await slack.message('Approval needed', 'amount: 900', '0 of 2')) };

  for (const user of [sam, stranger, fay, fay]) await slack.press(user, message, 'Approve');
  await slack.remark(sam, 'sam asked for this');
  await slack.remark(stranger, 'You are not listed');
  await slack.remark(fay, 'already answered');
  await slack.message('1 of 2', 'fay');

  await telegram.message('amount: 900', '1 of 2 from finance or leads: fay');

  // A kill between a post and its record would rightly bring a second message.
  const isPosted = ({ state }) => state === 'posted';
  await expect
    .poll(async () => (await hr.snapshots.list({ kind: 'notification' })).filter(isPosted), {
      timeout: 30_000,
    })
    .toHaveLength(2);
  server.signalJob('SIGKILL');
  await Promise.all([server.ended, refund.kill(), slack.until(() => slack.listeners() === 0)]);
  const [restarted, refunds] = [await serve(), [startRefund(), startRefund()]];
  for (const one of refunds) expect(await one.next()).toMatchObject({ id });

  await slack.press(fay, message, 'Approve');
  await slack.until(() => slack.remarks.filter(({ user }) => user === fay).length === 2);
  const { digest } = await json('prompts', id);
  expect([
    await approveOverHttp(restarted, id, tokens.sam, { by: 'gus' }),
    await approveOverHttp(restarted, id, restarted.token, { by: 'gus', groups: ['finance'] }),
    await approveOverHttp(restarted, id, tokens.fay),
    await approveOverHttp(restarted, id, tokens.gus, { digest: 'of another input' }),
  ]).toEqual(['forbidden', 'forbidden', 'duplicate', 'stale']);
  expect([(await hr.prompts.get(id)).state, payments()]).toEqual(['pending', '']);

  expect(await approveOverHttp(restarted, id, tokens.gus, { digest, reason: 'Checked.' })).toBe('recorded');

  for (const one of refunds) expect(await one.next()).toMatchObject({ status: 'succeeded' });
  for (const chat of [slack, telegram]) {
    await chat.message('amount: 900', 'Approved by fay and gus.');
    expect(chat.messages).toMatchObject([{ headline: 'Approved', buttons: [] }]);
  }
  await slack.press(fay, message, 'Approve');
  await slack.remark(fay, 'no longer waiting');
  expect(payments()).toBe('900\n');

  const story = await json('audit', id);
  const lineOf = ({ type, by, via, receipt }) => [type, by, via, receipt].filter(Boolean).join(' ');
  expect(story.filter(({ type }) => type === 'escalate')).toMatchObject([
    { approvers: '2 from finance or leads' },
  ]);
  expect(story.filter(({ type }) => type !== 'escalate').map(lineOf)).toEqual([
    'ask sam',
    'refuse sam slack forbidden',
    'approve fay slack',
    'refuse fay slack duplicate',
    'refuse fay slack duplicate',
    'refuse sam http forbidden',
    'refuse gus sharedToken forbidden',
    'refuse fay http duplicate',
    'refuse gus http stale',
    'approve gus http',
    'claim',
    'succeed',
  ]);
  expect(
    new Set(story.filter(({ type }) => type === 'approve').map(({ inputDigest }) => inputDigest)).size,
  ).toBe(1);
  expect((await handraise('audit', id)).stdout).toMatch(/900[^]*fay[^]*gus[^]*Checked\./);
});
