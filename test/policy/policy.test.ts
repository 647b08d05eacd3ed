import { describe, expect, test } from 'vitest';
import { loadPolicy } from '../../src/runtime/config/policy/policy.js';
import { verdictsBy } from './verdict.js';

describe('weighing rules', () => {
  test('with no rule that applies, a call asks', async () => {
    const policy = await loadPolicy([{ allow: 'read' }, { deny: 'write' }]);
    expect(policy.judge('shell', {}, { session: 'agent' })).toEqual({ effect: 'ask', doubtful: false });
  });

  test.each([
    ['deny', ['allow', 'ask', 'deny']],
    ['deny', ['deny', 'ask', 'allow']],
    ['ask', ['allow', 'ask']],
    ['ask', ['ask', 'allow']],
  ])('%s wins among %j', async (winner, effects) => {
    const verdict = await verdictsBy(...effects.map((effect) => ({ [effect]: 'shell' })));
    expect(verdict({})).toBe(winner);
  });

  test('the reason quotes the rule', async () => {
    const policy = await loadPolicy([
      { allow: 'read_*', input: { path: 'src/**' } },
      { deny: '*', command: 'git push --force' },
    ]);
    expect(policy.judge('read_file', { path: 'src/a.ts' }, { session: 'agent' })).toEqual({
      effect: 'allow',
      reason: 'Allowed by the rule { allow: "read_*", input: {"path":"src/**"} }.',
    });
    expect(policy.judge('shell', { command: 'git push --force' }, { session: 'agent' })).toEqual({
      effect: 'deny',
      reason: 'Denied by the rule { deny: "*", command: "git push --force" }.',
    });
  });

  test('every condition of a rule must hold', async () => {
    const verdict = await verdictsBy(
      { allow: '*' },
      { deny: 'shell', command: 'rm', input: { host: 'prod' } },
    );
    expect(verdict({ command: 'rm x', host: 'prod' })).toBe('deny');
    expect(verdict({ command: '$X', host: 'prod' })).toBe('doubtful');
    expect(verdict({ command: '$X', host: 'dev' })).toBe('allow');
    expect(verdict({ command: 'ls', host: 'prod' })).toBe('allow');
    expect(verdict({ command: 'rm x', host: 'prod' }, 'other')).toBe('allow');
  });

  test('a certain deny beats a doubtful one', async () => {
    const verdict = await verdictsBy({ deny: '*', command: 'git push' }, { deny: '*', command: 'rm' });
    expect(verdict({ command: 'git $X; rm y' })).toBe('deny');
  });

  test('a command that is not plain words stops the start', async () => {
    await expect(loadPolicy([{ allow: 'shell', command: 'a; b' }])).rejects.toMatchObject({
      code: 'invalid_config',
    });
  });
});

describe('tool names', () => {
  test.each(['shell', '.hidden', '..', 'a/b.c', 'mcp__x__y', 'two\nlines', ''])(
    '* matches %j',
    async (tool) => {
      expect((await verdictsBy({ deny: '*' }))({}, tool)).toBe('deny');
    },
  );

  test.each([
    ['read_*', 'read_file', 'allow'],
    ['read_*', 'read_a/b', 'allow'],
    ['read_*', 'unread_file', 'ask'],
    ['read', 'read_file', 'ask'],
    ['read', 'Read', 'ask'],
    ['fs.read', 'fs_read', 'ask'],
    ['mcp__*__get_*', 'mcp__github__get_issue', 'allow'],
    ['mcp__*__get_*', 'mcp__get_issue', 'ask'],
    ['ab*ba', 'aba', 'ask'],
  ])('an allow of %s, for %s: %s', async (pattern, tool, expected) => {
    expect((await verdictsBy({ allow: pattern }))({}, tool)).toBe(expected);
  });
});

describe('input of an unexpected shape', () => {
  const rules = [{ allow: '*' }, { deny: '*', command: 'rm' }, { deny: '*', input: { path: '**/.env' } }];

  test.each([undefined, null, 5, {}, { command: null }, { query: 'rm' }])(
    '%j has nothing for a deny to apply to',
    async (input) => {
      expect((await verdictsBy(...rules))(input)).toBe('allow');
    },
  );

  test.each([
    ['rm x'],
    [['rm', 'x']],
    [{ command: 5 }],
    [{ command: ['rm', 5] }],
    [{ path: { to: '.env' } }],
  ])('%j is doubtful', async (input) => {
    expect((await verdictsBy(...rules))(input)).toBe('doubtful');
  });

  test('input that throws when read is doubtful', async () => {
    const input = {
      get command() {
        throw new Error('unreadable');
      },
    };
    expect((await verdictsBy(...rules))(input)).toBe('doubtful');
  });

  test.each(['a', 'a;', '"', '$(', 'a/', '../', 'eval '])('8 MiB of %j is doubtful', async (piece) => {
    const verdict = await verdictsBy(...rules);
    const pieces = Array(Math.floor(2 ** 23 / piece.length)).fill(piece);
    const text = pieces.join('');
    const inputs = [{ command: text }, { command: pieces }, { path: text }, { path: pieces }];
    expect(inputs.map((input) => verdict(input))).toEqual(['doubtful', 'doubtful', 'doubtful', 'doubtful']);
  });
});
