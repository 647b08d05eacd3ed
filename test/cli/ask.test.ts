import { expect, test } from 'vitest';
import { eventWith } from '../support/runtime.js';
import { openDesk } from './desk.js';

test('ask prints a line that approves it from a terminal with none of its variables', async () => {
  const { start, launch } = await openDesk();
  const ask = start('ask', 'Deploy?');
  const [line] = await ask.says('stderr', /.* approve .*\n/);

  const approval = await launch(['sh', '-c', line], { HANDRAISE_HOME: undefined }).ended;

  expect(approval).toMatchObject({ code: 0, stdout: `Approved ${await ask.promptId()}: Deploy?\n` });
  expect(await ask.ended).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('Approved by ann.'),
  });
});

test('a denial exits with 77 and its reason, and the same key replays it', async () => {
  const { start, handraise } = await openDesk();
  const ask = start('ask', 'Deploy?', '--key', 'v1');
  const id = await ask.promptId();
  await handraise('deny', id, '--reason', 'Release freeze.', '--by', 'bob');

  const first = await ask.ended;
  const again = await handraise('ask', 'Deploy?', '--key', 'v1', '--json');

  expect(first).toMatchObject({
    code: 77,
    stderr: expect.stringContaining('Denied by bob: Release freeze.'),
  });
  expect(first.stderr).not.toContain('Replaying');
  expect(again).toMatchObject({
    code: 77,
    stderr: expect.stringContaining(`Replaying the outcome of ${id}`),
  });
  expect(JSON.parse(again.stdout)).toEqual({
    id,
    status: 'denied',
    replayed: true,
    by: 'bob',
    reason: 'Release freeze.',
  });
});

test('an expired prompt exits with 124, and asking again renews it', async () => {
  const { hr, handraise } = await openDesk();

  const expired = await handraise('ask', 'Deploy?', '--key', 'v1', '--expires-in', '1ms');
  const left = await handraise('ask', 'Deploy?', '--key', 'v1', '--wait', '0s');

  expect(expired).toMatchObject({ code: 124, stderr: expect.stringContaining('Nobody answered in time.') });
  expect(left).toMatchObject({ code: 124, stderr: expect.stringContaining('Stopped waiting') });
  expect((await hr.prompts.list()).map(({ state }) => state)).toEqual(['expired', 'pending']);
});

test('Ctrl-C withdraws the prompt', async () => {
  const { hr, start } = await openDesk();
  const ask = start('ask', 'Deploy?');
  const id = await ask.promptId();

  ask.signalJob('SIGINT');

  expect((await ask.ended).code).toBe(130);
  expect((await hr.prompts.get(id)).state).toBe('cancelled');
});

test('kill -9 leaves the prompt for the next start with the same key', async () => {
  const { hr, start } = await openDesk();
  const first = start('ask', 'Deploy?', '--key', 'v1');
  const id = await first.promptId();
  first.signalJob('SIGKILL');
  await first.ended;

  const second = start('ask', 'Deploy?', '--key', 'v1');
  expect(await second.promptId()).toBe(id);
  await hr.prompts.approve(id);

  const { code, stderr } = await second.ended;
  expect(code).toBe(0);
  expect(stderr).not.toContain('Replaying');
});

test('a question prints its answer alone on stdout, and takes only one of its choices', async () => {
  const { start, handraise } = await openDesk();
  const ask = start('ask', 'Where?', '--choice', 'eu west', '--choice', 'us east');
  const id = await ask.promptId();

  expect(await handraise('reply', id, 'mars')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The reply must be one of: eu west, us east.'),
  });
  await handraise('reply', id, 'eu', 'west');

  expect(await ask.ended).toMatchObject({ code: 0, stdout: 'eu west\n' });
});

test('ask prints the input that was approved, not the one it sent', async () => {
  const { hr, start, handraise } = await openDesk();
  const ask = start('ask', 'Refund?', '--session', 'shop', '--tool', 'refund', '--input', '{"amount":90}');
  const { id } = await eventWith(hr, { event: 'raise', session: 'shop', tool: 'refund' });

  await handraise('approve', id, '--input', '{"amount":20}');

  expect(await ask.ended).toMatchObject({ code: 0, stdout: '{"amount":20}\n' });
});
