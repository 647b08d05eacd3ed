import { existsSync, realpathSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Database } from 'better-sqlite3';
import { HandraiseError, toError } from '../../../base/error.js';
import { replaceWhole } from '../../files/export-files.js';
import { asPath } from '../../files/location.js';
import { openDatabase } from './driver.js';
import { APPLICATION_ID } from './schema.js';

/** Between two steps, the event loop turns. */
const PAGES_AT_ONCE = 1000;

// Places in a database's header: https://www.sqlite.org/fileformat.html#the_database_header
const HEADER_BYTES = 100;
const WRITE_VERSION_AT = 18;
const APPLICATION_ID_AT = 68;
const WITHOUT_LOG = 1;

/** `source` must be inside a read transaction. Otherwise SQLite begins again at every commit, and may never end. */
export async function writeBackup(source: Database, path: string, signal: AbortSignal): Promise<void> {
  asPath(path, 'The file to back up to');
  try {
    const file = existsSync(path) ? realpathSync(path) : path;
    await requireReplaceable(file);
    await replaceWhole(file, async (partial) => {
      await source.backup(partial, { progress: () => (signal.throwIfAborted(), PAGES_AT_ONCE) });
      // One file that stands alone, by which it is also told from a store that is in use.
      const copy = openDatabase(partial, {});
      try {
        copy.pragma('journal_mode = DELETE');
      } finally {
        copy.close();
      }
    });
  } catch (cause) {
    if (cause instanceof HandraiseError) throw cause;
    const message = `Cannot back up to ${path}: ${toError(cause).message}.`;
    throw new HandraiseError('invalid_export', message, { cause });
  }
}

async function requireReplaceable(file: string): Promise<void> {
  // Opening and closing a file of a store that this process has open would drop its locks.
  const database = file.replace(/-(wal|shm)$/, '');
  if (existsSync(`${database}-wal`)) throw new Error('that name belongs to a store in use. Choose another');
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || (stats.isFile() && (stats.size === 0 || (await isBackup(file))))) return;
  throw new Error(
    'what is there is no backup, or has been opened as a store since. Remove it, or choose another name',
  );
}

async function isBackup(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(HEADER_BYTES)).finally(() => file.close());
  return (
    buffer.readUInt32BE(APPLICATION_ID_AT) === APPLICATION_ID && buffer[WRITE_VERSION_AT] === WITHOUT_LOG
  );
}
