import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { doctor } from '../../src/index.js';
import { firstLine, lives } from '../jobs/support.js';
import { startProgram } from '../support/programs.js';
import { scratchFolder } from '../support/scratch.js';
import { git, withRepository } from './repository.js';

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
  writeFileSync(join(await folderOf('dirty'), 'b.txt'), 'Edited since.');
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
async function childAfter({ board, add, runScripts }, script) {
  await add('parent', { body: script });
  await add('child', { after: 'parent', body: 'find . -type f ! -name .git | sort | xargs' });
  const work = () => runScripts().then(() => board.get('child'));
  return { child: await work(), parent: await board.get('parent'), work };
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
  [
    'in a repository that it committed and then dissolved',
    'git init app; echo >app/a; git -C app add a; git -C app commit -m A; git add -A; git commit -m B; rm -rf app/.git',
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

test("archiving keeps a nested repository's history, and brings work on another branch to the task's", async () => {
  const runtime = await withRepository();
  const { board, repository, folderOf } = runtime;
  await childAfter(runtime, 'mkdir app; echo >app/a; git add app; git init app');
  expect((await board.archive('parent')).kept).toContain('a repository of its own in app');

  const folder = await folderOf('child');
  git(folder, 'checkout', '-b', 'feature');
  git(folder, 'mv', 'app', 'moved');
  git(folder, 'commit', '-m', 'Move');
  expect((await board.archive('child')).kept).toBeUndefined();
  expect(git(repository, 'ls-tree', '--name-only', `handraise/${(await board.get('child')).id}`)).toBe(
    'moved',
  );
});

const commit = (file, text = '') => `echo ${text} >${file}; git add ${file}; git commit -m ${file}`;

test.for([
  [
    'on two branches',
    `${commit('a')}; git checkout -b side HEAD~; echo >b`,
    /work on handraise\/\w+ that the commit/,
    'merge @{-1}',
    './a ./b',
  ],
  [
    'on a branch that it has left',
    `git checkout -b side; ${commit('a')}; git checkout -`,
    /work on the branch side/,
    'merge side',
    './a',
  ],
  [
    'on no branch',
    `git checkout --detach; ${commit('a')}; git checkout -`,
    /the commit \w+ on no branch/,
    'merge HEAD@{1}',
    './a',
  ],
  ['in a stash', 'echo >a; git stash -u', /work in stash@\{0\}/, 'stash pop', './a'],
  [
    'in an unfinished merge',
    `git checkout -b side; ${commit('a', 1)}; git checkout -; ${commit('a', 2)}; git merge side || true`,
    /left conflicts in/,
    'add a',
    './a',
  ],
])(
  'work that is left %s blocks its own task by name, and arrives once that is mended',
  async ([, script, named, mend, files]) => {
    const runtime = await withRepository();
    const { board, folderOf } = runtime;
    const once = join(scratchFolder(), 'once');
    const { parent, child, work } = await childAfter(
      runtime,
      `[ -e ${once} ] && exit; touch ${once}; ${script}`,
    );
    expect([parent.block.kind, child.state]).toEqual(['forHuman', 'todo']);
    expect(parent.block.reason).toMatch(named);

    git(await folderOf('parent'), ...mend.split(' '));
    await board.unblock('parent');
    expect((await work()).summary).toBe(files);
  },
);

test.for([
  ['new', ''],
  ['committed', 'git -C "a*p" add a; git -C "a*p" commit -m A; git add -A; git commit -m B'],
])(
  'a nested repository that is %s blocks its task by name, and the rest is on the branch',
  async ([, more]) => {
    const runtime = await withRepository();
    const { board, repository, folderOf } = runtime;
    const script = `[ -e app ] && exit; echo >app; git init "a*p"; echo >"a*p/a"; ${more}\ngit init lib`;
    const { parent, child, work } = await childAfter(runtime, script);
    expect([parent.block.kind, child.state]).toEqual(['forHuman', 'todo']);
    expect(parent.block.reason).toContain('left a repository of its own in a*p, lib,');
    expect(git(repository, 'ls-tree', '--name-only', `handraise/${parent.id}`)).toBe('app');

    for (const name of ['a*p', 'lib'])
      rmSync(join(await folderOf('parent'), name, '.git'), { recursive: true });
    await board.unblock('parent');
    expect((await work()).summary).toBe('./a*p/a ./app');
  },
);

test("the user's stash, a backup of what was amended, and a branch that was deleted block nothing", async () => {
  const runtime = await withRepository();
  writeFileSync(join(runtime.repository, 'mine'), '');
  git(runtime.repository, 'stash', '-u');
  const script = `${commit('a')}; git branch backup; git checkout -b trial; ${commit('b')}; git checkout -; git branch -D trial; echo 2 >a; git commit -a --amend -m A`;
  expect((await childAfter(runtime, script)).child.summary).toBe('./a');
});

test('a worker that replaced its worktree with a new repository blocks its task', async () => {
  const { parent } = await childAfter(await withRepository(), 'rm .git; git init; echo >a');
  expect(parent.block.reason).toContain('"parent" removed or replaced');
});

test('work is on the branch however the attempt ends, even what was written after the report', async () => {
  const { board, add, repository } = await withRepository({
    config: { board: { failures: 1, recoveries: 0 } },
  });
  const ends = { complete: {}, requestReview: {}, fail: {}, block: { reason: 'Stuck.' } };
  for (const key of Object.keys(ends)) await add(key, { title: `${key}\n\nSigned-off-by: \x1b[2JAda` });
  async function handler(attempt, { cwd }) {
    await attempt[attempt.task.key](ends[attempt.task.key]);
    writeFileSync(join(cwd, 'late'), attempt.task.key);
  }
  await board.work({ handler, drain: true });
  for (const task of await board.list()) {
    const { branch } = board.workspaceOf(task);
    expect(git(repository, 'show', `${branch}:late`)).toBe(task.key);
    expect(git(repository, 'log', '-1', '--format=%B', branch)).toMatch(/^\w+ Signed-off-by: [ -~]+Ada$/);
  }
});

test('a worktree has its submodules, and work in one blocks the task by name until it has been pushed', async () => {
  const runtime = await withRepository();
  const { board, repository, folderOf } = runtime;
  const library = scratchFolder();
  git(library, 'init');
  git(library, 'commit', '--allow-empty', '-m', 'Begin');
  git(repository, 'submodule', 'add', library, 'lib');
  git(repository, 'commit', '-m', 'Add lib');
  const { parent, work } = await childAfter(runtime, 'test -e lib/.git; echo >lib/new');
  const submodule = join(await folderOf('parent'), 'lib');
  expect(parent.block.reason).toContain(`uncommitted work in the submodule ${submodule}`);

  git(submodule, 'add', 'new');
  git(submodule, 'commit', '-m', 'New');
  await board.unblock('parent');
  await work();
  expect((await board.get('parent')).block.reason).toContain('on no branch of its remote');

  git(submodule, 'push', 'origin', 'HEAD:refs/heads/new');
  await board.unblock('parent');
  expect((await work()).summary).toBe('./.gitmodules ./lib/new');
  expect((await board.archive('child')).kept).toBeUndefined();
});

describe('setting up a new worktree', () => {
  async function withSecrets(board) {
    const runtime = await withRepository({ config: { board } });
    const { repository } = runtime;
    mkdirSync(join(repository, 'keys'));
    writeFileSync(join(repository, '.gitignore'), '.env\nkeys\nother\nbuilt\n');
    for (const name of ['.env', 'keys/a b', 'other']) writeFileSync(join(repository, name), 'secret');
    git(repository, 'add', '--all');
    git(repository, 'commit', '-m', 'Ignore');
    return runtime;
  }

  test("the files that are named are copied, and the command runs once, on the parents' work", async () => {
    const runtime = await withSecrets({ copy: ['.env*', 'keys', 'nonesuch'], setup: 'ls >>built' });
    const { child } = await childAfter(runtime, 'echo >a');
    expect(child.summary).toBe('./.env ./.gitignore ./a ./built ./keys/a b');
    expect(readFileSync(join(await runtime.folderOf('child'), 'built'), 'utf8')).toBe('a\nbuilt\nkeys\n');
  });

  test('a file that git does not ignore is copied too, and is no work to commit or to keep', async () => {
    const { board, add, runScripts, repository } = await withSecrets({ copy: ['local.yaml'] });
    writeFileSync(join(repository, 'local.yaml'), 'port: 1');
    await add('a', { body: 'cat local.yaml' });
    await runScripts();
    expect(await board.get('a')).toMatchObject({ summary: 'port: 1', work: { isEmpty: true } });
    expect((await board.archive('a')).kept).toBeUndefined();
  });

  test('what the command makes is work only once the worker has changed or added it', async () => {
    const setup = 'mkdir made; touch "made/a b" made/changed made/added; ln -s nowhere link';
    const { board, add, runScripts } = await withSecrets({ setup });
    await add('a', { body: 'echo >made/changed; git add made/added; touch made/new' });
    await runScripts();
    expect((await board.diff('a')).own.files.map(({ path }) => path)).toEqual([
      'made/added',
      'made/changed',
      'made/new',
    ]);
    expect((await board.archive('a')).kept).toBeUndefined();
  });

  test('a copy is never committed, and one that the worker has committed blocks the task', async () => {
    const { board, add, runScripts } = await withSecrets({ copy: ['.env', 'keys/'] });
    await add('careless', { body: 'rm .gitignore; git add .env' });
    await add('committed', { body: 'git add -f .env; git commit -m A; git rm .env; git commit -m B' });
    await runScripts();
    expect((await board.diff('careless')).own.files).toMatchObject([{ path: '.gitignore' }]);
    expect((await board.get('committed')).block.reason).toContain('committed .env, a copy');
  });

  test.for([
    [{ setup: ['sh', '-c', 'echo No network; exit 3'] }, /exited with 3: No network/],
    [
      { setup: 'while echo; do sleep 0.1; done', stepTimeLimit: '2s' },
      /done" was stopped.*board.stepTimeLimit/,
    ],
  ])('a command that fails or never ends blocks the task', async ([settings, reason]) => {
    const { board, add, work } = await withRepository({ config: { board: settings } });
    await add('a');
    await work();
    expect((await board.get('a')).block).toMatchObject({
      by: 'the dispatcher',
      reason: expect.stringMatching(reason),
    });
  });
});

test('a worktree task installs no signal handler in its host', async () => {
  const { add, home } = await withRepository();
  await add('a');
  const host = startProgram('worktree-host', [JSON.stringify({ home })]);
  expect(await host.next()).toEqual({ done: 1, handled: [] });
});
