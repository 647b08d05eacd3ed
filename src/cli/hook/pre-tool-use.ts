import { open } from '../../index.js';
import { hookOutput, readHookInput } from '../../integrations/claude/hook-protocol.js';
import { faultVerdict, judgeCall, type Verdict } from '../../integrations/claude/judge-call.js';
import { Handraise, type Location } from '../../internal.js';
import { BLOCK, onStopSignal } from '../exit.js';
import { note, printWarning } from '../output/print.js';
import { workerSession } from '../session.js';
import { readEvent } from './read-event.js';

export interface HookOptions {
  session?: string;
  expiresIn?: number;
  /** Claude Code's timeout for the hook, after which it may run the call unasked. */
  timeout: number;
}

const LONGEST_MARGIN_MS = 5000;
const PARENT_POLL_MS = 250;

/**
 * Answers one PreToolUse event. Counting back from the host's timeout: the prompt expires three margins before
 * it, a wait that has not ended is denied at two, and the process is gone at one, whatever the store is doing.
 */
export async function answerPreToolUse(location: Location, options: HookOptions): Promise<void> {
  const marginMs = Math.min(LONGEST_MARGIN_MS, options.timeout / 10);
  const timeLeftMs = (margins: number) =>
    Math.max(1, options.timeout - margins * marginMs - performance.now());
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
    const hr = await open({ ...location, onWarning: printWarning });
    try {
      const session = hr.session(options.session ?? workerSession() ?? `claude:${call.conversation}`);
      const { config, policy } = Handraise.settingsOf(hr);
      const verdict = await judgeCall(session, call, {
        expiresIn: Math.min(options.expiresIn ?? config.prompts.expiresInMs, timeLeftMs(3)),
        signal: withdrawal.signal,
        policy,
        hostHasEveryDenial: true,
      });
      answer(verdict, 0);
    } finally {
      await hr.close();
    }
  } catch (error) {
    answer(faultVerdict(error), BLOCK);
  }
}
