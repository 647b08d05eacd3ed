import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Board } from '../../src/runtime/board/board.js';
import { firstLine, lives } from '../jobs/support.js';
import { scratchFolder } from '../support/scratch.js';
import { git, newRepository, withRepository } from './repository.js';
import { openBoard } from './support.js';

const pathsOf = ({ files }) => files.map(({ path }) => path);

function commitFile(folder, name) {
  writeFileSync(join(folder, name), 'mine');
  git(folder, 'add', name);
  git(folder, 'commit', '-m', name);
}

describe('checks', () => {
  test('a failure goes back to the worker with its output, and the mended work passes', async () => {
    const { board, add } = await withRepository({ config: { board: { check: 'cat wanted' } } });
    await add('a');
    async function handler(attempt, { cwd }) {
      if (/Its check failed: cat wanted[^]*cat: wanted/.test(await attempt.briefing()))
        writeFileSync(join(cwd, 'wanted'), '');
      return 'Did it.';
    }
    await board.work({ handler, drain: true });
    const { state, summary, attempts } = await board.get('a');
    expect([state, summary, attempts.map(({ outcome }) => outcome)]).toEqual([
      'done',
      'Did it.',
      ['failed', 'completed'],
    ]);
  });

  test('the files that a failed one has made are named, and stay off the branch', async () => {
    const { board, add, runScripts } = await withRepository();
    await add('a', {
      body: '[ -e first ] && to=second; touch ${to:-first}',
      check: 'echo $$ >report; cat second',
    });
    await runScripts();
    const { own, uncommitted } = await board.diff('a');
    expect([pathsOf(own), uncommitted]).toEqual([['first', 'second'], ['report']]);
  });

  test("one that always fails spends the breaker's budget, and a task's own takes the place of the board's", async () => {
    const { board, add, stateOf } = await openBoard({ config: { board: { check: 'true', recoveries: 0 } } });
    await add('a', { check: ['sh', '-c', 'seq 30 >&2; exit 75'], workspace: 'scratch' });
    await board.work({ handler() {}, drain: true });
    expect([await stateOf('a'), (await board.get('a')).attempts.length]).toEqual(['blocked.escalated', 2]);
    expect((await board.get('a')).block.reason).toMatch(/Its check failed: .*\n11\n[^]*\n30$/);
  });

  test('one that a stop has ended runs again with no new attempt, and a cancel ends it at once', async () => {
    const { board, add, dispatch } = await openBoard();
    const folder = scratchFolder();
    await add('a', {
      workspace: { folder },
      check: '[ -e first ] && to=second; echo $$ >${to:-first}; exec sleep 600',
    });
    const pidIn = (name) => firstLine({ logs: { stdout: join(folder, name) } });
    const { stop } = dispatch({ handler() {} });
    await pidIn('first');
    await stop();
    const { result } = dispatch({ handler() {}, drain: true });
    const pid = await pidIn('second');
    expect(await board.get('a')).toMatchObject({
      state: 'running',
      checking: { job: expect.any(String) },
      attempts: [{}],
    });
    await board.cancel('a');
    await result;
    expect(await lives(pid)).toBe(false);
  });

  test("`review` sends a worker's complete to a human, and so does a check that no dispatcher can run", async () => {
    const { board, add, claim, stateOf } = await openBoard({ config: { board: { review: true } } });
    await add('board');
    await add('unreviewed', { review: false });
    await add('checked', { review: false, check: 'true' });
    for (let left = 3; left > 0; left--) await (await claim()).complete();
    expect(await Promise.all((await board.list()).map(({ key }) => stateOf(key)))).toEqual([
      'review',
      'done',
      'review',
    ]);
  });

  test.for([{ check: 'true' }, { review: false }])('an agent cannot set %o', async (fields) => {
    const { board } = await openBoard();
    const agent = Board.forAgent(board, 'agent');
    await expect(agent.add({ title: 'A', ...fields })).rejects.toMatchObject({ code: 'forbidden' });
    await expect(agent.load({ tasks: [{ title: 'A', ...fields }] })).rejects.toMatchObject({
      code: 'forbidden',
    });
    expect(await board.list()).toEqual([]);
  });

  test('a plan file gives both as they are typed', async () => {
    const { board } = await openBoard();
    const file = join(scratchFolder(), 'plan.yaml');
    writeFileSync(
      file,
      'tasks:\r\n  - title: A\r\n    review: True\r\n    check: |\r\n      a\r\n      b\r\n',
    );
    await board.load(file);
    expect(await board.get('A')).toMatchObject({ review: true, check: 'a\nb' });
  });
});

