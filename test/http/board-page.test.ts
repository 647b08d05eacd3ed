import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { boardViewRoutes } from '../../src/server/routes/board-view.js';
import { git, newRepository } from '../board/repository.js';
import { scratchFolder } from '../support/scratch.js';
import { bearer, openApi, refusal } from './support.js';

const board = 'default';

test('the page names only paths that somebody at the machine has named', async () => {
  const { hr, human } = await openApi();
  const [repository, folder] = [newRepository(), scratchFolder()];
  const add = (workspace) => human('/view/task', { board, task: { title: 'New', workspace } });
  const text = `tasks:\n  - title: Fine\n  - { title: Far, workspace: { worktree: ${repository} } }`;
  for (const workspace of [{ worktree: repository }, { folder }, { folder: resolve() }])
    expect(await add(workspace)).toEqual(refusal('forbidden', 'The page names no new path'));
  expect(await human('/view/plan', { board, text })).toEqual(refusal('forbidden', 'The plan, line 3'));
  expect(await hr.boards()).toEqual([]);

  await hr.board().add({ title: 'First', workspace: { worktree: repository } });
  await hr.board().add({ title: 'Second', workspace: { folder } });
  expect(await add({ folder: `${folder}/..` })).toEqual(refusal('forbidden'));
  expect(await add({ folder })).toMatchObject({ isNew: true });
  expect(await human('/view/plan', { board, text })).toEqual({ added: 2, known: 0 });
  expect(await human('/view/plan', { board, text })).toEqual({ added: 0, known: 2 });
});

test('a plan is text and never the name of a file, and its faults are those of the request', async () => {
  const { app } = await openApi();
  const body = JSON.stringify({ board, text: 'package.json' });
  const response = await app.request('/api/view/plan', { method: 'POST', body, headers: bearer('human') });
  expect([response.status, await response.json()]).toEqual([
    400,
    refusal('invalid_plan', 'must have "tasks:"'),
  ]);
});

test("neither an agent's token nor a person's reaches the page's board", async () => {
  const { hr, agent, withToken } = await openApi();
  const { token } = await hr.people.add('ann');
  const reads = boardViewRoutes(hr).routes.flatMap(({ method, path }) => (method === 'GET' ? path : []));
  expect(reads).toContain('/changes');
  for (const caller of [agent, withToken(token)]) {
    expect(await caller('/view/task', { board, task: { title: 'Mine' } })).toEqual(refusal('forbidden'));
    expect(await caller('/view/plan', { board, text: 'tasks: []' })).toEqual(refusal('forbidden'));
    for (const path of reads)
      expect(await caller(`/view${path}?board=default`)).toEqual(refusal('forbidden'));
  }
});

test("a task's lists come a page at a time, and its own view carries none of them", async () => {
  const { hr, human } = await openApi();
  const names = Array.from({ length: 23 }, (_, index) => `n${index}`);
  await hr.board().load({
    tasks: [
      ...names.map((title) => ({ title })),
      { title: 'it', after: names },
      { title: 'child', after: ['it', 'n0'] },
    ],
  });
  for (const name of names) await hr.board().comment('it', name);
  const pagesOf = async (path, field) => {
    const pages = [];
    for (let cursor = ''; ;) {
      const { items, next } = await human(`/view/${path}&board=default${cursor}`);
      pages.push(items.map((item) => item[field]));
      if (!next) return pages;
      cursor = `&cursor=${next}`;
    }
  };
  const inTens = (list) => [list.slice(0, 10), list.slice(10, 20), list.slice(20)];
  expect(await pagesOf('relatives?id=it&side=parents', 'title')).toEqual(inTens(names));
  expect(await pagesOf('notes?id=it', 'text')).toEqual(inTens(names.toReversed()));
  await hr.board().unlink('child', { after: 'n0' });
  expect(await pagesOf('relatives?id=n0&side=children', 'title')).toEqual([['it']]);
  expect((await human('/view/task?board=default&id=it')).task).toMatchObject({ after: [], comments: [] });
});

