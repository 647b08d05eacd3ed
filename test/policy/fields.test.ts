import { describe, expect, test } from 'vitest';
import { verdictsBy } from './verdict.js';

describe('an allow by input', () => {
  test.each([
    ['src/**', 'src/a/b.ts', 'allow'],
    ['src/**', './src//.hidden', 'allow'],
    ['./src/**', 'src/a', 'allow'],
    ['/shop/**', '/shop', 'allow'],
    ['build/', 'build', 'allow'],
    ['src/**', 'src/../../etc/x', 'ask'],
    ['src/**', 'src/link/../a', 'ask'],
    ['src/**', 'src/..\\..\\etc', 'ask'],
    ['src/**', '/src/a', 'ask'],
    ['src/**', 'src2/a', 'ask'],
    ['src/**', 'SRC/a', 'ask'],
    ['src/**', undefined, 'ask'],
    ['src/*', 'src/a/b', 'ask'],
    ['*', '', 'ask'],
    ['*/**', '/etc/x', 'ask'],
    ['{/tmp,*}/**', '/etc/x', 'ask'],
    ['{/tmp,src}/**', '/tmp/x', 'allow'],
    ['**/*.md', '/shop/a.md', 'allow'],
    ['*.{ts,js}', 'a.js', 'allow'],
    ['*.ts', 'a.ts\n.sh', 'ask'],
    ['app/(auth)/[id]/*', 'app/(auth)/[id]/page.ts', 'allow'],
    ['app/(auth)/[id]/*', 'app/auth/i/page.ts', 'ask'],
    ['a|b', 'a', 'ask'],
    ['https://example.com/**', 'https://example.com/a/b', 'allow'],
    ['https://example.com/**', 'https://example.com.test/a', 'ask'],
    ['src/**', ['src/a', 'src/b'], 'allow'],
    ['src/**', ['src/a', 'b'], 'ask'],
    ['src/**', [], 'ask'],
    [true, true, 'allow'],
    [true, 'true', 'ask'],
    [80, 81, 'ask'],
    [null, null, 'allow'],
    [null, undefined, 'ask'],
  ])('of %j, for %j: %s', async (pattern, value, expected) => {
    expect((await verdictsBy({ allow: '*', input: { value: pattern } }))({ value })).toBe(expected);
  });
});

describe('a deny by input, beside an allow of everything', () => {
  test.each([
    ['/etc/**', '/etc/passwd', 'deny'],
    ['/etc/**', '/etc', 'deny'],
    ['/etc/**', '/tmp/..//etc/./passwd', 'deny'],
    ['/etc/**', 'src/../../etc/x', 'doubtful'],
    ['/etc/**', '../passwd', 'doubtful'],
    ['/etc/**', 'etc/passwd', 'doubtful'],
    ['/etc/**', '/ETC/passwd', 'doubtful'],
    ['/etc/**', '/shop/etc/x', 'allow'],
    ['/etc/**', 'src/a.ts', 'allow'],
    ['secrets/**', 'src/../secrets/key', 'deny'],
    ['secrets/**', 'secrets/two\nlines', 'deny'],
    ['secrets/**', '/shop/secrets/key', 'doubtful'],
    ['secrets/**', 'secrets\\key', 'doubtful'],
    ['secrets/**', '/shop/src/a.ts', 'allow'],
    ['~/.ssh/*', '/home/ada/.ssh/id', 'doubtful'],
    ['.env', './.env', 'deny'],
    ['.env', '/shop/.env', 'doubtful'],
    ['.env', '.envrc', 'allow'],
    ['**/.env', '.env', 'deny'],
    ['**/.env', '/shop/.app/.env', 'deny'],
    ['*.pem', 'keys/a.pem', 'deny'],
    ['*.pem', '/keys/.pem', 'deny'],
    ['*.{pem,key}', 'a.key', 'deny'],
    ['{/etc,/var}/**', 'etc/x', 'doubtful'],
    ['app/(auth)/**', 'app/(auth)/a', 'deny'],
    ['*DROP TABLE*', '/* a */\nDROP TABLE users', 'deny'],
    ['*DROP TABLE*', 'DROP TABLE users', 'deny'],
    ['*DROP TABLE*', 'drop table users', 'doubtful'],
    ['*DROP TABLE*', 'DROP TABLE a /../ b /./', 'deny'],
    ['*example.com*', 'https://example.com/a', 'deny'],
    ['*', '', 'deny'],
    ['*', '.', 'deny'],
    ['secrets/', 'secrets/a/key', 'deny'],
    ['.env', ['a', '.env'], 'deny'],
    ['.env', null, 'allow'],
    [true, true, 'deny'],
    [true, false, 'allow'],
    [true, undefined, 'allow'],
    [true, 'true', 'doubtful'],
    ['80', 80, 'doubtful'],
    [null, undefined, 'doubtful'],
    [null, 'x', 'allow'],
  ])('of %j, for %j: %s', async (pattern, value, expected) => {
    const verdict = await verdictsBy({ allow: '*' }, { deny: '*', input: { value: pattern } });
    expect(verdict({ value })).toBe(expected);
  });

  test('a match that could take for ever is doubtful instead', async () => {
    const verdict = await verdictsBy({ allow: '*' }, { deny: '*', input: { value: '*a*a*a*a*a*a*b' } });
    expect(verdict({ value: 'a'.repeat(4000) })).toBe('doubtful');
  });
});
