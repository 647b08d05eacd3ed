import { inspect } from 'node:util';
import { note } from '../output.js';

/** The one exit code that stops a call. On any other failure, Claude Code runs it. */
export const BLOCK = 2;

/** From here on, only a hook that has written its decision can exit with another code. */
export function failClosed(): void {
  process.exitCode = BLOCK;
  process.on('exit', (code) => {
    if (code !== 0) process.exitCode = BLOCK;
  });
  process.on('uncaughtException', (error) => {
    note('The hook crashed, so this call did not run.', ...inspect(error).split('\n'));
    process.exit(BLOCK);
  });
}
