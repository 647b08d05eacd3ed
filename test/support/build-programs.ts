import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';
import { commandLine, runtimeChunk } from '../../rolldown.config.js';

/** Builds what tests run as real processes: the command line as it ships, `test/programs/*` and an example. */
export default async function buildPrograms(project) {
  // Under node_modules, so that the output finds the dependencies.
  const cache = resolve('node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const dir = mkdtempSync(join(cache, 'handraise-test-'));
  const output = { dir, entryFileNames: '[name].mjs', chunkFileNames: 'chunks/[name]-[hash].mjs' };
  const programs = readdirSync('test/programs').map((file) => [
    basename(file, '.ts'),
    `test/programs/${file}`,
  ]);
  await build([
    {
      ...commandLine,
      input: { handraise: commandLine.input.bin },
      output: { ...commandLine.output, ...output },
    },
    {
      ...commandLine,
      input: { ...Object.fromEntries(programs), 'agent-loop': 'examples/agent-loop/main.ts' },
      output: {
        ...output,
        codeSplitting: { groups: [runtimeChunk] },
        paths: { handraise: pathToFileURL('dist/index.js').href },
      },
    },
  ]);
  project.provide('programs', dir);
  return () => rmSync(dir, { recursive: true, force: true });
}
