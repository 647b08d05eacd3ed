import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { bestEffort } from './best-effort.js';

/**
 * The file that a command's first word names: a path as it is, or else the first such file along `path`.
 * As in a shell, one that cannot be executed counts only if there is no other.
 */
export function findProgram(name: string, cwd: string, path = '/usr/bin:/bin'): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter);
  const files = folders
    .map((folder) => resolve(cwd, folder, name))
    .filter((file) => bestEffort(() => statSync(file, { throwIfNoEntry: false })?.isFile()));
  return files.find(isExecutable) ?? files[0];
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
