import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { flockSync } from 'fs-ext-extra-prebuilt';
import { hasErrno, MOST_BYTES, readOpenFile, unlessMissing, type SmallFile } from './small-file.js';

const { O_CREAT, O_NONBLOCK, O_RDONLY, O_RDWR } = constants;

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

  /** In place, and cut to length last: voicemode reads without the lock, and takes an empty file for no hold. */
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

/** There is no way to ask but to try, so a file that was free is locked for an instant. */
export function isLocked(path: string): boolean {
  const fd = unlessMissing(() => openSync(path, O_RDONLY | O_NONBLOCK));
  if (fd === undefined) return false;
  try {
    return !tryFlock(fd, 'shnb');
  } finally {
    closeSync(fd);
  }
}

function tryFlock(fd: number, mode: 'exnb' | 'shnb'): boolean {
  try {
    flockSync(fd, mode);
    return true;
  } catch (error) {
    if (hasErrno(error, 'EAGAIN', 'EWOULDBLOCK')) return false;
    throw error;
  }
}
