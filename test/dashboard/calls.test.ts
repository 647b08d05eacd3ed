import fc from 'fast-check';
import { expect, test } from 'vitest';
import { visiblePieces } from '../../src/base/visible.js';
import { readToolCall } from '../../src/integrations/drivers/acp-calls.js';
import { callOfItem } from '../../src/integrations/drivers/codex-calls.js';
import { partsOf, rowsOfField } from '../../src/text/call-parts.js';
import { lineDiff } from '../../src/text/line-diff.js';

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

const SIGNS = { kept: ' ', removed: '-', added: '+', meta: '#' };

/** A diff as a list of its heading and its lines, and a field as its name. */
const shown = (input, tool = 'tool') =>
  partsOf({ tool, input }).flatMap((part) => {
    if (part.type === 'command') return [`$ ${part.line}`];
    if (part.type === 'field') return rowsOfField(part).map(({ label }) => `${label}:`);
    const lines = part.lines ?? lineDiff(part.before, part.after);
    return [[`[${part.heading}]`, ...lines.map(({ change, text }) => SIGNS[change] + text)]];
  });

test('each edit is shown under the name of its own file', () => {
  const edits = [{ file_path: 'a', ...edit }, edit, { path: 'c', oldText: 'x', newText: 'y', dry: true }];
  expect(shown({ file_path: 'top', edits })).toEqual([
    ['[a · edit 1 of 3]', '-OLD', '+NEW'],
    ['[top · edit 2 of 3]', '-OLD', '+NEW'],
    ['[c · edit 3 of 3]', '-x', '+y'],
    'dry:',
  ]);
  expect(shown({ file_path: 'top', edits: [edits[0]] })).toEqual([['[a]', '-OLD', '+NEW'], 'file_path:']);
});

test.each([
  ['two fields name different files', { file_path: 'a', filePath: 'b', ...edit }],
  ['an edit names no file', { edits: [edit] }],
  ['an edit names its file with a list', { file_path: 'top', edits: [{ file_path: ['a'], ...edit }] }],
  ['a header may be a line of a file', { patch: '*** Begin Patch\n*** Update File: a\n *** Delete File: b' }],
  [
    'the last lines of a hunk look like a header',
    { diff: '--- a\n+++ a\n@@ -1 +1 @@\n--- b\n+++ b\n@@ -5 +5 @@\n-x\n+y' },
  ],
  ['prose is called a diff', { path: 'a', diff: 'Change\n- this' }],
])('the fields are shown as they are if %s', (_, input) => {
  expect(new Set(partsOf({ input }).map(({ type }) => type))).toEqual(new Set(['field']));
});

test.each([
  ['is indented', ' --- a/b\n +++ b/b\n @@ -1 +1 @@\n -x\n +y'],
  ['has a gap below its header', '--- a/b\n+++ b/b\n\n@@ -1 +1 @@\n-x\n+y'],
  ['has half a header', '+++ b/b\n@@ -1 +1 @@\n-x\n+y'],
  ['is a context diff', '*** a/b\n--- b/b\n***************\n*** 1 ****\n! x\n--- 1 ----\n! y'],
  ['is a normal diff', 'Index: a/b\n1c1\n< x\n---\n> y'],
])('a change that %s is not shown under the name of its neighbour', (_, other) => {
  const typo = '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-teh\n+the';
  expect(shown({ patch: `${typo}\n${other}` })).toEqual(['patch:']);
  expect(shown({ patch: `${other}\n${typo}` })).toEqual(['patch:']);
});

const GIT_PATCH = `diff --git a/one b/one
index 1..2 100644
--- a/one
+++ b/one
@@ -1,2 +1,2 @@
 same
--- a comment
+new
diff --git a/old b/moved
rename from old
rename to moved
diff --git a/run b/run
new file mode 100755
--- /dev/null
+++ b/run
@@ -0,0 +1 @@
+x
\\ No newline at end of file
`;

test('a unified patch is a diff for each file, whatever path stands beside it', () => {
  expect(shown({ file_path: 'top', patch: GIT_PATCH })).toEqual([
    ['[one]', '#index 1..2 100644', '#@@ -1,2 +1,2 @@', ' same', '--- a comment', '+new'],
    ['[old → moved]', '#rename from old', '#rename to moved'],
    ['[run · new file]', '#new file mode 100755', '#@@ -0,0 +1 @@', '+x', '#\\ No newline at end of file'],
    'file_path:',
  ]);
  expect(shown({ file_path: 'fix.patch', content: GIT_PATCH })[0][0]).toBe('[fix.patch · content]');
});

