import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/**
 * Writes the dashboard's files that are not bundled: its HTML, its icon, its styles, the built-in charts'
 * outlines and ELK's worker.
 * @param {string} folder
 * @returns {import('rolldown').Plugin}
 */
export function pageFiles(folder) {
  return {
    name: 'page-files',
    generateBundle() {
      const styles = readdirSync(join(folder, 'styles')).toSorted();
      const files = {
        'index.html': readFileSync(join(folder, 'index.html')),
        'icon.svg': readFileSync(join(folder, 'icon.svg')),
        'page.css': styles.map((name) => readFileSync(join(folder, 'styles', name), 'utf8')).join('\n'),
        'outlines.json': readFileSync('visualizations/outlines.json'),
        'elk-worker.js': readFileSync(createRequire(import.meta.url).resolve('elkjs/lib/elk-worker.min.js')),
      };
      for (const [fileName, source] of Object.entries(files))
        this.emitFile({ type: 'asset', fileName, source });
    },
  };
}
