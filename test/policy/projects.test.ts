import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { placeOf } from '../../src/adapters/files/project.js';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { openRuntime } from '../support/runtime.js';
import { scratchFolder } from '../support/scratch.js';

/** A repository with a link that leads out of it, beside a folder that is no part of it. */
function shop() {
  const root = realpathSync(scratchFolder());
  const [project, outside] = [join(root, 'shop'), join(root, 'outside')];
  for (const folder of [join(project, 'src'), join(project, 'docs'), outside])
    mkdirSync(folder, { recursive: true });
  symlinkSync(join(outside, 'new.md'), join(project, 'docs/link.md'));
  const git = (...words) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@b', ...words], { cwd: project });
  git('init', '-q', '-b', 'main');
  return { root, project, outside, git };
}

async function judgeIn(project, rules, { isConfined = true, cwd = project } = {}) {
  const policy = await loadPolicy(rules);
  const place = placeOf(cwd, project, isConfined);
  return (tool, input) => policy.judge(tool, input && { ...input, _cwd: cwd }, { session: 'agent', place });
}

describe('a relative pattern', () => {
  test.for([true, false])('in an allow is relative to the project (confined: %s)', async (isConfined) => {
    const { project, outside } = shop();
    const rules = [
      { allow: 'Edit', input: { file_path: '{src,docs}/**' } },
      { allow: 'Read', input: { file_path: '**' } },
    ];
    const judge = await judgeIn(project, rules, { isConfined, cwd: join(project, 'src') });
    const effects = (tool, ...paths) => paths.map((file_path) => judge(tool, { file_path }).effect).join();

    expect(effects('Edit', `${project}/src/a.js`, 'a.js', `${project}/a.js`, `${outside}/src/a.js`)).toBe(
      'allow,allow,ask,ask',
    );
    expect(effects('Edit', `${project}/docs/link.md`, `${project}/src/../a.js`, '~/src/a')).toBe(
      'ask,ask,ask',
    );
    expect(effects('Read', `${project}/a.js`, project, '/etc/passwd', `${project}-2/a`)).toBe(
      'allow,allow,ask,ask',
    );
  });

  test('in a deny also stops the path from the root, and a link to it', async () => {
    const { project, outside } = shop();
    const judge = await judgeIn(
      project,
      ['secrets/**', `${outside}/**`].map((file_path) => ({ deny: '*', input: { file_path } })),
    );
    for (const file_path of ['secrets/key', `${project}/secrets/key`, 'docs/link.md'])
      expect(judge('Read', { file_path }).effect).toBe('deny');
    expect(judge('Read', { file_path: '/elsewhere/secrets/key' })).toMatchObject({ doubtful: true });
  });
});

