import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';

/** Reads a line from the terminal, and does not show it. Gives nothing for Ctrl-C or Ctrl-D. */
export function askSecret(label: string): Promise<string | undefined> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  process.stderr.write(`${label} (it stays hidden): `);
  return new Promise<string | undefined>((resolve) => {
    reader.once('line', (line) => resolve(line.trim())).once('close', () => resolve(undefined));
  }).finally(() => {
    reader.close();
    process.stderr.write('\n');
  });
}
