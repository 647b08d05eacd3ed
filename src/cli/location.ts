import { delimiter } from 'node:path';
import { defaultHome, type Location } from '../adapters/location.js';
import { findProgram } from '../adapters/os/find-program.js';
import { shellLine } from './text/shell-line.js';

/** A line that reaches this store from another terminal, which has neither our folder nor our variables. */
export function pasteableLine(
  { home, store, board = 'default' }: Location & { board?: string },
  ...words: string[]
): string {
  const flags = [
    ...(board === 'default' ? [] : ['--board', board]),
    ...(home === defaultHome() ? [] : ['--home', home]),
    ...(store === undefined ? [] : ['--store', store]),
  ];
  const endOfOptions = words.includes('--') ? words.indexOf('--') : words.length;
  return shellLine([...programWords(), ...words.toSpliced(endOfOptions, 0, ...flags)]);
}

function programWords(): string[] {
  // npm and npx lend these folders to their own children alone.
  const lasting = process.env.PATH?.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const isInstalled = findProgram('handraise', '/', lasting?.join(delimiter)) !== undefined;
  return isInstalled ? ['handraise'] : [process.execPath, ...process.argv.slice(1, 2)];
}
