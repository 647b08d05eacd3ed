import { spawnSync } from 'node:child_process';

/**
 * Runs npm, and ends this process if it fails: npm has then said why.
 * @param {string} args
 */
export function npm(args) {
  // Through a shell, because on Windows npm is a batch file.
  const { status } = spawnSync(`npm ${args}`, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
