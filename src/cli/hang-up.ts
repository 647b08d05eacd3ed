import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

/** On exit, Node restores each terminal that it began with, and aborts if one has hung up but is still open. */
export function surviveHangUp(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.once('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}
