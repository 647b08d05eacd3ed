import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'rolldown';
import { commandLine } from '../../rolldown.config.js';

/** Builds what tests run as real processes: `test/programs/*`, and the entry points that they name. */
export default async function buildPrograms(project) {
  // Under node_modules, so that the output finds the dependencies.
  const cache = resolve('node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const dir = mkdtempSync(join(cache, 'handraise-test-'));
  const programs = readdirSync('test/programs').map((file) => [
    basename(file, '.ts'),
    `test/programs/${file}`,
  ]);
  await build({
    ...commandLine,
    input: Object.fromEntries(programs),
    output: { dir, entryFileNames: '[name].mjs', chunkFileNames: 'chunks/[name]-[hash].mjs' },
  });
  project.provide('programs', dir);
  return () => rmSync(dir, { recursive: true, force: true });
}