describe('diffs', () => {
  test("a task's own changes leave out its parents', even a later one's, and a second review shows what is new", async () => {
    const { board, add, runScripts } = await withRepository();
    await add('a', { body: 'echo >a' });
    await add('idle', { after: 'a' });
    await add('c', { after: 'a', review: true, body: '[ -e c ] && echo >d; echo text >c' });
    await runScripts();
    expect((await board.get('idle')).work.isEmpty).toBe(true);
    expect(await board.diff('c')).toMatchObject({
      own: { files: [{ path: 'c', added: 1 }], patch: expect.stringContaining('+text\n') },
      sinceReview: undefined,
    });

    await board.requestChanges('c', { feedback: 'More.' });
    await runScripts();
    expect(pathsOf((await board.diff('c')).sinceReview)).toEqual(['d']);

    await add('b', { body: 'echo >b' });
    await board.link('c', { after: 'b' });
    await board.requestChanges('c', { feedback: 'Use b.' });
    await runScripts();
    expect(pathsOf((await board.diff('c')).own)).toEqual(['c', 'd']);
  });

  test('what is huge or binary is summarised, and the rest is shown whatever its name', async () => {
    const { board, add, runScripts } = await withRepository();
    const body = String.raw`seq 5000 >long; seq 99999 | tr -d '\n' >wide; printf '\0' >binary; echo odd >"$(printf 'x "\033\té*')"`;
    await add('a', { body });
    await runScripts();
    const { files, patch } = (await board.diff('a')).own;
    expect(files.map(({ omitted }) => omitted)).toEqual(['binary', 'large', 'large', undefined]);
    expect(patch.match(/^\+\w+/gm)).toEqual(['+odd']);
  });

  test('a file that was moved shows only what changed in it', async () => {
    const { board, add, runScripts } = await withRepository();
    await add('a', { body: 'seq 5000 >old; seq 9 >same' });
    await add('b', { after: 'a', body: `mv old 'n"ew'; echo more >>'n"ew'; mv same 'the same'` });
    await runScripts();
    const { files, patch } = (await board.diff('b')).own;
    expect(files).toEqual([
      { path: 'n"ew', renamedFrom: 'old', added: 1, removed: 0 },
      { path: 'the same', renamedFrom: 'same', added: 0, removed: 0 },
    ]);
    expect(patch.match(/^[-+]\w+/gm)).toEqual(['+more']);
  });

  test('an accept takes only the commit that was shown, and a child and a merge get just that', async () => {
    const { board, add, runScripts, folderOf, repository } = await withRepository();
    await add('a', { body: 'echo >a', review: true });
    await add('child', { after: 'a', body: 'ls | xargs' });
    await runScripts();
    const folder = await folderOf('a');
    const shown = await board.diff('a');
    commitFile(folder, 'b');
    writeFileSync(join(folder, 'loose'), '');
    expect(await board.accept('a', { commit: shown.commit })).toEqual({
      status: 'conflict',
      state: 'review',
    });
    expect((await board.accept('a')).status).toBe('conflict');

    const again = await board.diff('a');
    expect(again.uncommitted).toEqual(['loose']);
    expect((await board.accept('a', { commit: again.commit.slice(0, 8) })).status).toBe('recorded');
    commitFile(folder, 'unseen');
    await runScripts();
    expect((await board.get('child')).summary).toBe('a b');
    expect((await board.merge({ tasks: ['a'] })).tasks).toMatchObject([
      { ahead: expect.stringContaining('handraise/') },
    ]);
    expect(git(repository, 'ls-files')).toBe('a\nb');
  });
});

