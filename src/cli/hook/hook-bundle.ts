// All of `handraise hook`, which is built as one CommonJS file so that V8 can keep it compiled.
import { bestEffort, storedDurationMs } from '../../internal.js';
import { surviveHangUp } from '../exit.js';
import { watchOutput } from '../output/print.js';
import { LONGEST_WAIT_MS, type HookOptions } from './hook-options.js';
import type { HookFlags } from './start-hook.js';

export { answerPreToolUse } from './pre-tool-use.js';

watchOutput();
surviveHangUp();

/** Gives nothing if a value is wrong. */
export function readOptions(flags: HookFlags): HookOptions | undefined {
  return bestEffort(() => {
    const [expiresIn, timeout] = [flags['--expires-in'], flags['--timeout']].map((text) =>
      text === undefined ? undefined : storedDurationMs(text, 'It'),
    );
    if (Math.max(expiresIn ?? 0, timeout ?? 0) > LONGEST_WAIT_MS) return undefined;
    return { session: flags['--session'], expiresIn, timeout };
  });
}
