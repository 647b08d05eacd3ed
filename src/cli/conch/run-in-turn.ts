import type { Conch, ConchWaiter, Turn } from '../../index.js';
import { CannotStart, toError } from '../../internal.js';
import { EXIT } from '../exit.js';
import type { Invocation } from '../invocation.js';
import { note, printJson } from '../output/print.js';
import { CommandFailed, shellCallFor, type ShellCall } from '../prompts/shell-call.js';
import { ownSession, workerSession } from '../session.js';
import { describeHolder, reportQueuePosition } from './wording.js';

/** Between SIGTERM and SIGKILL. It is short, because the next turn has already begun. */
const GRACE_MS = 2000;

export interface TurnOptions {
  session?: string;
  wait?: number;
  skip?: boolean;
}

/** Waits for the floor, and keeps it for as long as the command runs. Gives the exit code. */
export async function runInTurn(
  invocation: Invocation,
  conch: Conch,
  command: string[],
  { session = workerSession() ?? ownSession(), wait, skip }: TurnOptions,
): Promise<number> {
  const call = shellCallFor(invocation);
  const isOurs = (waiter: ConchWaiter) => waiter.session === session && waiter.pid === process.pid;
  const stopReporting = reportQueuePosition(invocation.hr, conch.name, isOurs);

  const outcome = await conch.withTurn(
    session,
    async (turn) => {
      stopReporting();
      if (turn.skipped) note('Speaking out of turn.');
      return { exitCode: await runCommand(call, command, turn) };
    },
    { wait, skip, signal: call.signal },
  );
  stopReporting();

  if (invocation.json) printJson(outcome);
  if (outcome.status === 'finished') return outcome.value.exitCode;
  const why = outcome.holder ? describeHolder(outcome.holder) : outcome.reason;
  if (outcome.status === 'timedOut') {
    note(`Timed out, and nothing ran. ${why}`);
    return EXIT.timedOut;
  }
  note(call.signal.aborted ? 'Cancelled, and nothing ran.' : `Cancelled, and nothing ran. ${outcome.reason}`);
  return EXIT.cancelled;
}

async function runCommand(call: ShellCall, command: string[], turn: Turn): Promise<number> {
  const endCommand = () => {
    note(`${toError(turn.signal.reason).message} Ending the command.`);
    void call.interrupt('SIGTERM');
    setTimeout(() => void call.interrupt('SIGKILL'), GRACE_MS).unref();
  };
  if (turn.signal.aborted) endCommand();
  else turn.signal.addEventListener('abort', endCommand);

  try {
    const adopt = async (pid: number) => {
      // A turn that is lost by now aborts its signal in this call, which keeps the gate shut.
      await turn.adopt(pid);
    };
    return (await call.run({ command, cwd: process.cwd() }, { env: turn.env, adopt })).exitCode;
  } catch (error) {
    if (error instanceof CannotStart) note(error.message);
    else if (!(error instanceof CommandFailed)) throw error;
    return error.code;
  } finally {
    turn.signal.removeEventListener('abort', endCommand);
  }
}
