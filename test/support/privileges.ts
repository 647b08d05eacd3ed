import { chownSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const NOBODY = 65534;

/** Permissions do not bind root, so a test of them needs a process that is someone else. */
export const isRoot = process.getuid?.() === 0;

export function dropPrivileges() {
  if (!isRoot) return;
  process.setgid(NOBODY);
  process.setuid(NOBODY);
}

/** Makes a folder and its files the property of a process that has dropped its privileges. */
export function handOver(folder) {
  if (!isRoot) return;
  for (const name of ['.', ...readdirSync(folder)]) chownSync(join(folder, name), NOBODY, NOBODY);
}
