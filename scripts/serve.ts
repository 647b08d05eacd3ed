import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';

const BIN = fileURLToPath(new URL('../dist/bin.js', import.meta.url));

/** Runs the built `handraise serve` on a free port. */
export async function serve(
  home: string,
  store = `${home}/handraise.db`,
): Promise<{ link: string; stop: () => Promise<unknown> }> {
  const args = [BIN, 'serve', '--json', '--port', '0', '--home', home, '--store', store];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  for await (const line of createInterface({ input: child.stdout })) {
    const { link } = z.object({ link: z.string() }).parse(JSON.parse(line));
    return { link, stop: () => (child.kill(), exited) };
  }
  throw new Error('`handraise serve` ended before it gave its link.');
}
