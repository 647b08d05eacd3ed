// Type-checks each `ts` block of the docs, and each `@example` of the source, against the built package, as a module of its own.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const HERE = 'scripts/check-docs';
const BLOCKS = `${HERE}/.blocks`;
const FENCED = /^ *```(?:ts|typescript)\r?\n(?<code>[^]*?)^ *```/gm;
const EXAMPLE = /^ *\* @example\r?\n(?<code>[^]*?)^ *\*(?:\/| @)/gm;

const filesIn = (folder: string, ending: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(ending))
    .map((file) => `${folder}/${file}`);

const blocks = ['README.md', ...filesIn('docs', '.md')].flatMap((page) => blocksOf(page, FENCED, docsModule));
const examples = filesIn('src', '.ts').flatMap((page) => blocksOf(page, EXAMPLE, exampleModule));
if (examples.length === 0)
  throw new Error('No @example is found in src, so this check would pass on nothing.');
if (!blocks.some(({ page }) => page.startsWith('docs/reference/'))) {
  throw new Error('No ts block is found in docs/reference, so this check would pass on nothing.');
}

rmSync(BLOCKS, { recursive: true, force: true });
for (const { page, fenceLine, code } of [...blocks, ...examples]) {
  mkdirSync(dirname(`${BLOCKS}/${page}`), { recursive: true });
  // Blank lines keep each line at its number on the page.
  writeFileSync(`${BLOCKS}/${page}.${fenceLine}.ts`, '\n'.repeat(fenceLine) + code);
}
const { status, stdout } = spawnSync(`npx tsc -p ${HERE} --pretty false`, {
  shell: true,
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
});
rmSync(BLOCKS, { recursive: true });

process.stdout.write(
  stdout.replaceAll(/^\S*\.blocks\/(\S+\.(?:md|ts))\.\d+\.ts\((\d+),(\d+)\)/gm, '$1:$2:$3'),
);
if (status === 0)
  console.log(`${blocks.length} blocks of the docs and ${examples.length} examples type-check.`);
process.exitCode = status ?? 1;

function blocksOf(page: string, pattern: RegExp, toModule: (code: string, page: string) => string) {
  const text = readFileSync(page, 'utf8');
  return Array.from(text.matchAll(pattern), ({ index, groups }) => ({
    page,
    fenceLine: text.slice(0, index).split('\n').length,
    code: toModule(groups?.code ?? '', page),
  }));
}

function docsModule(code: string): string {
  return code + given(/from 'handraise\/([\w-]+)'/.exec(code)?.[1]);
}

/** An example has no imports: it may use whatever its own entry point exports. */
function exampleModule(comment: string, page: string): string {
  const code = comment.replaceAll(/^ *\* ?/gm, '');
  const [, folder = 'src', entry] = /^(src\/(?:integrations\/)?(?!runtime|base)([\w-]+))\//.exec(page) ?? [];
  const exported = readFileSync(`${folder}/index.ts`, 'utf8').matchAll(
    /^export (type )?(?:\{([^}]*)\}|function (\w+))/gm,
  );
  const names = Array.from(
    exported,
    ([, isType = '', list, name]) =>
      `import ${isType}{${list ?? name}} from 'handraise${entry ? `/${entry}` : ''}';`,
  );
  // In a block of its own, an example may declare a name that is also given.
  const body = /^export /m.test(code) ? code : `{${code}}`;
  return [body, ...new Set(names), given(entry), given('examples')].join('\n');
}

/** `model` and `refund` have another type in each framework, so those are declared beside the block. */
function given(name: string | undefined): string {
  const file = `${HERE}/given/${name}.ts`;
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}