describe('merges', () => {
  async function afterWork(tasks) {
    const runtime = await withRepository();
    for (const [key, fields] of Object.entries(tasks)) await runtime.add(key, fields);
    await runtime.work();
    const { repository, board } = runtime;
    const look = async () => [
      git(repository, 'rev-parse', 'HEAD'),
      git(repository, 'status', '--porcelain'),
      git(repository, 'worktree', 'list'),
      (await board.list()).map(({ merged }) => merged),
    ];
    return { ...runtime, look };
  }

  test('a diamond arrives whole, parents first, and only once', async () => {
    const { board, repository } = await afterWork({
      a: { body: 'a' },
      b: { body: 'b', after: 'a' },
      c: { body: 'c', after: 'a' },
      d: { body: 'd', after: ['b', 'c'] },
      e: { body: 'e' },
      elsewhere: { workspace: 'scratch' },
    });
    expect((await board.merge({ tasks: ['b'] })).tasks).toHaveLength(2);
    expect((await board.merge({ all: true })).tasks).toHaveLength(3);
    expect(await board.merge({ all: true })).toEqual({ status: 'merged', tasks: [] });
    expect([git(repository, 'ls-files'), git(repository, 'status', '--porcelain')]).toEqual([
      'a\nb\nc\nd\ne',
      '',
    ]);
    expect(git(repository, 'log', '--first-parent', '--reverse', '--format=%s').split('\n')).toEqual([
      'Begin',
      ...['a', 'b', 'c', 'd', 'e'].map((key) => `Merge "${key}"`),
    ]);
    expect((await board.get('d')).merged).toMatchObject({ into: 'main' });
  });

  test('the merge commits are by whoever git knows the user to be', async () => {
    const { board, repository } = await afterWork({ a: { body: 'a' } });
    git(repository, 'config', 'user.name', 'Ann Lee');
    git(repository, 'config', 'user.email', 'ann@example.com');
    await board.merge({ all: true });
    expect(git(repository, 'log', '-1', '--format=%an, %ce: %s')).toBe('Ann Lee, ann@example.com: Merge "a"');
  });

  test('another branch takes them with no change to the checkout', async () => {
    const { board, repository } = await afterWork({ a: { body: 'a' } });
    expect((await board.merge({ all: true, into: 'next' })).reason).toContain('no branch "next"');
    git(repository, 'branch', 'next');
    await board.merge({ all: true, into: 'next' });
    expect([git(repository, 'show', 'next:a'), git(repository, 'ls-files')]).toEqual(['a', '']);
    expect((await board.merge({ all: true })).tasks).toMatchObject([{ into: 'main' }]);
  });

  test('a conflict changes nothing, and what it says to do leads on', async () => {
    const { board, repository, look } = await afterWork({
      a: { body: 'same' },
      other: { body: 'other' },
      b: { body: 'same' },
    });
    const before = await look();
    const { status, reason } = await board.merge({ all: true });
    expect([status, await look()]).toEqual(['conflict', before]);
    expect(reason).toContain('"b" conflicts with "a" in same.');

    const [clean, conflicting] = reason.match(/(?<=git merge --no-edit )\w+/g);
    git(repository, 'merge', clean);
    git(repository, 'merge', '-X', 'theirs', conflicting);
    expect((await board.merge({ all: true })).tasks).toHaveLength(3);
    expect(git(repository, 'ls-files')).toBe('other\nsame');
  });

  test("a parent's conflict with the branch names the parent", async () => {
    const { board, repository } = await afterWork({ a: { body: 'same' }, b: { body: 'b', after: 'a' } });
    commitFile(repository, 'same');
    expect((await board.merge({ all: true })).reason).toContain(
      '"b", which has the work of "a", conflicts with main in same.',
    );
  });

  test('work that a reset took off the branch is named, and comes back when it is asked for', async () => {
    const { board, repository } = await afterWork({ a: { body: 'a' } });
    const { tasks } = await board.merge({ all: true });
    git(repository, 'reset', '--hard', 'HEAD^');
    const { missing } = await board.merge({ all: true });
    expect([missing, git(repository, 'ls-files')]).toEqual([[tasks[0].id], '']);
    expect(await board.merge({ tasks: missing })).toEqual({ status: 'merged', tasks });
    expect(git(repository, 'ls-files')).toBe('a');
  });

  test('a branch that is being rebased does not move', async () => {
    const { board, repository } = await afterWork({ a: { body: 'a' } });
    commitFile(repository, 'mine');
    expect(() => git(repository, 'rebase', '--exec', 'false', 'HEAD^')).toThrow('execution failed');
    expect(await board.merge({ all: true, into: 'main' })).toMatchObject({ status: 'dirty' });
    expect(git(repository, 'ls-tree', '--name-only', 'main')).toBe('mine');
  });

  test('a merged task whose repository is gone holds up no other', async () => {
    const { board, repository, add, work } = await afterWork({ a: { body: 'a' } });
    await board.merge({ all: true });
    rmSync(repository, { recursive: true });
    await add('b', { body: 'b', workspace: { worktree: newRepository() } });
    await work();
    expect((await board.merge({ all: true })).tasks).toHaveLength(1);
  });

  test('a conflict that was resolved for a child does not come again', async () => {
    const { board, repository, folderOf, work } = await afterWork({
      a: { body: 'same' },
      b: { body: 'same' },
      c: { after: ['a', 'b'] },
    });
    git(await folderOf('c'), 'merge', '-X', 'theirs', (await board.get('b')).work.commit);
    await board.unblock('c');
    await work();
    expect((await board.merge({ all: true })).tasks).toHaveLength(3);
    expect(git(repository, 'show', 'main:same')).toBe('b');
  });

  test.for([
    ['a staged change', 'mine', (repository) => git(repository, 'add', 'mine')],
    ['an untracked file in the way', 'a', () => {}],
    [
      'an ignored file in the way',
      'a',
      (repository) => writeFileSync(join(repository, '.git/info/exclude'), 'a'),
    ],
  ])('a checkout with %s is left as it is', async ([, name, then]) => {
    const { board, repository, look } = await afterWork({ a: { body: 'a' } });
    writeFileSync(join(repository, name), 'mine');
    then(repository);
    const before = await look();
    expect([(await board.merge({ all: true })).status, await look()]).toEqual(['dirty', before]);
    expect(readFileSync(join(repository, name), 'utf8')).toBe('mine');
  });

  test('an agent may not, and a task that is not done or has no branch stops them all', async () => {
    const { board, look } = await afterWork({
      a: { body: 'a' },
      b: { review: true },
      c: { workspace: 'scratch' },
    });
    const before = await look();
    await expect(Board.forAgent(board, 'agent').merge({ all: true })).rejects.toMatchObject({
      code: 'forbidden',
    });
    expect((await board.merge({ tasks: ['a', 'b'] })).reason).toContain('"b" is review');
    expect((await board.merge({ tasks: ['a', 'c'] })).reason).toContain('has no branch');
    expect(await look()).toEqual(before);
  });
});
