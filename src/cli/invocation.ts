import type { Command } from 'commander';
import type { Handraise } from '../index.js';
import { defaultHome, locate, ownCommand, withoutPassword, type Location } from '../internal.js';
import { shellLine } from '../text/shell-line.js';
import { setExitCode } from './exit.js';
import { printWarning } from './output/print.js';
import { parseText } from './parsers.js';

export interface CommonOptions extends Partial<Location> {
  json?: boolean;
}

/** What every command works with. */
export interface Invocation {
  hr: Handraise;
  location: Location;
  json: boolean;
}

/** To the command and all below it, so that they work before or after any verb. */
export function addCommonOptions(command: Command): void {
  command
    .optionsGroup('Common options:')
    .option('--home <folder>', 'config and store (default: $HANDRAISE_HOME, or ~/.handraise)', parseText)
    .option(
      '--store <file-or-url>',
      'a SQLite file or a postgres:// URL (default: $HANDRAISE_STORE)',
      parseText,
    )
    .option('--json', "print the library's own value, alone, on stdout");
  command.commands.forEach(addCommonOptions);
}

/** Opens the store for the length of `act`, which gives the exit code. */
export async function withRuntime(
  command: Command,
  act: (invocation: Invocation) => Promise<number>,
): Promise<void> {
  const { json = false, ...where } = commonOptions(command);
  const location = locate(where);
  // Help and wrong usage need no library, and it is most of the time that a start takes.
  const { open } = await import('./library.js');
  const hr = await open({ ...location, onWarning: printWarning });
  try {
    setExitCode(await act({ hr, location, json }));
  } finally {
    await hr.close();
  }
}

/** The last one written wins, which `optsWithGlobals` has the other way round. */
export function commonOptions(command: Command): CommonOptions {
  return { ...(command.parent && commonOptions(command.parent)), ...command.opts<CommonOptions>() };
}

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

/** Runs the config's `notify` command and its chat bots, if it has any, for the length of `act`. */
export async function whileNotifying<T>(hr: Handraise, act: () => Promise<T>): Promise<T> {
  const { startBots } = await import('../integrations/chat/start.js');
  const notifiers = [await startBots(hr, printWarning), hr.notify()];
  try {
    return await act();
  } finally {
    await Promise.all(notifiers.map((notifier) => notifier.stop()));
  }
}
