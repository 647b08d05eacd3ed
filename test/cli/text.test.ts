import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { visible, visibleJson } from '../../src/base/visible.js';
import { fit, wrap } from '../../src/cli/output/columns.js';
import { paint } from '../../src/cli/output/print.js';
import { shellLine } from '../../src/text/shell-line.js';

const anyText = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ unit: 'grapheme' }));

test.each([
  ['controls', 'a\r\n\t\x1b\x7f\u009b', String.raw`a\r\n\t\x1b\x7f\u009b`],
  ['direction marks', '\u202e\u2066', String.raw`\u202e\u2066`],
  ['what draws nothing', '\u200b\u3164\u{e0041}a\ufe0f', String.raw`\u200b\u3164\U000e0041a\ufe0f`],
  ['false spaces', '\u00a0\u2800\u2028', String.raw`\u00a0\u2800\u2028`],
  ['half a pair', '\ud83d', String.raw`\ud83d`],
  ['a tower of accents', `a${'\u0301'.repeat(5)}`, `a${'\u0301'.repeat(4)}\\u0301`],
])('visible spells out %s', (_name, text, shown) => {
  expect(visible(text)).toBe(shown);
});

test('visible leaves ordinary writing alone', () => {
  const text = 'Déjà vu, 日本語, שלום, हिन्दी, ⚠️ 🚀';
  expect(visible(text)).toBe(text);
});

test('JSON that is made visible has the same value', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(JSON.parse(visibleJson(JSON.stringify([text], null, 2)))).toEqual([text]);
    }),
  );
});

test('a shell line shows where each word ends', () => {
  expect(shellLine(['A=b', 'c=d', 'two words', '', "it's", 'a\\n', 'a\n'])).toBe(
    String.raw`'A=b' c=d 'two words' '' "it's" 'a\n' $'a\n'`,
  );
});

test.skipIf(spawnSync('bash', ['-c', '']).error)('bash reads a shell line back as the same words', () => {
  const words = [...fc.sample(fc.string(), { numRuns: 300, seed: 1 }), "\x1b1'\\\n", '~', '*'];

  const printed = execFileSync('bash', ['-c', shellLine(['printf', '%s\\0', ...words])], {
    encoding: 'utf8',
  });

  expect(printed.split('\0').slice(0, -1)).toEqual(words);
});

test('wrapping loses nothing, and neither it nor fitting overflows', () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 6, max: 20 }), (text, width) => {
      const rows = wrap([text], width).map((row) => paint(row, false));
      expect(rows.map((row, index) => (index === 0 ? row : row.slice('↳ '.length))).join('')).toBe(
        visible(text),
      );
      for (const row of [...rows, paint(fit([text], width), false)])
        expect(stringWidth(row)).toBeLessThanOrEqual(width);
    }),
  );
});
