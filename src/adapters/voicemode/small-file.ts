import { closeSync, constants, fstatSync, openSync, readSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bestEffort } from '../os/best-effort.js';

/** voicemode's files have a few hundred bytes. One that is larger than this counts as damaged. */
export const MOST_BYTES = 64 * 1024;

export interface SmallFile {
  /** `undefined` if it is empty, half-written or damaged. */
  json: unknown;
  changedAt: number;
}

export const hasErrno = (error: unknown, ...codes: string[]): boolean =>
  error instanceof Error && 'code' in error && codes.some((code) => code === error.code);

/** Another process may remove any of these files at any moment, so that is no fault. */
export function unlessMissing<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    if (hasErrno(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export function readSmallFile(path: string): SmallFile | undefined {
  // A plain open would wait for ever if the path were a pipe.
  const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    return readOpenFile(fd);
  } finally {
    closeSync(fd);
  }
}

export function readOpenFile(fd: number): SmallFile {
  const stats = fstatSync(fd);
  if (!stats.isFile() || stats.size > MOST_BYTES) return { json: undefined, changedAt: stats.mtimeMs };
  const buffer = Buffer.allocUnsafe(stats.size);
  const text = buffer.toString('utf8', 0, readSync(fd, buffer, 0, buffer.length, 0));
  // The time is taken after the text, so that a write which tore the text shows in it.
  return { json: bestEffort((): unknown => JSON.parse(text)), changedAt: fstatSync(fd).mtimeMs };
}

/** Readers see all of it or none. Not for a file that is locked: the lock would stay on the old one. */
export function replaceSmallFile(path: string, json: object): void {
  const draft = join(dirname(path), `.${basename(path)}.tmp.${process.pid}`);
  writeFileSync(draft, JSON.stringify(json, null, 2));
  renameSync(draft, path);
}
