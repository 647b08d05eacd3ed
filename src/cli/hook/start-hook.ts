import { join } from 'node:path';
import { bestEffort, cacheFolderOf, locate } from '../../internal.js';
import { blockOnFailure } from '../exit.js';
import { loadCompiled } from './code-cache.js';
import type * as Bundle from './hook-bundle.js';

const FLAGS = ['--home', '--store', '--session', '--expires-in', '--timeout'] as const;

export type HookFlags = Partial<Record<(typeof FLAGS)[number], string>>;

/**
 * Runs `hook --FLAG VALUE...` from the hook's own bundle, in the folder `scripts`. It gives false for any other
 * line, and for a wrong value. The command line then takes it, and says what is wrong.
 */
export function startHook([command, ...words]: string[], scripts: string): boolean {
  const flags = command === 'hook' ? readFlags(words) : undefined;
  const location = flags && bestEffort(() => locate({ home: flags['--home'], store: flags['--store'] }));
  if (!flags || !location) return false;

  blockOnFailure();
  const { exports: hook, keep } = loadCompiled<typeof Bundle>(
    join(scripts, 'hook.cjs'),
    cacheFolderOf(location),
  );
  const options = hook.readOptions(flags);
  if (!options) return false;
  void hook.answerPreToolUse(location, options).then(({ wasRoutine }) => wasRoutine && keep());
  return true;
}

function readFlags(words: string[]): HookFlags | undefined {
  const flags: HookFlags = {};
  for (let index = 0; index < words.length; index += 2) {
    const flag = FLAGS.find((one) => one === words[index]);
    const value = words[index + 1];
    if (!flag || flag in flags || !value?.trim() || value.startsWith('-')) return undefined;
    flags[flag] = value;
  }
  return flags;
}
