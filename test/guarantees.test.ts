import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(path, 'utf8');

const guarantees = Array.from(
  read('docs/reference/guarantees.md').matchAll(/^\| \*\*(.+?)\.\*\*(.*)$/gm),
  ([, name, row]) => ({
    name: name.toLowerCase(),
    tests: Array.from(row.matchAll(/\[([^\]]+)\]\(\.\.\/\.\.\/(test\/[^)]+)\)/g), ([, title, file]) => ({
      title,
      file,
    })),
  }),
);

test.for(guarantees)('the guarantee $name names tests that exist', ({ tests }) => {
  expect(tests).not.toEqual([]);
  expect(tests.filter(({ title, file }) => !read(file).includes(`'${title}',`))).toEqual([]);
});

test('each promise that the witness judges is a guarantee', () => {
  const source = readdirSync('test/witness').map((file) => read(`test/witness/${file}`));
  const promises = Array.from(source.join('').matchAll(/breach\(\s*'([^']+)'/g), ([, promise]) => promise);
  expect(promises).toContain('no call runs twice');
  expect(guarantees.map(({ name }) => name)).toEqual(expect.arrayContaining(promises));
});
