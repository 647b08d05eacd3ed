// Compiling the hook takes longer than Node takes to start, so V8's compiled code is kept in the user's home.
// V8 checks only the length of the source, and may crash on a damaged cache. So the file begins with a digest of
// Node's version, the source and the code, and is passed over unless all three are as they were.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import manifest from '../../../package.json' with { type: 'json' };
import { bestEffort } from '../../internal.js';
import { readCacheFile, writeCacheFile } from './cache-file.js';

// An `import` of these would load every part that they otherwise load at first use.
const { createHash } = process.getBuiltinModule('node:crypto');
const { createRequire } = process.getBuiltinModule('node:module');

const NODE = `node-${process.version}-${process.arch}`;
const DIGEST_BYTES = 32;
/** Each pair of releases has a file of its own, since projects with different ones may share a home. */
const MOST_FILES = 4;

/**
 * Runs a CommonJS file of ASCII text, which has no `import()`. `keep` saves all that has been compiled by then,
 * unless the cache was good already.
 */
export function loadCompiled<Exports>(file: string, folder: string): { exports: Exports; keep: () => void } {
  const prefix = `${basename(file)}-`;
  const path = join(folder, `${prefix}${manifest.version}-${NODE}.v8`);
  const source = readFileSync(file);
  const digestWith = (code: Buffer) => createHash('sha256').update(NODE).update(source).update(code).digest();

  const kept = readCacheFile(path);
  const code = kept?.subarray(DIGEST_BYTES);
  const cachedData = code && kept?.subarray(0, DIGEST_BYTES).equals(digestWith(code)) ? code : undefined;
  const script = new Script(
    `(function (exports, require, __filename, __dirname) {${source.toString('latin1')}\nreturn exports;})`,
    { filename: file, cachedData },
  );
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- it is the function that is written above
  const run: (...scope: unknown[]) => Exports = script.runInThisContext();

  return {
    exports: run({}, createRequire(file), file, dirname(file)),
    keep() {
      if (cachedData && !script.cachedDataRejected) return;
      writeCacheFile(path, () => {
        const compiled = script.createCachedData();
        return Buffer.concat([digestWith(compiled), compiled]);
      });
      bestEffort(() => removeOldest(folder, prefix));
    },
  };
}

/** The draft of a hook that was killed goes the same way. */
function removeOldest(folder: string, prefix: string): void {
  const files = readdirSync(folder)
    .filter((name) => name.startsWith(prefix))
    .map((name) => ({ path: join(folder, name), writtenAt: statSync(join(folder, name)).mtimeMs }))
    .toSorted((one, other) => other.writtenAt - one.writtenAt);
  for (const { path } of files.slice(MOST_FILES)) rmSync(path, { force: true });
}
