import fc from 'fast-check';
import { expect, test } from 'vitest';
import { visiblePieces } from '../../src/base/visible.js';
import { lineDiff, partsOf } from '../../src/text/call-parts.js';

const without = (change, lines) =>
  lines
    .filter((line) => line.change !== change)
    .map(({ text }) => text)
    .join('\n');

test('a diff holds both texts in full', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\r') });
  const holdsBoth = (before, after) => {
    const lines = lineDiff(before, after);
    expect([without('added', lines), without('removed', lines)]).toEqual([before, after]);
  };
  fc.assert(fc.property(text, text, holdsBoth), { seed: 1, numRuns: 300 });
  holdsBoth('a\n'.repeat(2000), 'b\na\n'.repeat(2000));
});

test('a diff keeps what the texts share', () => {
  expect(lineDiff('a\nb\nc', 'a\nx\nc').map(({ change }) => change)).toEqual([
    'kept',
    'removed',
    'added',
    'kept',
  ]);
});

const edit = { old_string: 'OLD', new_string: 'NEW' };

test.each([
  ['Bash', { command: 'COMMAND', description: 'ABOUT' }, ['command', 'field']],
  ['shell', { command: ['ONE', 'TWO'], cwd: 'FOLDER' }, ['command', 'field']],
  ['Edit', { file_path: 'PATH', ...edit, content: 'EXTRA' }, ['diff', 'field']],
  ['Write', { file_path: 'PATH', content: 'TEXT', mode: 'MODE' }, ['diff', 'field']],
  ['MultiEdit', { file_path: 'PATH', edits: [{ ...edit, also: 'INNER' }, edit] }, ['diff', 'field', 'diff']],
  ['MultiEdit', { file_path: 'PATH', edits: [edit, { new_string: 'ODD' }] }, ['field', 'field']],
  ['MultiEdit', { file_path: 'PATH', edits: [] }, ['field', 'field']],
  ['other', ['LIST'], ['field']],
])('nothing is left out of %s %j', (tool, input, types) => {
  const parts = partsOf({ tool, input });
  expect(parts.map(({ type }) => type)).toEqual(types);
  for (const word of JSON.stringify(input).match(/[A-Z]+/g)) expect(JSON.stringify(parts)).toContain(word);
});

test('a hidden character is told apart from text that only looks like its spelling', () => {
  expect(visiblePieces('\\r\n\t\r').filter(({ text }) => text)).toEqual([
    { text: '\\r\n\t', isSpeltOut: false },
    { text: '\\r', isSpeltOut: true },
  ]);
});

test('a long addition to a long text leaves that text shown as kept', () => {
  const lines = Array.from({ length: 1300 }, (_, index) => `line ${index}`);
  const changes = lineDiff(lines.slice(0, 1001).join('\n'), lines.join('\n')).map(({ change }) => change);
  expect(changes).toEqual([...Array(1001).fill('kept'), ...Array(299).fill('added')]);
});
