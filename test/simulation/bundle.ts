import { join, resolve } from 'node:path';
import { build } from 'rolldown';

const SOURCE = resolve('src');
const AMBIENT = resolve('test/simulation/ambient.ts');
const STAND_INS = {
  'node:crypto': AMBIENT,
  'node:timers/promises': resolve('test/simulation/ambient-timers.ts'),
};
const GLOBALS = 'setTimeout, clearTimeout, setInterval, clearInterval, performance';

/** Gives the product's source, and nothing else in the bundle, the simulation's time and randomness. */
const ambient = {
  name: 'ambient',
  resolveId: (id, importer) => (importer?.startsWith(SOURCE) ? STAND_INS[id] : undefined),
  transform(code, id) {
    if (!id.startsWith(SOURCE)) return undefined;
    const redirected = code
      .replaceAll('AbortSignal.timeout(', 'ambient.abortAfter(')
      .replaceAll(/\bprocess\.pid\b/g, 'ambient.ownPid()');
    const from = `from ${JSON.stringify(AMBIENT)};`;
    return `import * as ambient ${from} import { ${GLOBALS} } ${from} ${redirected}`;
  },
};

/** Builds the simulation into `dir`, which must be able to find the dependencies. Returns its worker's path. */
export async function bundleSimulation(dir, plugins = []) {
  await build({
    input: { worker: 'test/simulation/worker.ts' },
    platform: 'node',
    external: (id) => /^[^./]/.test(id) && !(id in STAND_INS),
    plugins: [...plugins, ambient],
    output: { dir, entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' },
  });
  return join(dir, 'worker.mjs');
}
