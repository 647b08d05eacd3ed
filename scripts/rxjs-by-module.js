import { readFileSync } from 'node:fs';

const INDEX = '\0rxjs';

/**
 * Turns each import from `rxjs` into one from the module that has it, in the user's own copy of the package.
 * Under Node, the package's index loads 220 files, which would add half again to the time of `import 'handraise'`.
 * The runtime, which every program loads, gets even those modules only at first use.
 * @returns {import('rolldown').Plugin}
 */
export function rxjsByModule() {
  return {
    name: 'rxjs-by-module',
    resolveId(id, importer = '') {
      if (id === 'rxjs' && /src[\\/]runtime[\\/]/.test(importer))
        return { id: '#late-rxjs', external: true, moduleSideEffects: false };
      if (id === 'rxjs') return { id: INDEX, moduleSideEffects: false };
      return id.startsWith('rxjs/internal/') ? { id, external: true, moduleSideEffects: false } : undefined;
    },
    load(id) {
      if (id !== INDEX) return undefined;
      const lines =
        readFileSync('node_modules/rxjs/dist/esm/index.js', 'utf8').match(/^export \{.*$/gm) ?? [];
      return lines.join('\n').replaceAll("'./", "'rxjs/");
    },
  };
}
