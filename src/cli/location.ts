import { defaultHome, ownCommand, withoutPassword, type Location } from '../internal.js';
import { shellLine } from '../text/shell-line.js';

/** A line that reaches this store from another terminal, which has neither our folder nor our variables. */
export function pasteableLine(
  { home, store, board = 'default' }: Location & { board?: string },
  ...words: string[]
): string {
  const flags = [
    ...(board === 'default' ? [] : ['--board', board]),
    ...(home === defaultHome() ? [] : ['--home', home]),
    ...(store === undefined ? [] : ['--store', withoutPassword(store)]),
  ];
  const endOfOptions = words.includes('--') ? words.indexOf('--') : words.length;
  return shellLine([...ownCommand(process.argv[1]), ...words.toSpliced(endOfOptions, 0, ...flags)]);
}