test('a hunk that miscounts its lines does not swallow the next file', () => {
  expect(shown('--- a\n+++ a\n@@ -1,9 +1,9 @@\n-x\n--- b\n+++ /dev/null\n@@ -1 +0,0 @@\n-y')).toEqual([
    ['[a]', '#@@ -1,9 +1,9 @@', '-x'],
    ['[b · deleted]', '#@@ -1 +0,0 @@', '-y'],
  ]);
});

test("a Codex worker's changes are a diff for each file, and a file's text cannot pose as another file", () => {
  const { input } = callOfItem({
    type: 'fileChange',
    changes: [
      { path: 'a', kind: { type: 'add' }, diff: '- item\n*** Update File: b\n' },
      { path: 'c', kind: { type: 'update', move_path: 'd' }, diff: '@@ -1 +1 @@\n-x\n+y\n' },
      { path: 'e', kind: { type: 'delete' }, diff: 'gone\n' },
    ],
  });
  expect(shown(input)).toEqual([
    ['[a · new file]', '+- item', '+*** Update File: b'],
    ['[c → d]', '#@@ -1 +1 @@', '-x', '+y'],
    ['[e · deleted]', '-gone'],
    'file_path:',
  ]);
});

test("an ACP agent's edit of two files has both diffs", () => {
  const content = ['a', 'b'].map((path) => ({ type: 'diff', path, oldText: null, newText: path }));
  expect(shown(readToolCall({ kind: 'edit', content }, false).call.input)).toEqual([
    ['[a · edit 1 of 2]', '+a'],
    ['[b · edit 2 of 2]', '+b'],
    'file_path:',
  ]);
});

test.each([
  ['opencode', { filePath: 'a', oldString: 'x', newString: 'y' }, []],
  [
    'opencode, by ACP',
    { filepath: 'a', file_path: 'a', diff: 'Index: a\n=====\n--- a\n+++ a\n@@\n-x\n+y' },
    ['filepath:', 'file_path:'],
  ],
  ['Gemini CLI', { file_path: 'a', instruction: 'Why', old_string: 'x', new_string: 'y' }, ['instruction:']],
  ['the OpenAI Agents SDK', { type: 'update_file', path: 'a', diff: '@@\n-x\n+y\n' }, ['type:']],
])('an edit from %s is a diff', (_, input, rest) => {
  expect(
    shown(input)
      .flat()
      .filter((line) => line !== '#@@'),
  ).toEqual(['[a]', '-x', '+y', ...rest]);
});

test('no line of a patch is lost, whatever its order', () => {
  const starts = [
    '--- a/',
    '+++ b/',
    '@@ -1 +1 @@ ',
    '@@ ',
    '-',
    '+',
    ' ',
    '',
    'diff --git a/x b/',
    'Index: ',
  ];
  const marks = ['*** Add File: ', '*** Update File: ', '*** Move to: ', '*** End Patch '];
  const anyLines = fc.array(fc.constantFrom(...starts, ...marks, '--- a/x\n+++ b/x\n@@ '), { maxLength: 12 });
  const losesNothing = (first, lines) => {
    const patch = first + lines.map((start, index) => `${start}word${index}.`).join('\n');
    const all = JSON.stringify(partsOf({ input: { patch } }));
    for (const word of patch.match(/word\d+\./g) ?? []) expect(all).toContain(word);
  };
  const anyFirst = fc.constantFrom('', '*** Begin Patch\n', '*** Begin Patch\n*** Add File: x\n');
  fc.assert(fc.property(anyFirst, anyLines, losesNothing), { seed: 1, numRuns: 2000 });
});

test('text of several lines keeps them at any depth, under a name that no other field can take', () => {
  expect(shown({ files: [{ name: 'a', text: 'x\ny' }], 'files[0].name': 1, flat: { a: 1 } })).toEqual([
    'files[0].name:',
    'files[0].text:',
    '"files[0].name":',
    'flat:',
  ]);
});

test('a script keeps its lines, and what is hidden in it is still spelt out', () => {
  expect(shown({ command: ['sh', '-c', 'a\n\tb', 'c\n\r'] }, 'shell')).toEqual([
    `$ sh -c 'a\n\tb' $'c\n\\r'`,
  ]);
});