describe('a call that the agent itself asks about', () => {
  test('is allowed outside the project, or in its settings, only by a rule that names the path', async () => {
    const { project, outside } = shop();
    const paths = [
      `${project}/a`,
      `${outside}/a`,
      `${project}/docs/link.md`,
      `${project}/.git/hooks/x`,
      `${project}/.claude/settings.json`,
    ];
    const allowed = async (rule) => {
      const judge = await judgeIn(project, [{ allow: 'Write', ...rule }]);
      return paths.filter((file_path) => judge('Write', { file_path, content: '/x' }).effect === 'allow');
    };
    expect(await allowed({})).toEqual([paths[0]]);
    expect(await allowed({ input: { file_path: `${project}/**` } })).toEqual([paths[0]]);
    expect(await allowed({ input: { file_path: `${outside}/**` } })).toEqual([paths[1]]);
    expect(await allowed({ input: { file_path: '.git/hooks/*' } })).toEqual([paths[3]]);
  });

  test.for([{ commands: ['cat', 'cd'] }, { commands: [] }])(
    'is allowed only if its line stays inside ($commands)',
    async ({ commands }) => {
      const { project } = shop();
      const rules =
        commands.length > 0 ? commands.map((command) => ({ allow: 'Bash', command })) : [{ allow: 'Bash' }];
      const judge = await judgeIn(project, rules);
      const inside = [
        'cat src/*.js',
        `cat ${project}/a 2>/dev/null`,
        'cd src && cat a',
        'cat https://a.example/b',
      ];
      const leaving = [
        'cat /etc/hosts',
        'cat ../outside/a',
        'cat docs/*.md',
        'cat .*/a',
        'cat --file=/etc/hosts',
        'cat -f../a',
        'cd .. && cat a',
        'cd; cat a',
        'cat ~/a',
        'cat $F',
        'cat aa://b/../../../outside/a',
        'cat a > ../b',
        'sh -c "cat /etc/hosts"',
      ];
      expect(
        [...inside, ...leaving].filter((command) => judge('Bash', { command }).effect === 'allow'),
      ).toEqual(inside);
    },
  );

  test('is held to the project whatever the field with its path is called', async () => {
    const { project, outside } = shop();
    const judge = await judgeIn(project, [{ allow: 'mcp__files__*' }]);
    const inside = [
      'src/my notes.md',
      `${project}/a`,
      `file://${project}/a`,
      'https://a.example/.git',
      'Yes, and/or no',
    ];
    const leaving = [
      `${outside}/my notes.md`,
      '../my notes.md',
      'my notes/../../a',
      '~/my notes.md',
      'docs/link.md',
      '.git/hooks/pre-commit',
      '.mcp.json',
      '.claude.json',
      'opencode.json',
      'file:///etc/hosts',
      `file://${project}/%2egit/config`,
    ];
    const isAllowed = (destination) => judge('mcp__files__move', { destination }).effect === 'allow';
    expect([...inside, ...leaving].filter(isAllowed)).toEqual(inside);
  });

  test('is allowed a path or the way out of the sandbox that its rule spells out', async () => {
    const judge = await judgeIn(shop().project, [
      { allow: 'Bash', command: 'cat /etc/hosts' },
      { allow: 'Bash', command: 'make', input: { dangerouslyDisableSandbox: true } },
    ]);
    expect(judge('Bash', { command: 'cat /etc/hosts' }).effect).toBe('allow');
    expect(judge('Bash', { command: 'cat /etc/hosts /etc/passwd' }).effect).toBe('ask');
    expect(judge('Bash', { command: 'make', dangerouslyDisableSandbox: true }).effect).toBe('allow');
    expect(judge('Bash', { command: 'cat /etc/hosts', dangerouslyDisableSandbox: true }).effect).toBe('ask');
  });

  test('matches no allow if it comes with no input', async () => {
    expect((await judgeIn(shop().project, [{ allow: '*' }]))('execute', undefined).effect).toBe('ask');
  });
});

test('a line that is hard to read resembles a deny only if the words are in it', async () => {
  const judge = await judgeIn(shop().project, [{ deny: 'any_shell', command: 'git push --force' }]);
  const like = ['git push -f', 'git push $FLAGS', 'sh <<E\ngit push --force\nE', 'X="git push --force"; $X'];
  const unlike = ['git commit -m "$(cat <<E\nMend it\nE\n)"', 'git add src/*.js', 'git log $REV', 'git push'];
  expect([...like, ...unlike].filter((command) => judge('Bash', { command }).resembles)).toEqual(like);
});

