import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesOf } from '../../src/dashboard/page/board/patch-files.js';
import { uncommittedHeading } from '../../src/text/describe-diff.js';
import { withRepository } from '../board/repository.js';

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

test('a list of uncommitted paths says when it is cut', async () => {
  const { board, add, work, folderOf } = await withRepository();
  await add('a', { review: true });
  await work();
  const folder = await folderOf('a');
  for (let index = 0; index < 100; index++) writeFileSync(join(folder, `loose${index}`), '');
  expect(uncommittedHeading(await board.diff('a'))).toBe('Not committed, so no part of this');
  writeFileSync(join(folder, 'another'), '');
  expect(uncommittedHeading(await board.diff('a'))).toContain('the first 100 of 101');
});
