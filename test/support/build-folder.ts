import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

/** A new folder for a bundle. It is under node_modules, so that the bundle finds the dependencies. */
export function buildFolder() {
  const cache = resolve('node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const dir = mkdtempSync(join(cache, 'handraise-test-'));
  // Node looks for a package's own `#` imports no higher than node_modules.
  const { type, imports } = manifest;
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ type, imports }));
  for (const file of Object.values(imports)) cpSync(file, join(dir, file));
  return { dir, remove: () => rmSync(dir, { recursive: true, force: true }) };
}
