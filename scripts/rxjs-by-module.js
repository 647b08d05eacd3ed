import { readFileSync } from 'node:fs';

const INDEX = '\0rxjs';

/**
 * Turns each import from `rxjs` into one from the module that has it, in the user's own copy of the package.
 * Under Node, the package's index loads 220 files, which would add half again to the time of `import 'handraise'`.
 * Each operator still costs its own files: `merge` and `defer` together took 12 ms, so measure before the library takes one.
 * @returns {import('rolldown').Plugin}
 */
export function rxjsByModule() {
  return {
    name: 'rxjs-by-module',
    resolveId(id) {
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
