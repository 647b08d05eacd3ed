// Gives examples/support-app its packages, with this checkout as a packed tarball. It does what `npm install` does
// there, but takes the SQLite addon that the checkout has already built, and never leaves an old handraise in place.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { npm } from './npm.js';

const SQLITE = 'node_modules/better-sqlite3';
const ADDON = `${SQLITE}/build/Release/better_sqlite3.node`;

process.chdir('examples/support-app');
npm('pack ../.. --ignore-scripts --silent');
const tarball = `handraise-${versionOf('../..')}.tgz`;
rmSync('node_modules/handraise', { recursive: true, force: true });
npm(`install ./${tarball} --no-save --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund`);
rmSync(tarball);

if (versionOf(SQLITE) === versionOf(`../../${SQLITE}`)) cpSync(`../../${ADDON}`, ADDON);
else npm('rebuild better-sqlite3');

/** @param {string} folder */
function versionOf(folder) {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the format is npm's own
  return /** @type {{ version: string }} */ (JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')))
    .version;
}
