import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { openDesk } from '../cli/desk.js';

// The example imports the built package, as a user's program does.
beforeAll(() => void execFileSync(process.execPath, ['scripts/build-if-stale.js']), 60_000);

/** The example leaves the terminal in line mode, so this is all it takes for a pipe to pass as one. */
const AS_TERMINAL = ['--import', 'data:text/javascript,process.stdin.isTTY=true'];

async function begin(flags = []) {
  const { launch, folder, handraise } = await openDesk();
  const tsx = ['--import', resolve('node_modules/tsx/dist/loader.mjs')];
  const main = resolve('examples/worktrees/main.ts');
  const example = launch([process.execPath, ...flags, ...tsx, main], { TMPDIR: folder });
  const [, repository] = await example.says('stdout', /worktree of (.+)\n/);
  const git = (...args) => execFileSync('git', args, { cwd: repository, encoding: 'utf8' });
  return { ...example, handraise, git, result: (file) => git('show', `main:${file}`) };
}

test('three tasks run at once, one waits for the printed command, and main gets all their work', async () => {
  const { says, ended, handraise, git, result } = await begin();
  const { 1: words, input: soFar } = await says('stdout', /npx handraise (.+)\n/);
  const states = [...soFar.matchAll(/^\w+ +(running|done|blocked)\b/gm)].map(([, state]) => state);
  expect(states.slice(0, 3)).toEqual(['running', 'running', 'running']);
  expect(states.slice(3).toSorted((a, b) => a.localeCompare(b))).toEqual([
    'blocked',
    'done',
    'done',
    'running',
  ]);
  expect(soFar).toMatch(/greet +ready +Its check failed/);

  expect(await handraise(...words.split(' '))).toMatchObject({ code: 0 });

  const [, accept] = await says('stdout', /\+- LICENSE[^]*npx handraise (task accept .+)\n/);
  const [, , key, ...home] = accept.split(' ');
  const { stdout: diff } = await handraise('task', 'diff', key, ...home);
  expect(diff).toMatch(/README.md +\+4 -0[^]*\+- greet.sh[^]*accept \w+ --commit \w{12}/);
  expect(diff).not.toContain('Hello');
  expect(await handraise('task', 'merge', key, ...home)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is review'),
  });
  expect(await handraise(...accept.split(' '))).toMatchObject({ code: 0 });

  expect(await ended).toMatchObject({
    code: 0,
    stderr: '',
    stdout: expect.stringContaining("everyone's work"),
  });
  expect(result('README.md')).toBe('# Manners\n\n- LICENSE\n- greet.sh\n- part.sh\n');
  expect(result('LICENSE')).toBe('Apache-2.0\n');
  expect([result('greet.sh'), git('status', '--porcelain')]).toEqual(['echo "Hello, $1."\n', '']);
  expect((await handraise('task', ...home)).stdout.match(/merged into main/g)).toHaveLength(4);
});

test('it takes the answer in its own terminal', async () => {
  const { says, ended, child, result } = await begin(AS_TERMINAL);
  await says('stdout', /Or here\. Which license\? /);

  child.stdin.write('ISC\n');
  await says('stdout', /Or here\. Accept it\? /);
  child.stdin.write('y\n');

  expect((await ended).code).toBe(0);
  expect(result('LICENSE')).toBe('ISC\n');
});
