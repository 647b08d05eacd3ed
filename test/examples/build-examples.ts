import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { beforeAll } from 'vitest';

/** Compiles `examples/PATH.ts` before the file's tests, since tsx triples a start. Gives each one's command. */
export function buildExamples(paths) {
  let built;
  const nameOf = (path) => path.replaceAll('/', '-');
  beforeAll(async () => {
    execFileSync(process.execPath, ['scripts/build-if-stale.js']);
    // Within the package and as deep as the source, so that an example finds the build as it does there.
    mkdirSync('.example', { recursive: true });
    built = mkdtempSync(resolve('.example/built-'));
    await build({
      input: Object.fromEntries(paths.map((path) => [nameOf(path), `./examples/${path}.ts`])),
      platform: 'node',
      external: /^[^./]/,
      output: { dir: built },
    });
    return () => rmSync(built, { recursive: true });
  }, 60_000);
  return (path) => [process.execPath, join(built, `${nameOf(path)}.js`)];
}