describe('a prefix', () => {
  test('is offered one at a time, and never for a shell, a wrapper or what destroys', async () => {
    const judge = await judgeIn(shop().project, [
      { allow: 'Bash', command: 'ls' },
      { ask: 'Bash', command: 'make release' },
    ]);
    const offers = {
      'npm test -- --watch': 'npm test',
      'ls | tail -2 && npm test': 'tail',
      'npm run build': 'npm run build',
      'git commit -m x': 'git commit',
      'gh pr view 7': 'gh pr view',
      'node scripts/build.js --fast': 'node scripts/build.js',
      'python3.12 -m pytest -x': 'python3.12 -m pytest',
      './build.sh -q': './build.sh',
      'git add node': 'git add',
      'docker system df': 'docker system df',
    };
    for (const [command, words] of Object.entries(offers))
      expect(judge('Bash', { command }).offer.words.join(' ')).toBe(words);
    const never = [
      'bash -c ls',
      '/bin/sh x.sh',
      'sudo ls',
      'env A=b ls',
      'A=b ls',
      'npx jest',
      'xargs ls',
      'rm -rf x',
      'RM x',
      'mkfs.ext4 x',
      'find . -name x',
      'python3 -c 1',
      'node',
      'git',
      'git -C x status',
      'git push',
      'git reset --hard',
      'git stash drop',
      'npm exec x',
      'uv run python x',
      'docker run x',
      'aws s3 rm x',
      'cross-env CI=1 jest',
      'xvfb-run -a jest',
      'retry -n 3 -- npm test',
      'winpty bash -c ls',
      'yarn node -e 1',
      'julia -e 1',
      'docker system prune',
      'git remote remove origin',
      'terraform state rm x',
      'tail /etc/hosts',
      'npm test > x',
      'make release',
    ];
    expect(never.filter((command) => judge('Bash', { command }).offer)).toEqual([]);
  });

  test('holds in the project and its worktrees, for any session, until it is revoked', async () => {
    const { root, project, outside, git } = shop();
    git('commit', '-q', '--allow-empty', '-m', 'First');
    git('worktree', 'add', '-q', '-b', 'side', join(root, 'side'));
    writeFileSync(join(outside, '.git'), `gitdir: ${project}/.git/worktrees/side\n`);
    const { hr } = await openRuntime({ config: { rules: [{ allow: 'Bash', command: 'tail' }] } });
    let sessions = 0;
    const ask = (cwd, command, more = {}) =>
      hr
        .session(`s${++sessions}`)
        .readingCalls({ place: placeOf(cwd, cwd, true) })
        .ask({ title: 'Run', tool: 'Bash', input: { command, _cwd: cwd, ...more }, wait: 0 });

    const { id } = await ask(project, 'npm test 2>&1 | tail');
    const prefix = { project, words: ['npm', 'test'] };
    expect((await hr.prompts.get(id)).offer).toEqual(prefix);
    expect(await hr.prompts.approve(id, { remember: 'project', anyInput: true })).toMatchObject({
      status: 'invalid',
    });
    await hr.prompts.approve(id, { remember: 'project' });
    expect(await hr.grants.list()).toMatchObject([{ tool: 'Bash', anyInput: false, prefix }]);

    expect(await ask(join(root, 'side'), 'npm test -- cart | tail -3', { timeout: 5 })).toMatchObject({
      status: 'approved',
      by: 'grant',
    });
    const others = [
      await ask(outside, 'npm test'),
      await ask(project, 'npm test --prefix ../outside'),
      await ask(project, 'npm test', { dangerouslyDisableSandbox: true }),
      await ask(project, 'npm test; rm x'),
    ];
    expect(others.map(({ status }) => status)).toEqual(Array(4).fill('pending'));
    expect(await hr.prompts.approve(others[3].id, { remember: 'project' })).toMatchObject({
      status: 'invalid',
    });
    await hr.grants.revoke(id);
    expect((await ask(project, 'npm test')).status).toBe('pending');
  });
});

test('a grant outlives a new description or timeout, and one for any input stays in the project', async () => {
  const { project } = shop();
  const { hr, session } = await openRuntime();
  const ask = (tool, input) =>
    session
      .readingCalls({ place: placeOf(project, project, true) })
      .ask({ title: 'Run', tool, input, wait: 0 });

  await hr.prompts.approve((await ask('Bash', { command: 'cat /etc/hosts', timeout: 5 })).id, {
    remember: 'always',
  });
  expect((await ask('Bash', { command: 'cat /etc/hosts', description: 'Look' })).status).toBe('approved');
  expect((await ask('Bash', { command: 'cat /etc/hosts', dangerouslyDisableSandbox: true })).status).toBe(
    'pending',
  );

  await hr.prompts.approve((await ask('Read', { file_path: 'a' })).id, {
    remember: 'always',
    anyInput: true,
  });
  expect((await ask('Read', { file_path: 'b' })).status).toBe('approved');
  expect((await ask('Read', { file_path: '/etc/hosts' })).status).toBe('pending');
});
