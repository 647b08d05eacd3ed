import { chmodSync, closeSync, existsSync, openSync, realpathSync, statSync } from 'node:fs';
import { bestEffort } from '../../os/best-effort.js';
import { foreign } from './faults.js';

/**
 * Makes the file if it is missing, and gives its real path, so that every route to it finds the same side
 * files. SQLite would make it readable by all; its own side files copy the mode that is set here.
 */
export function prepareStoreFile(path: string): string {
  // Never open a file that exists: closing any descriptor drops every lock that this process holds on it.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));

  const stats = statSync(path);
  if (stats.isDirectory()) throw foreign(path, 'a folder');
  if (!stats.isFile()) throw foreign(path, 'a device, pipe or socket');
  // SQLite takes a file of one byte for an empty one, and would overwrite it.
  if (stats.size === 1) throw foreign(path, 'some other kind of file');
  if (stats.size === 0) bestEffort(() => chmodSync(path, stats.mode & 0o600));
  return realpathSync(path);
}

export function hasWriteAheadLog(file: string): boolean {
  return existsSync(`${file}-wal`);
}
