// Runs `npm ci` unless node_modules already matches the lockfile. Plain JavaScript, as nothing is installed yet.
import { existsSync, readFileSync } from 'node:fs';
import { npm } from './npm.js';

/** @typedef {Record<string, { version?: string, optional?: boolean }>} Packages */

if (!isInstalled()) {
  console.error('Installing dependencies. better-sqlite3 may have to compile, which takes a minute or two.');
  // On Node 20, npm would warn at length of tools that ask for a later one, and work all the same.
  npm('ci --include=dev --no-audit --no-fund --loglevel=error');
}

function isInstalled() {
  // npm writes this record last, so an interrupted install has none.
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn('package-lock.json'))
    .filter(([path]) => path.startsWith('node_modules/'))
    .every(([path, { version, optional }]) =>
      path in installed ? installed[path]?.version === version : optional,
    );
}

/** @param {string} lockfile */
function packagesIn(lockfile) {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the format is npm's own
  return /** @type {{ packages: Packages }} */ (JSON.parse(readFileSync(lockfile, 'utf8'))).packages;
}
