import { statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { bestEffort } from './best-effort.js';

/** The file that a command's first word names: a path as it is, or else the first such file along `path`. */
export function findProgram(name: string, cwd: string, path = '/usr/bin:/bin'): string | undefined {
  const folders = name.includes('/') ? [''] : path.split(delimiter);
  return folders
    .map((folder) => resolve(cwd, folder, name))
    .find((file) => bestEffort(() => statSync(file).isFile()));
}
