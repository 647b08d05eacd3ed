import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { HandraiseError, toError } from '../../../base/error.js';
import { shLine } from '../../../base/sh-line.js';
import { codeOf } from '../../os/system-calls.js';
import { foreignStore } from '../faults.js';

const BUSY = /^SQLITE_(BUSY|PROTOCOL)/;
/** SQLite says FULL only for ENOSPC. A quota or a limit on file size reaches us as a failed write. */
const FULL = /^(SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE)|ENOSPC|EDQUOT|EFBIG)$/;
const READ_ONLY = /^(SQLITE_READONLY|SQLITE_PERM|EROFS|EACCES|EPERM)/;

export function isBusy(error: unknown): boolean {
  return BUSY.test(codeOf(error));
}

/** Turns what SQLite or the file system threw into the error that the port promises. */
export function toStoreError(thrown: unknown, path: string): HandraiseError {
  if (thrown instanceof HandraiseError) return thrown;
  const cause = toError(thrown);
  const code = codeOf(cause);

  if (FULL.test(code)) return full(path, cause);
  if (READ_ONLY.test(code) || (code.startsWith('SQLITE_CANTOPEN') && lacksAccess(path))) {
    return readOnly(path, cause);
  }
  if (code === 'SQLITE_NOTADB') return foreign(path, 'some other kind of file', cause);
  if (code.startsWith('SQLITE_CORRUPT')) return damaged(path, cause.message, cause);
  return new HandraiseError(
    'store_failed',
    `The store at ${path} failed: ${cause.message}. What was saved before is safe. ` +
      'Check that its folder exists and is on a healthy local disk, then try again.',
    { cause },
  );
}

export function busy(path: string, waitedMs: number): HandraiseError {
  return new HandraiseError(
    'store_busy',
    `The store at ${path} stayed locked for ${waitedMs / 1000} s, so nothing was changed. Another process ` +
      'holds it, perhaps one that is suspended or paused in a debugger. Resume or end it, then try again.',
  );
}

export function foreign(path: string, what: string, cause?: Error): HandraiseError {
  return foreignStore(path, what, 'Move it away, or choose another path.', cause);
}

export function damaged(path: string, reason: string, cause?: Error): HandraiseError {
  return new HandraiseError(
    'store_damaged',
    `The store at ${path} is damaged (${reason}). Nothing was changed. Restore it from a backup, salvage it ` +
      'with the ".recover" command of sqlite3, or move it and its -wal file away to start afresh.',
    cause && { cause },
  );
}

export function logWithoutFile(path: string, log: string): HandraiseError {
  return new HandraiseError(
    'store_damaged',
    `The store at ${path} is empty or missing, but its log ${log} has data. Both are untouched. Put the file ` +
      'back if you have moved it. To start afresh, or from a backup, move the log away.',
  );
}

export function logOfAnother(path: string): HandraiseError {
  return new HandraiseError(
    'store_damaged',
    `The file ${path} seems to have been replaced, and the -wal file beside it holds the latest commits of the one ` +
      'that was there before. Both are untouched. Stop every process that uses the store, and keep a copy of its ' +
      `folder. Then, if it is the same file after all, remove ${path}-pair. If it is another, set the log aside: ` +
      shLine(['mv', '-i', `${path}-wal`, `${path}-wal.old`]),
  );
}

function full(path: string, cause: Error): HandraiseError {
  return new HandraiseError(
    'store_full',
    `Cannot write to the store at ${path} (${cause.message}): the disk is full, or a quota or a limit on ` +
      'file size is reached. What was saved before is safe. Free some space, then try again.',
    { cause },
  );
}

function readOnly(path: string, cause: Error): HandraiseError {
  return new HandraiseError(
    'store_read_only',
    `Cannot write to the store at ${path} (${cause.message}). What was saved before is safe. Give this user ` +
      'write access to it, its folder and its -wal and -shm files, or choose a path on a writable disk.',
    { cause },
  );
}

/** SQLite does not say why it could not open a file. */
function lacksAccess(path: string): boolean {
  try {
    for (const needed of [dirname(path), path, `${path}-wal`, `${path}-shm`].filter(existsSync)) {
      accessSync(needed, constants.R_OK | constants.W_OK);
    }
    return false;
  } catch (error) {
    return READ_ONLY.test(codeOf(error));
  }
}
