import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';
import { bin, commandLine, hook, runtimeChunk } from '../../rolldown.config.js';
import { buildFolder } from './build-folder.js';

/** Builds what tests run as real processes: the command line as it ships, `test/programs/*` and an example. */
export default async function buildPrograms(project) {
  const { dir, remove } = buildFolder();
  const output = { dir, entryFileNames: '[name].mjs', chunkFileNames: 'chunks/[name]-[hash].mjs' };
  const programs = readdirSync('test/programs').map((file) => [
    basename(file, '.ts'),
    `test/programs/${file}`,
  ]);
  await build([
    { ...bin, input: { handraise: bin.input.bin }, output: { ...bin.output, ...output } },
    { ...hook, output: { ...hook.output, dir } },
    { ...commandLine, output: { ...commandLine.output, dir } },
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
  return remove;
}
