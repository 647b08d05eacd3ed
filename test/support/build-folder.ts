import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** A new folder for a bundle. It is under node_modules, so that the bundle finds the dependencies. */
export function buildFolder() {
  const cache = resolve('node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const dir = mkdtempSync(join(cache, 'handraise-test-'));
  return { dir, remove: () => rmSync(dir, { recursive: true, force: true }) };
}
