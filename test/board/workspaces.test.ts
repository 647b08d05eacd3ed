import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doctor } from '../../src/index.js';
import { firstLine, lives } from '../jobs/support.js';
import { startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { openBoard } from './support.js';

const AS_TESTER = ['user.name=t', 'user.email=t@t', 'protocol.file.allow=always'].flatMap((one) => [
  '-c',
  one,
]);

const git = (folder, ...args) =>
  execFileSync('git', ['-C', folder, ...AS_TESTER, ...args], {
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** A board whose tasks each write the file that their body names, and sum up what they found. */
async function withRepository(options) {
  const repository = scratchFolder();
  git(repository, 'init');
  git(repository, 'commit', '--allow-empty', '-m', 'Begin');
  const runtime = await openBoard(options);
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
  const { board, add, work, repository, home } = await withRepository();
  await add('a', { workspace: workspaceIn(repository) });
  const found = (severity) => [{ check: 'workspaces', severity, message: expect.stringContaining(cause) }];
  expect((await doctor({ home })).findings).toMatchObject(found('warning'));
  await work();
  expect((await doctor({ home })).findings).toMatchObject(found('problem'));
  expect((await board.get('a')).block.reason).toContain(cause);
});

function addHook(repository, name, script) {
  mkdirSync(join(repository, '.git/hooks'), { recursive: true });
  writeFileSync(join(repository, '.git/hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** Runs `script` as the worker of a parent, and gives the child that then lists its files. */
async function childAfter({ board, add }, script) {
  await add('parent', { body: script });
  await add('child', { after: 'parent', body: 'find . -type f ! -name .git | sort | xargs' });
  const handler = ({ task }, { cwd }) =>
    execFileSync('sh', ['-ec', `git() { command git ${AS_TESTER.join(' ')} "$@"; }; ${task.body}`], {
      cwd,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  const work = () => board.work({ handler, drain: true }).then(() => board.get('child'));
  return { child: await work(), work };
}

test("no hook, signing rule or branch name of the user's keeps work from arriving", async () => {
  const { board, add, work, repository } = await withRepository();
  git(repository, 'branch', 'handraise');
  const settings = { 'merge.verifySignatures': true, 'commit.gpgSign': true, 'merge.ff': 'only' };
  for (const entry of Object.entries({ ...settings, 'commit.cleanup': 'strip', 'user.useConfigOnly': true }))
    git(repository, 'config', ...entry.map(String));
  const hooks = 'pre-commit prepare-commit-msg commit-msg pre-merge-commit post-merge reference-transaction';
  for (const name of hooks.split(' ')) addHook(repository, name, 'exit 1');
  await add('a', { body: 'a.txt', title: '#12' });
  await add('b', { body: 'b.txt' });
  await add('c', { after: ['a', 'b'] });
  await work();
  const child = await board.get('c');
  expect(child.summary).toBe('a.txt b.txt');
  expect(git(repository, 'show', `${board.workspaceOf(child).branch}:a.txt`)).toBe('a');
});

test('a failing post-checkout hook blocks the task with its words, and runs again after an unblock', async () => {
  const { board, add, work, repository } = await withRepository();
  addHook(repository, 'post-checkout', 'echo No network; exit 3');
  await add('a');
  await work();
  expect((await board.get('a')).block.reason).toMatch(/post-checkout exited with 3: No network/);
  addHook(repository, 'post-checkout', 'touch "$(echo "$1" | tr -s 0)-$3"');
  await board.unblock('a');
  await work();
  expect((await board.get('a')).summary).toBe('0-1');
});

describe('a hook that hangs holds up no other task, and is ended with all that it started', () => {
  async function hangBesideAnother() {
    const runtime = await withRepository();
    const { add, dispatch, reaches, repository } = runtime;
    const pidFile = join(scratchFolder(), 'pid');
    addHook(repository, 'post-checkout', `[ -e ${pidFile} ] && exit; sleep 600 & echo $! >${pidFile}; wait`);
    await add('hangs', { timeLimit: '1m' });
    const { stop } = dispatch({ handler: () => 'Done.' });
    const pid = await firstLine({ logs: { stdout: pidFile } });
    await add('other');
    await reaches('other', 'done');
    return { ...runtime, stop, pid };
  }

  test('by its time limit', async () => {
    const { board, clock, reaches, pid } = await hangBesideAnother();
    await clock.advance('1m');
    await reaches('hangs', 'blocked');
    expect((await board.get('hangs')).block.reason).toMatch(/post-checkout was stopped.*time limit of 1m/);
    expect(await lives(pid)).toBe(false);
  });

  test('by a stop', async () => {
    const { stop, pid } = await hangBesideAnother();
    expect((await stop()).counts).toMatchObject({ ready: 1 });
    expect(await lives(pid)).toBe(false);
  });
});

test('a silent hook is ended as wedged, even if it ignores SIGTERM', async () => {
  const config = { board: { wedgedAfter: '900ms' }, jobs: { grace: '50ms' } };
  const { board, add, work, repository } = await withRepository({ config });
  addHook(repository, 'post-checkout', 'trap "" TERM; sleep 600');
  await add('a');
  await work();
  expect((await board.get('a')).block.reason).toMatch(/post-checkout was stopped.*no sign of life/);
});

test.for([
  ['in a new repository', 'git init app; echo >app/a; git init app/in; echo >app/in/b', './app/a ./app/in/b'],
  [
    'in a repository that it committed',
    'git init app; echo >app/a; git -C app add a; git -C app commit -m A; git add -A; git commit -m B',
    './app/a',
  ],
  [
    'on a branch onto which it has rebased its commits',
    'echo >a; git add a; git commit -m A; git checkout -b side HEAD~; echo >b; git add b; git commit -m B; git cherry-pick @{-1}',
    './a ./b',
  ],
  ['on a renamed branch', 'git branch -m feature; echo >a', './a'],
])('work that a parent left %s arrives', async ([, script, files]) => {
  expect((await childAfter(await withRepository(), script)).child.summary).toBe(files);
});

test("archiving keeps a nested repository's history, and work on another branch still arrives", async () => {
  const runtime = await withRepository();
  const { board, add, work, folderOf } = runtime;
  await childAfter(runtime, 'git init app; echo >app/a');
  expect((await board.archive('parent')).kept).toContain('a repository of its own in app');

  const folder = await folderOf('child');
  git(folder, 'checkout', '-b', 'feature');
  git(folder, 'mv', 'app', 'moved');
  git(folder, 'commit', '-m', 'Move');
  expect((await board.archive('child')).kept).toBeUndefined();
  await add('late', { after: 'child' });
  await work();
  expect((await board.get('late')).summary).toBe('moved');
});

test('a parent that left work on two branches blocks the child, until they are merged', async () => {
  const runtime = await withRepository();
  const { board, work, folderOf } = runtime;
  const script = 'echo >a; git add a; git commit -m A; git checkout -b side HEAD~; echo >b';
  const { child } = await childAfter(runtime, script);
  expect(child.block.reason).toMatch(/"parent" left work on handraise\/\w+ that the commit checked out/);

  git(await folderOf('parent'), 'merge', '--no-edit', '@{-1}');
  await board.unblock('child');
  await work();
  expect((await board.get('child')).summary).toBe('a b');
});

test('a parent that replaced its worktree with a new repository blocks the child', async () => {
  const { child } = await childAfter(await withRepository(), 'rm .git; git init; echo >a');
  expect(child.block.reason).toContain('"parent" removed or replaced');
});

test('work in a submodule blocks the child by name, until it has been pushed', async () => {
  const runtime = await withRepository();
  const { board, repository, folderOf } = runtime;
  const library = scratchFolder();
  git(library, 'init');
  git(library, 'commit', '--allow-empty', '-m', 'Begin');
  git(repository, 'submodule', 'add', library, 'lib');
  git(repository, 'commit', '-m', 'Add lib');
  const { child, work } = await childAfter(runtime, 'git submodule update --init; echo >lib/new');
  const submodule = join(await folderOf('parent'), 'lib');
  expect(child.block.reason).toContain(`uncommitted work in the submodule ${submodule}`);

  git(submodule, 'add', 'new');
  git(submodule, 'commit', '-m', 'New');
  await board.unblock('child');
  expect((await work()).block.reason).toContain('on no branch of its remote');

  git(submodule, 'push', 'origin', 'HEAD:refs/heads/new');
  await board.unblock('child');
  expect((await work()).state).toBe('done');
  expect(git(await folderOf('child'), 'rev-parse', 'HEAD:lib')).toBe(git(submodule, 'rev-parse', 'HEAD'));
});

test('a worktree task installs no signal handler in its host', async () => {
  const { add, home } = await withRepository();
  await add('a');
  const host = startProgram('worktree-host', [JSON.stringify({ home })]);
  expect(await host.next()).toEqual({ done: 1, handled: [] });
});
