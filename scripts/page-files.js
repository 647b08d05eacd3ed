import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'rolldown';
import { licences } from './licences.js';

const FOLDER = 'src/dashboard/page';

/** Some 2 MB that draw statecharts, in a part of the page that only the shared token reaches. */
const FOR_CHARTS = /^(elk-worker|outlines|lay-out)\b/;

/**
 * Builds the page, and puts its files in the place of `src/server/page-files.ts`.
 * @param {{ withCharts: boolean }} options
 * @returns {import('rolldown').Plugin}
 */
export function pageFiles({ withCharts }) {
  return {
    name: 'page-files',
    load: {
      filter: { id: /src[\\/]server[\\/]page-files\.ts$/ },
      async handler() {
        const { output } = await build({
          input: { page: join(FOLDER, 'main.tsx') },
          platform: 'browser',
          tsconfig: join(FOLDER, 'tsconfig.json'),
          plugins: [licences()],
          output: { minify: true },
          write: false,
        });
        const files = Object.entries(unbundledFiles());
        for (const file of output) {
          if (file.type === 'chunk') files.push([file.fileName, file.code]);
          else this.emitFile({ type: 'asset', fileName: `dashboard/${file.fileName}`, source: file.source });
        }
        const wanted = files.filter(([name]) => withCharts || !FOR_CHARTS.test(name));
        return `export const pageFiles = ${JSON.stringify(Object.fromEntries(wanted))};`;
      },
    },
  };
}

/** A browser hashes the page's inline script with these line ends, whatever the checkout has. */
const read = (/** @type {string} */ path) => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');

function unbundledFiles() {
  const styles = readdirSync(join(FOLDER, 'styles')).toSorted();
  return {
    'index.html': read(join(FOLDER, 'index.html')),
    'icon.svg': read(join(FOLDER, 'icon.svg')),
    'page.css': styles.map((name) => read(join(FOLDER, 'styles', name))).join('\n'),
    'outlines.json': read('visualizations/outlines.json'),
    'elk-worker.js': read(createRequire(import.meta.url).resolve('elkjs/lib/elk-worker.min.js')),
  };
}
