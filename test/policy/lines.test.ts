import { describe, expect, test } from 'vitest';
import { verdictsBy } from './verdict.js';

const allows = (...commands) => commands.map((command) => ({ allow: 'any_shell', command }));

describe('a line of several commands', async () => {
  const verdict = await verdictsBy(
    ...allows('npm test', 'tail', 'git diff', 'git status', 'wc', 'export', 'source env.sh', 'printf'),
  );

  test.each([
    'npm test 2>&1 | tail -20',
    'git diff --stat && git status',
    'wc -l src/*.js',
    'git status || git diff; wc a\nwc b\n',
    'npm test >/dev/null 2>&1 </dev/null',
    'npm test &>/dev/null && git status >&2',
    'source env.sh && npm test',
  ])('is allowed when each is: %j', (command) => {
    expect(verdict({ command })).toBe('allow');
  });

  test.each([
    'npm test | head',
    'npm test > out.txt',
    'npm test 2>>out.txt',
    'npm test >&out.txt',
    'wc < .env',
    'npm test >/dev/null$X',
    'npm test &>/dev/null rm x',
    'npm test >2>/dev/null',
    'npm test & git status',
    'wc $(git status)',
    'wc $HOME',
    'wc ~/*',
    'wc {a,b}*',
    'git statu?',
    'wc() (git status); wc',
    'cd x && npm test',
    'export PATH=. && git status',
    'printf -v PATH . && git status',
    '>/dev/null',
  ])('asks for %j', (command) => {
    expect(verdict({ command })).toBe('ask');
  });
});

describe.each([
  ['each command', allows('cd', 'make').map((rule) => ({ ...rule, input: { cwd: '/srv/shop/**' } }))],
  ['the whole tool', [{ allow: 'shell', input: { cwd: '/srv/shop/**' } }]],
])('an allow of %s in a folder', async (_, rules) => {
  const verdict = await verdictsBy(...rules);

  test.each([
    ['cd lib && make', 'allow'],
    ['cd /srv/shop/lib; make', 'allow'],
    ['cd /etc && make', 'ask'],
    ['cd ../.. && make', 'ask'],
    ['cd a/b; cd ../../..; make', 'ask'],
    ['cd && make', 'ask'],
    ['cd - && make', 'ask'],
    ['cd .* && make', 'ask'],
  ])('%j gets %s', (command, expected) => {
    expect(verdict({ command, cwd: '/srv/shop/src' })).toBe(expected);
  });
});

test("any_shell names every agent's shell, and the older names only their own", async () => {
  const tools = ['shell', 'Bash', 'bash', 'run_shell_command', 'Edit'];
  const denied = async (deny) => {
    const verdict = await verdictsBy({ deny, command: 'rm' });
    return tools.filter((tool) => verdict({ command: 'rm x' }, tool) === 'deny');
  };
  expect(await denied('any_shell')).toEqual(tools.slice(0, -1));
  expect(await denied('shell')).toEqual(['shell']);
  expect(await denied('Bash')).toEqual(['Bash']);
});
