import { spawnSync } from 'node:child_process';

/**
 * Runs npm, and ends this process if it fails. Only then is its stdout shown, since a build lists hundreds of files.
 * @param {string} args
 */
export function npm(args) {
  // Through a shell, because on Windows npm is a batch file.
  const { status, stdout } = spawnSync(`npm ${args}`, {
    shell: true,
    stdio: ['inherit', 'pipe', 'inherit'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return;
  console.error(stdout);
  process.exit(status ?? 1);
}