test('a stop that names its attempt ends no other, and takes no task out of review', async () => {
  const { hr, human } = await openApi();
  const claim = async () => (await hr.board().claim({ worker: 'w' })).attempt;
  const stop = (attempt) => human('/boards/default/tasks/it/block', { reason: 'Stop.', attempt });
  await hr.board().add({ title: 'It', key: 'it' });
  await (await claim()).requestReview();
  expect(await stop(1)).toEqual({ status: 'conflict', state: 'review' });
  await hr.board().requestChanges('it', { feedback: 'Again.' });
  await claim();
  expect(await stop(1)).toEqual({ status: 'conflict', state: 'running' });
  expect(await stop(2)).toEqual({ status: 'recorded', state: 'blocked' });
});

test('a check is reported as passed only if it ran and passed', async () => {
  const { hr, human } = await openApi();
  const resultOf = async (id) => (await human(`/view/task?board=default&id=${id}`)).check?.result;
  await hr.board().add({ title: 'By hand', key: 'claimed', check: 'true' });
  expect(await resultOf('claimed')).toBeUndefined();
  await (await hr.board().claim({ worker: 'w' })).attempt.complete();
  for (const check of ['true', 'false']) await hr.board().add({ title: check, key: check, check });
  const stop = new AbortController();
  const working = hr.board().work({ handler() {}, signal: stop.signal });
  await expect.poll(() => hr.board().counts(), { timeout: 20_000 }).toMatchObject({ done: 1, blocked: 1 });
  stop.abort();
  await working;
  expect(await Promise.all(['claimed', 'true', 'false'].map(resultOf))).toEqual([
    'notRun',
    'passed',
    'failed',
  ]);
});

test('what a merge shows is what it takes, the tasks that come before included', async () => {
  const { hr, human } = await openApi();
  const repository = newRepository();
  git(repository, 'branch', 'release');
  const workspace = { worktree: repository };
  await hr.board().load({
    tasks: [
      { title: 'a', workspace },
      { title: 'b', workspace, after: ['a'] },
      { title: 'c', workspace, after: ['b'] },
    ],
  });
  await hr
    .board()
    .work({ handler: ({ task }, { cwd }) => writeFileSync(join(cwd, task.title), ''), drain: true });
  await hr.board().archive('a');
  const shown = async (query) =>
    (await human(`/view/unmerged?board=default${query}`)).tasks.map(({ title }) => title);
  const taken = async (options) => {
    const { tasks } = await hr.board().merge(options);
    return Promise.all(tasks.map(async ({ id }) => (await hr.board().get(id)).title));
  };
  expect(await shown('')).toEqual(['a', 'b', 'c']);
  expect(await shown('&task=b')).toEqual(['a', 'b']);
  expect(await taken({ tasks: ['b'] })).toEqual(['a', 'b']);
  expect([await shown(''), await shown('&task=c'), await shown('&task=b')]).toEqual([['c'], ['c'], ['b']]);
  expect(await shown('&task=c&into=release')).toEqual(['a', 'b', 'c']);
  expect(await taken({ tasks: ['c'], into: 'release' })).toEqual(['a', 'b', 'c']);
});

test('work that nobody takes is told with whom it is for, and whether the config has that worker', async () => {
  const { hr, human } = await openApi({ runtime: { config: { workers: { ann: ['true'] } } } });
  const unattended = async (assignee) => {
    await hr.board(`of ${assignee}`).add({ title: 'It', assignee });
    return human(`/view/unattended?board=of+${assignee}`);
  };
  expect(await unattended('ann')).toEqual({ orphaned: 0, untaken: 1, assignee: 'ann', hasWorker: true });
  expect(await unattended('bob')).toMatchObject({ assignee: 'bob', hasWorker: false });
  expect(await unattended(undefined)).toEqual({ orphaned: 0, untaken: 1, hasWorker: false });
});
