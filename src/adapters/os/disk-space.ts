import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { formatBytes } from '../../base/format-bytes.js';
import { bestEffort } from './system-calls.js';

/** Room for the largest commit. On a small disk, a twentieth of it. */
const LEAST_FREE_BYTES = 16 * 1024 * 1024;
const LEAST_FREE_FILES = 16;

/** Says what is left, if the disk that holds `path`, or would hold it, is as good as full. */
export function whyDiskIsFull(path: string): string | undefined {
  if (!existsSync(path)) return whyDiskIsFull(dirname(path));
  const disk = bestEffort(() => statfsSync(path));
  if (!disk) return undefined;
  const freeBytes = disk.bavail * disk.bsize;
  if (freeBytes < Math.min(LEAST_FREE_BYTES, (disk.blocks * disk.bsize) / 20))
    return `${formatBytes(freeBytes)} are free`;
  // Some file systems have no such limit, and give 0 for it.
  return disk.files > 0 && disk.ffree < LEAST_FREE_FILES
    ? `it has room for ${disk.ffree} more files`
    : undefined;
}
