import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { bestEffort } from './best-effort.js';
import { findProgram } from './find-program.js';

/** The words that run handraise from any folder and any shell. `script` is its bin, for when it is not installed. */
export function ownCommand(script = packagedBin()): string[] {
  // npm and npx lend these folders to their own children alone, and an agent's login shell may drop them.
  const lasting = process.env.PATH?.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const isInstalled = findProgram('handraise', '/', lasting?.join(delimiter)) !== undefined;
  return isInstalled || !script ? ['handraise'] : [process.execPath, script];
}

/** Nothing, if handraise was bundled into another program. */
function packagedBin(): string | undefined {
  const entry = bestEffort(() => createRequire(import.meta.url).resolve('handraise/package.json'));
  return entry && join(dirname(entry), 'dist', 'bin.js');
}
