// Builds unless dist/ is newer than all that goes into it. `npx handraise` in the checkout runs this too, as
// `prepare`, and must not replace the files under an agent that is running.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { npm } from './npm.js';

// Folders are listed too, and their times tell of deleted files.
const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).map((path) => join('src', path));
const inputs = [
  'src',
  ...sources,
  'package.json',
  'package-lock.json',
  'rolldown.config.ts',
  'scripts/licences.js',
  'scripts/page-files.js',
  'scripts/rxjs-by-module.js',
  'tsconfig.json',
  'visualizations/outlines.json',
];
// The build empties dist/ first and writes the types last, so a failed one leaves no such file.
const builtAt = modifiedAt('dist/types/index.d.ts');

if (inputs.some((path) => modifiedAt(path) >= builtAt)) {
  console.error('Building handraise.');
  npm('run --silent build');
}

/** @param {string} path */
function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
