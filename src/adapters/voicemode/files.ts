import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type * as FsExt from 'fs-ext-extra-prebuilt';
import { installedRequire } from '../os/installation.js';
import { bestEffort, codeOf, unlessMissing } from '../os/system-calls.js';

// Hidden from bundlers: in a bundle the addon cannot find its binary, and without it installed the build fails.
// oxlint-disable-next-line typescript/no-unsafe-assignment -- `require` gives `any`
const { flockSync }: typeof FsExt = installedRequire()('fs-ext-extra-prebuilt');

const { O_CREAT, O_NONBLOCK, O_RDONLY, O_RDWR } = constants;

/** voicemode's files have a few hundred bytes. One that is larger than this counts as damaged. */
const MOST_BYTES = 64 * 1024;

export interface SmallFile {
  /** `undefined` if it is empty, half-written or damaged. */
  json: unknown;
  changedAt: number;
}

export const readSmallFile = (path: string): SmallFile | undefined => withOpenFile(path, readOpenFile);

/** Gives nothing if the file is missing. */
function withOpenFile<T>(path: string, use: (fd: number) => T): T | undefined {
  // A plain open would wait for ever if the path were a pipe.
  const fd = unlessMissing(() => openSync(path, O_RDONLY | O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

function readOpenFile(fd: number): SmallFile {
  const stats = fstatSync(fd);
  if (!stats.isFile() || stats.size > MOST_BYTES) return { json: undefined, changedAt: stats.mtimeMs };
  const buffer = Buffer.allocUnsafe(stats.size);
  const text = buffer.toString('utf8', 0, readSync(fd, buffer, 0, buffer.length, 0));
  // The time is taken after the text, so that a write which tore the text shows in it.
  return { json: bestEffort((): unknown => JSON.parse(text)), changedAt: fstatSync(fd).mtimeMs };
}

/** Replaces a file atomically. Not for a file that is locked: the lock would stay on the old one. */
export function replaceSmallFile(path: string, json: object): void {
  const draft = join(dirname(path), `.${basename(path)}.tmp.${process.pid}`);
  writeFileSync(draft, JSON.stringify(json, null, 2));
  renameSync(draft, path);
}

/** A file on which this process has an exclusive flock, until it is closed or the process ends. */
export class LockedFile {
  readonly #path: string;
  readonly #fd: number;

  /** Never waits, and never truncates: until the lock is ours, the content may be its owner's. */
  static tryLock(path: string, { create = false } = {}): LockedFile | undefined {
    const fd = unlessMissing(() => openSync(path, create ? O_RDWR | O_CREAT : O_RDWR, 0o644));
    if (fd === undefined) return undefined;
    const file = new LockedFile(path, fd);
    let isOurs = false;
    try {
      // The last owner may have removed the file between the open and the lock.
      isOurs = tryFlock(fd, 'exnb') && file.isAtPath();
      return isOurs ? file : undefined;
    } finally {
      if (!isOurs) file.close();
    }
  }

  private constructor(path: string, fd: number) {
    this.#path = path;
    this.#fd = fd;
  }

  /** A lock on a file that has been removed or replaced keeps nobody out. */
  isAtPath(): boolean {
    const there = statSync(this.#path, { bigint: true, throwIfNoEntry: false });
    const ours = fstatSync(this.#fd, { bigint: true });
    return there?.ino === ours.ino && there.dev === ours.dev;
  }

  read(): SmallFile {
    return readOpenFile(this.#fd);
  }

  /** Writes in place and truncates last: voicemode reads without the lock, and takes an empty file for no hold. */
  write(json: unknown): void {
    const text = Buffer.from(JSON.stringify(json, null, 2));
    const padded = Buffer.alloc(Math.max(text.length, Math.min(fstatSync(this.#fd).size, MOST_BYTES)), ' ');
    text.copy(padded);
    writeSync(this.#fd, padded, 0, padded.length, 0);
    ftruncateSync(this.#fd, text.length);
  }

  /** Unlinks before it unlocks: otherwise the next owner could lock a file that is about to go. */
  remove(): void {
    try {
      if (this.isAtPath()) rmSync(this.#path, { force: true });
    } finally {
      this.close();
    }
  }

  close(): void {
    closeSync(this.#fd);
  }
}

/** The only way to test a flock is to take it, so a free file is locked for an instant. */
export const isLocked = (path: string): boolean => withOpenFile(path, (fd) => !tryFlock(fd, 'shnb')) ?? false;

function tryFlock(fd: number, mode: 'exnb' | 'shnb'): boolean {
  try {
    flockSync(fd, mode);
    return true;
  } catch (error) {
    if (['EAGAIN', 'EWOULDBLOCK'].includes(codeOf(error))) return false;
    throw error;
  }
}
