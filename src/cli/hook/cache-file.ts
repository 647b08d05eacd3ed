import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort } from '../../internal.js';

/** Gives nothing if another user could have written it: in a shared home, their code or rules would judge the call. */
export function readCacheFile(path: string): Buffer | undefined {
  return bestEffort(() => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    const descriptor = openSync(path, 'r');
    try {
      const { uid, mode } = fstatSync(descriptor);
      return uid === process.getuid?.() && (mode & 0o022) === 0 ? readFileSync(descriptor) : undefined;
    } finally {
      closeSync(descriptor);
    }
  });
}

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
