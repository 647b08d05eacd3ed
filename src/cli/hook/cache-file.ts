import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort } from '../../internal.js';

/** Writes a private file in the home's cache, whole or not at all. A home that is missing or read-only gets none. */
export function writeCacheFile(path: string, content: () => string | Buffer): void {
  const draft = `${path}.${process.pid}`;
  bestEffort(() => mkdirSync(dirname(path), { mode: 0o700 }));
  bestEffort(() => {
    // The content is costly, so the draft is made first.
    writeFileSync(draft, '', { mode: 0o600, flag: 'wx' });
    writeFileSync(draft, content());
    renameSync(draft, path);
  });
  bestEffort(() => rmSync(draft, { force: true }));
}
