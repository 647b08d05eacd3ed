import { randomUUID } from 'node:crypto';
import { createReadStream, realpathSync } from 'node:fs';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { HandraiseError, toError } from '../../base/error.js';
import type { ExportFiles } from '../../runtime/ports/files.js';
import { bestEffort } from '../os/system-calls.js';
import { asPath, storeOf, type Location } from './location.js';

const realPathOf = (path: string) => bestEffort(() => realpathSync(path)) ?? path;

export function exportFiles(location: Location): ExportFiles {
  /** Opening and closing one of SQLite's files would drop this process's locks on it. */
  function refuseStoreFile(path: string): void {
    const store = realPathOf(storeOf(location));
    if ([store, `${store}-wal`, `${store}-shm`].includes(realPathOf(path)))
      throw new Error("it is the store's own file");
  }

  return {
    async *read(path) {
      asPath(path, 'The file to import');
      try {
        refuseStoreFile(path);
        yield* createReadStream(path);
      } catch (cause) {
        throw fault(`Nothing was imported. Cannot read ${path}`, cause);
      }
    },

    async write(path, text, prefix) {
      asPath(path, 'The file to export to');
      try {
        refuseStoreFile(path);
        const stats = await stat(path).catch(() => undefined);
        // A rename would put a file in the place of a pipe or a device.
        if (stats && !stats.isFile()) return await writeFile(path, text);
        if (stats?.size && !(await beginsWith(path, prefix)))
          throw new Error('there is a file there that is no export. Remove it, or choose another name');
        await replaceWhole(realPathOf(path), (partial) => writeFile(partial, text, { flush: true }));
      } catch (cause) {
        throw cause instanceof HandraiseError ? cause : fault(`Cannot export to ${path}`, cause);
      }
    },
  };
}

async function beginsWith(path: string, prefix: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(prefix.length)).finally(() => file.close());
  return buffer.toString() === prefix;
}

/** Has `fill` write a private file, which then takes the name. */
export async function replaceWhole(path: string, fill: (partial: string) => Promise<void>): Promise<void> {
  const partial = join(dirname(path), `.handraise-${randomUUID()}.partial`);
  try {
    await writeFile(partial, '', { flag: 'wx', mode: 0o600 });
    await fill(partial);
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

function fault(what: string, cause: unknown): HandraiseError {
  return new HandraiseError('invalid_export', `${what}: ${toError(cause).message}.`, { cause });
}
