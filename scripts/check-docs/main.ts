// Type-checks each `ts` block of the docs against the built package, as a module of its own.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const HERE = 'scripts/check-docs';
const BLOCKS = `${HERE}/.blocks`;
const FENCED = /^ *```(?:ts|typescript)\r?\n(?<code>[^]*?)^ *```/gm;

const docs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((file) => `docs/${file}`);
const blocks = ['README.md', ...docs].filter((path) => path.endsWith('.md')).flatMap(blocksOf);
if (!blocks.some(({ page }) => page.startsWith('docs/reference/'))) {
  throw new Error('No ts block is found in docs/reference, so this check would pass on nothing.');
}

rmSync(BLOCKS, { recursive: true, force: true });
for (const { page, fenceLine, code } of blocks) {
  mkdirSync(dirname(`${BLOCKS}/${page}`), { recursive: true });
  // Blank lines keep each line at its number on the page.
  writeFileSync(`${BLOCKS}/${page}.${fenceLine}.ts`, '\n'.repeat(fenceLine) + code + givenWith(code));
}
const { status, stdout } = spawnSync(`npx tsc -p ${HERE} --pretty false`, {
  shell: true,
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
});
rmSync(BLOCKS, { recursive: true });

process.stdout.write(stdout.replaceAll(/^\S*\.blocks\/(\S+\.md)\.\d+\.ts\((\d+),(\d+)\)/gm, '$1:$2:$3'));
if (status === 0) console.log(`${blocks.length} blocks of the docs type-check.`);
process.exitCode = status ?? 1;

function blocksOf(page: string): { page: string; fenceLine: number; code: string }[] {
  const text = readFileSync(page, 'utf8');
  return Array.from(text.matchAll(FENCED), ({ index, groups }) => ({
    page,
    fenceLine: text.slice(0, index).split('\n').length,
    code: groups?.code ?? '',
  }));
}

/** `model` and `refund` have another type in each framework, so those are declared beside the block. */
function givenWith(code: string): string {
  const file = `${HERE}/given/${/from 'handraise\/([\w-]+)'/.exec(code)?.[1]}.ts`;
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}
