import { expect, test } from 'vitest';
import { git, newRepository } from '../board/repository.js';
import { sh } from '../board/support.js';
import { history } from '../support/runtime.js';
import { openApi, refusal } from './support.js';

const TASKS = '/boards/b/tasks';
const claim = async (agent) => (await agent('/boards/b/claim', { worker: 'far' })).attempt;

test('an agent works a task through a block and a review, which only the human ends', async () => {
  const { hr, agent, human } = await openApi();
  await agent(TASKS, { title: 'First', key: 'first' });
  await agent(TASKS, { title: 'Second', key: 'second', after: 'first' });
  const report = (verb, body) => agent(`${TASKS}/first/attempt/${verb}`, body);

  const { token } = await claim(agent);
  expect(await report('block', { token, reason: 'Which key?' })).toEqual({ status: 'recorded' });
  expect(await report('complete', { token })).toEqual({ status: 'stale' });
  expect(await agent(TASKS, { title: 'First', key: 'first' })).toMatchObject({ state: 'blocked' });
  expect(await agent('/boards/b/claim', { worker: 'far' })).toEqual({ status: 'empty' });
  expect(await human(`${TASKS}/first/unblock`, { note: 'The blue one.' })).toEqual({
    status: 'recorded',
    state: 'ready',
  });

  const second = await claim(agent);
  expect(second.task.comments).toMatchObject([{ text: 'The blue one.' }]);
  expect(second.briefing).toMatch(/^# First\n.*> The blue one\..*> Which key\?$/s);
  expect(JSON.stringify([await history(hr), await agent(TASKS)])).not.toContain(second.token);
  await report('request-review', { token: second.token, summary: 'Look.' });
  await human(`${TASKS}/first/request-changes`, { feedback: 'Again.' });
  await report('request-review', { token: (await claim(agent)).token });
  expect(await human(`${TASKS}/first/accept`, { attempt: 3 })).toEqual({ status: 'recorded', state: 'done' });
  expect(await agent(`${TASKS}?state=ready`)).toMatchObject([{ key: 'second' }]);
});

test('an attempt lasts while heartbeats come, through a restart, and is then handed to a human', async () => {
  const first = await openApi();
  const { id } = await first.agent(TASKS, { title: 'Long' });
  const { token, leaseMs } = await claim(first.agent);
  const { agent, human, clock } = await first.restart();
  for (let round = 0; round < 2; round++) {
    await clock.advance(leaseMs - 1);
    expect(await agent(`${TASKS}/${id}/attempt/heartbeat`, { token })).toEqual({ status: 'recorded' });
  }
  await clock.advance(leaseMs);
  expect(await human('/inbox')).toMatchObject([{ id, state: 'blocked', attempts: [{ outcome: 'lost' }] }]);
});

test("the human's other verbs give the library's receipts and errors", async () => {
  const { human } = await openApi();
  await human(TASKS, { title: 'A', key: 'a' });
  await human(TASKS, { title: 'B', key: 'b' });
  const stateAfter = async (verb, body) => (await human(`${TASKS}/b/${verb}`, body)).state;
  expect(await stateAfter('link', { after: 'a' })).toBe('todo');
  expect(await human(`${TASKS}/a/link`, { after: 'b' })).toEqual(refusal('cycle'));
  expect(await stateAfter('unlink', { after: 'a' })).toBe('ready');
  expect(await stateAfter('comment', { text: 'Hm.' })).toBe('ready');
  expect(await stateAfter('block', { reason: 'Wait.' })).toBe('blocked');
  expect(await stateAfter('cancel', {})).toBe('cancelled');
  expect(await stateAfter('archive', {})).toBe('archived');
  expect(await human(`${TASKS}/c`)).toEqual(refusal('not_found'));
  expect(await human(`${TASKS}?limit=many`)).toEqual(refusal('invalid_argument', 'limit'));
});

test("the page's columns begin with the oldest open tasks, and with the newest finished ones", async () => {
  const { hr, human } = await openApi();
  const board = hr.board();
  for (const key of 'abcdef') await board.add({ title: key, key });
  for (let n = 0; n < 3; n++) await (await board.claim({ worker: 'near' })).attempt.complete();
  const column = async (state) =>
    (await human(`/view/column?board=default&state=${state}`)).items.map(({ title }) => title).join('');
  expect([await column('done'), await column('ready')]).toEqual(['cba', 'def']);
  expect((await board.list({ newestFirst: true })).map(({ key }) => key).join('')).toBe('fedcba');
  await expect(board.list({ newestFirst: true, after: 'a' })).rejects.toThrow('do not go together');
});

test('only the human sets a check, reads a diff and merges', async () => {
  const { hr, agent, human } = await openApi();
  const repository = newRepository();
  expect(await agent(TASKS, { title: 'Mine', check: 'true' })).toEqual(refusal('forbidden'));
  await hr.board('b').add({ title: 'A', key: 'a', workspace: { worktree: repository } });
  await hr.board('b').work({ command: sh('echo >a'), drain: true });

  expect(await agent(`${TASKS}/a/diff`)).toEqual(refusal('forbidden'));
  const { commit, own } = await human(`${TASKS}/a/diff`);
  expect(own.files).toEqual([{ path: 'a', added: 1, removed: 0 }]);
  expect(await human(`${TASKS}/a/accept`, { commit })).toEqual({ status: 'recorded', state: 'done' });
  expect(await agent('/boards/b/merge', { all: true })).toEqual(refusal('forbidden'));
  expect(await human('/boards/b/merge', { all: true })).toMatchObject({ tasks: [{ into: 'main', commit }] });
  expect(git(repository, 'ls-files')).toBe('a');
});
