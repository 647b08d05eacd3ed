import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const docs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((file) => `docs/${file}`);
const pages = ['README.md', ...docs].filter((path) => path.endsWith('.md'));

const proseOf = (page) => readFileSync(page, 'utf8').replaceAll(/^ *```[^]*?^ *```/gm, '');

const relativeLinksIn = (page) =>
  Array.from(
    proseOf(page)
      .replaceAll(/`[^`\n]*`/g, '')
      .matchAll(/(?:\]\(|(?:href|src)="|^\[[^\]]+\]: +)([^\s)"]+)/gm),
    ([, link]) => link,
  ).filter((link) => !/^[a-z]+:/.test(link));

/** As GitHub makes them: in lower case, without punctuation, and numbered when they repeat. */
function anchorsIn(page) {
  const slugs = Array.from(proseOf(page).matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/\]\([^)]*\)|[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function resolves(page, link) {
  const [path, anchor] = link.split('#').map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  return existsSync(target) && (anchor === undefined || anchorsIn(target).includes(anchor));
}

test('the pages in every folder are checked', () => {
  expect(pages).toEqual(
    expect.arrayContaining(['docs/reference/prompts.md', 'docs/internals/architecture.md']),
  );
});

test.for(pages)('every link and anchor in %s resolves', (page) => {
  expect(relativeLinksIn(page).filter((link) => !resolves(page, link))).toEqual([]);
});

/** Paths from the root in code spans. One with a wildcard or a placeholder, such as `NAME`, names no one file. */
const pathsIn = (page) =>
  Array.from(
    proseOf(page).matchAll(/`((?:src|test|scripts|bench|examples)\/[a-z\d./-]*)`/g),
    ([, path]) => path,
  );

test('every path into the repository that a page names exists', () => {
  const named = pages.flatMap((page) => pathsIn(page).map((path) => ({ page, path })));
  expect(named).toContainEqual({ page: 'docs/internals/architecture.md', path: 'src/open.ts' });
  expect(named.filter(({ path }) => !existsSync(path))).toEqual([]);
});

test('the README links to the guide before any other page', () => {
  expect(relativeLinksIn('README.md').find((link) => link.endsWith('.md'))).toBe('docs/guide.md');
});

test('the README links to every page', () => {
  expect(['README.md', ...relativeLinksIn('README.md')]).toEqual(expect.arrayContaining(pages));
});
