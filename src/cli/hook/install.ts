import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { ownCommand, shLine, type Location } from '../../internal.js';
import { BLOCK, Refusal } from '../exit.js';
import { pasteableLine } from '../invocation.js';
import { note, print, printJson } from '../output/print.js';
import { savedLocationFlags } from '../saved-location.js';
import { MARK, readSettings, withHook, withoutHook } from './settings.js';
import { editSettings, exists } from './settings-file.js';

export type Scope = 'project' | 'local' | 'user';

export interface InstallOptions {
  scope: Scope;
  matcher: string;
  session?: string;
  expiresIn?: number;
  timeout?: number;
}

const DEFAULT_TIMEOUT_MS = 3_600_000;
const TIME_TO_SPARE_MS = 60_000;
/** A busy machine takes seconds to start the hook, which can keep no deadline until it has started. */
const SHORTEST_TIMEOUT_MS = 30_000;

export async function install(location: Location, options: InstallOptions, json: boolean): Promise<void> {
  const { scope, matcher, session, expiresIn } = options;
  const where = savedLocationFlags(location, 'Put it in ~/.pgpass, or in PGPASSWORD for Claude Code.');
  const { timeout = Math.max(DEFAULT_TIMEOUT_MS, (expiresIn ?? 0) + TIME_TO_SPARE_MS) } = options;
  if (timeout < SHORTEST_TIMEOUT_MS)
    throw new Refusal('--timeout must be at least 30s. To give the human less time, use --expires-in.');
  const timeoutSeconds = Math.ceil(timeout / 1000);
  const flags = {
    '--timeout': `${timeoutSeconds}s`,
    '--expires-in': expiresIn && `${expiresIn / 1000}s`,
    '--session': session,
    ...where,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  // The shell blocks the call if handraise cannot even start, which older hosts do not do for `onFailure`.
  const command = `${shLine([...ownCommand(process.argv[1]), 'hook', ...words])} || exit ${BLOCK} ${MARK}`;
  const hook = { type: 'command', command, timeout: timeoutSeconds, onFailure: 'block' };

  const file = settingsPath(scope);
  const changed = await change(file, (text) => {
    if (readSettings(text).disableAllHooks) note(`Warning: disableAllHooks in ${file} turns this hook off.`);
    return withHook(text, { matcher, hooks: [hook] });
  });
  if (json) return printJson({ status: changed ? 'installed' : 'unchanged', file, command });
  print([[`${changed ? 'Installed the hook in' : 'The hook is already in'} ${file}`]]);
  note(
    `Once Claude Code has started again, ${matcher === '*' ? 'every call' : `each call of ${matcher}`} waits for you in:`,
    pasteableLine(location, 'inbox'),
    `To let some through, add rules such as { allow: Read, input: { file_path: '**' } } to ${join(location.home, 'config.yaml')}`,
  );
}

export async function uninstall(scope: Scope, json: boolean): Promise<void> {
  const file = settingsPath(scope);
  const changed = (await exists(file)) && (await change(file, withoutHook));
  if (json) printJson({ status: changed ? 'uninstalled' : 'unchanged', file });
  else print([[`${changed ? 'Removed the hook from' : 'There is no hook of ours in'} ${file}`]]);
}

function settingsPath(scope: Scope): string {
  if (scope === 'user')
    return resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json');
  return resolve('.claude', scope === 'local' ? 'settings.local.json' : 'settings.json');
}

function change(file: string, edit: (text: string) => string): Promise<boolean> {
  return editSettings(file, edit).catch((error: unknown) => {
    // A RangeError is the parser's stack, at thousands of levels of nesting.
    if (!(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    throw new Refusal(`Cannot read ${file} as Claude Code's settings: ${error.message}`, [
      'It is untouched. It must be plain JSON, with no comments or trailing commas.',
    ]);
  });
}
