import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { openBoard } from './support.js';

const git = (folder, ...args) =>
  execFileSync('git', ['-C', folder, '-c', 'user.name=t', '-c', 'user.email=t@t', ...args], {
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** A board whose tasks each write the file that their body names, and sum up what they found. */
async function withRepository() {
  const repository = scratchFolder();
  git(repository, 'init');
  git(repository, 'commit', '--allow-empty', '-m', 'Begin');
  const runtime = await openBoard();
  function handler({ task }, { cwd }) {
    const found = readdirSync(cwd).filter((name) => name !== '.git');
    if (task.body) writeFileSync(join(cwd, task.body), task.key);
    return found.join(' ') || 'nothing';
  }
  return {
    ...runtime,
    repository,
    add: (key, fields) => runtime.add(key, { workspace: { worktree: repository }, ...fields }),
    work: () => runtime.board.work({ handler, drain: true }),
    folderOf: async (key) => join(runtime.home, 'workspaces', (await runtime.board.get(key)).id),
  };
}

test("a child's worktree starts from its parents' work, committed or not, and the repository's own is untouched", async () => {
  const { board, add, work, repository } = await withRepository();
  await Promise.all([
    add('a', { body: 'a.txt' }),
    add('b', { body: 'b.txt' }),
    add('c', { after: ['a', 'b'] }),
  ]);
  await work();
  expect((await board.list()).map(({ summary }) => summary)).toEqual(['nothing', 'nothing', 'a.txt b.txt']);
  expect([readdirSync(repository), git(repository, 'log', '--format=%s')]).toEqual([['.git'], 'Begin']);
});

test('work is carried on past a task that has no worktree', async () => {
  const { board, add, work } = await withRepository();
  await Promise.all([
    add('a', { body: 'a.txt' }),
    add('between', { after: 'a', workspace: 'scratch' }),
    add('c', { after: 'between' }),
  ]);
  await work();
  expect((await board.get('c')).summary).toBe('a.txt');
});

test('a conflict between parents blocks the child, until a human has merged them', async () => {
  const { board, add, work, folderOf } = await withRepository();
  await Promise.all([
    add('a', { body: 'same.txt' }),
    add('b', { body: 'same.txt' }),
    add('c', { after: ['a', 'b'] }),
  ]);
  await work();
  const { block } = await board.get('c');
  expect(block).toMatchObject({
    kind: 'forHuman',
    reason: expect.stringContaining('"b" conflicts in same.txt'),
  });

  git(await folderOf('c'), 'merge', '-X', 'theirs', /git merge (\w+)/.exec(block.reason)[1]);
  await board.unblock('c');
  await work();
  expect(await board.get('c')).toMatchObject({ state: 'done', summary: 'same.txt' });
});

test('a merge that a parent left unfinished blocks the child, and is not committed', async () => {
  const { board, add, work, folderOf } = await withRepository();
  await Promise.all([add('a', { body: 'same.txt' }), add('b', { body: 'same.txt' })]);
  await work();
  const [a, b] = [await folderOf('a'), await folderOf('b')];
  for (const folder of [a, b]) {
    git(folder, 'add', '--all');
    git(folder, 'commit', '-m', 'Write');
  }
  expect(() => git(a, 'merge', git(b, 'rev-parse', 'HEAD'))).toThrow();
  await add('c', { after: 'a' });
  await work();
  expect((await board.get('c')).block.reason).toContain(`"a" left conflicts in ${a}`);
  expect(git(a, 'show', 'HEAD:same.txt')).toBe('a');
});

test('archiving removes a clean worktree and keeps its branch, and never removes work', async () => {
  const { board, add, work, folderOf, repository } = await withRepository();
  const given = scratchFolder();
  await Promise.all([
    add('clean', { body: 'a.txt' }),
    add('dirty', { body: 'b.txt', after: 'clean' }),
    add('detached'),
    add('scratch', { body: 'c.txt', workspace: 'scratch' }),
    add('empty', { workspace: 'scratch' }),
    add('given', { workspace: { folder: given } }),
  ]);
  await work();
  git(await folderOf('detached'), 'checkout', '--detach');
  git(await folderOf('detached'), 'commit', '--allow-empty', '-m', 'Adrift');
  const left = [];
  for (const key of ['clean', 'dirty', 'detached', 'scratch', 'empty']) {
    const { kept } = await board.archive(key);
    left.push([existsSync(await folderOf(key)), kept?.replace(/^\S+ /, '')]);
  }
  expect(left).toEqual([
    [false, undefined],
    [true, 'has uncommitted work.'],
    [true, 'has commits that are on no branch.'],
    [true, 'has files in it.'],
    [false, undefined],
  ]);
  await board.archive('given');
  expect(existsSync(given)).toBe(true);

  await add('late', { after: 'clean' });
  await work();
  expect((await board.get('late')).summary).toBe('a.txt');
  expect(git(repository, 'show', `handraise/${(await board.get('clean')).id}:a.txt`)).toBe('clean');
});

test.for([
  [() => ({ worktree: scratchFolder() }), 'not a git repository'],
  [(repository) => ({ worktree: repository, base: '--nonesuch' }), 'has no commit "--nonesuch"'],
])('a worktree that cannot be made blocks its task with the cause', async ([workspaceIn, cause]) => {
  const { board, add, work, repository } = await withRepository();
  await add('a', { workspace: workspaceIn(repository) });
  await work();
  expect((await board.get('a')).block.reason).toContain(cause);
});
