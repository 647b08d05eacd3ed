import { inspect } from 'node:util';
import { hookOutput, readHookInput } from '../../integrations/claude/hook-protocol.js';
import { faultVerdict, judgeCall, type Verdict } from '../../integrations/claude/judge-call.js';
import { openCore, readConfigLayer, type Location } from '../../internal.js';
import { BLOCK, onStopSignal } from '../exit.js';
import { note, printWarning } from '../output/print.js';
import { workerSession } from '../session.js';
import type { HookOptions } from './hook-options.js';
import { keptConfig } from './kept-config.js';
import { readEvent } from './read-event.js';

const HOST_DEFAULT_TIMEOUT_MS = 600_000;
const LONGEST_MARGIN_MS = 5000;
const PARENT_POLL_MS = 250;
/** V8 drops the compiled code that a waiting process has not used for some time. */
const LONGEST_ROUTINE_MS = 8000;

/**
 * Answers one PreToolUse event. Counting back from the host's timeout: the prompt expires three margins before
 * it, a wait that has not ended is denied at two, and the process is gone at one, whatever the store is doing.
 * A routine run allows its call and parses no YAML, so it has compiled what most runs need, and little else.
 */
export async function answerPreToolUse(
  location: Location,
  options: HookOptions,
): Promise<{ wasRoutine: boolean }> {
  const { timeout = HOST_DEFAULT_TIMEOUT_MS } = options;
  const marginMs = Math.min(LONGEST_MARGIN_MS, timeout / 10);
  const timeLeftMs = (margins: number) => Math.max(1, timeout - margins * marginMs - performance.now());
  const withdrawal = new AbortController();
  let hasAnswered = false;

  const answer = (verdict: Verdict, exitCode: number) => {
    if (hasAnswered) return;
    hasAnswered = true;
    // On that code, the host gives the model stderr as the reason.
    if (exitCode === BLOCK) note(...verdict.reason.split('\n'));
    process.stdout.write(`${JSON.stringify(hookOutput(verdict))}\n`, (error) => {
      process.exitCode = error ? BLOCK : exitCode;
    });
  };
  const giveUp = (why: string) => {
    answer(faultVerdict(why), BLOCK);
    withdrawal.abort();
    process.stdin.destroy();
    setTimeout(() => process.exit(), marginMs).unref();
  };
  process.on('uncaughtException', (error) => {
    note('The hook crashed, so this call did not run.', ...inspect(error).split('\n'));
    process.exit(BLOCK);
  });
  onStopSignal((signal) => giveUp(`It was stopped by ${signal}.`));
  setTimeout(() => giveUp("There was no decision before the hook's timeout."), timeLeftMs(2)).unref();
  // The installed line runs in a shell, which passes on no signal that is sent to it alone.
  const { ppid } = process;
  setInterval(() => process.ppid !== ppid && giveUp('Its caller has gone.'), PARENT_POLL_MS).unref();

  try {
    if (process.stdin.isTTY)
      throw new Error('Claude Code runs this command. To set that up: handraise hook install');
    const call = {
      ...readHookInput(await readEvent()),
      startedIn: process.env.CLAUDE_PROJECT_DIR || undefined,
    };
    let hasParsedYaml = false;
    const layer = await keptConfig(location, (path) => {
      hasParsedYaml = true;
      return readConfigLayer(path);
    });
    const core = await openCore(location, layer, printWarning);
    try {
      const session = core.session(options.session ?? workerSession() ?? `claude:${call.conversation}`);
      const { config, policy } = core.context;
      const verdict = await judgeCall(session, call, {
        expiresIn: Math.min(options.expiresIn ?? config.prompts.expiresInMs, timeLeftMs(3)),
        signal: withdrawal.signal,
        policy,
        hostHasEveryDenial: true,
      });
      answer(verdict, 0);
      return { wasRoutine: verdict.allowed && !hasParsedYaml && performance.now() < LONGEST_ROUTINE_MS };
    } finally {
      await core.close();
    }
  } catch (error) {
    answer(faultVerdict(error), BLOCK);
    return { wasRoutine: false };
  }
}
