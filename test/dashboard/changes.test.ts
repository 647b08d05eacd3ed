import { expect, test } from 'vitest';
import { filesOf } from '../../src/dashboard/page/board/patch-files.js';
import { uncommittedHeading } from '../../src/text/describe-diff.js';

const NO_END = '\\ No newline at end of file';

function shown(...lines) {
  const patch = ['diff --git a/it b/it', '@@', ...lines, ''].join('\n');
  return filesOf({ files: [{ path: 'it' }], patch })[0].lines.map(({ text }) => text);
}

test("a Windows file's line ends are told once", () => {
  expect(shown(' one\r', '-two\r', '+2', NO_END)).toEqual([
    'These lines end in CRLF.',
    '@@',
    'one',
    'two',
    '2',
    NO_END,
  ]);
});

test('a change of line ends, or a return within a line, stays in view', () => {
  expect(shown('-one', '+one\r')).toEqual(['@@', 'one', 'one\r']);
  expect(shown('+one\r', NO_END)).toEqual(['@@', 'one\r', NO_END]);
  expect(shown('+one\rtwo\r\r').at(-1)).toBe('one\rtwo\r');
});

test('a list of uncommitted paths says when it may be cut', () => {
  expect(uncommittedHeading(Array(99))).toBe('Not committed, so no part of this');
  expect(uncommittedHeading(Array(100))).toContain('the first 100');
});
