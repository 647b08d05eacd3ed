import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE = /^(?<folder>.*\/node_modules\/(?<name>(?:@[^/]+\/)?[^/]+))\//;

/**
 * Writes the licence of each package whose code is in the bundle to `licences/`, as those licences require.
 * @returns {import('rolldown').Plugin}
 */
export function licences() {
  return {
    name: 'licences',
    generateBundle(_, bundle) {
      const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
      const packages = new Map(
        modules.flatMap((id) => {
          const { name, folder } = PACKAGE.exec(id.replaceAll('\\', '/'))?.groups ?? {};
          return name && folder ? [[name, folder]] : [];
        }),
      );
      for (const [name, folder] of packages) {
        const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
        if (texts.length === 0) this.error(`${name} comes with no licence text, so it cannot be bundled.`);
        const source = texts.map((file) => readFileSync(join(folder, file), 'utf8')).join('\n');
        this.emitFile({ type: 'asset', fileName: `licences/${name}.txt`, source });
      }
    },
  };
}
