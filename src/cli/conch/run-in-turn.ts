import type { Conch, ConchWaiter, Turn } from '../../index.js';
import { CannotStart, environmentFor, toError } from '../../internal.js';
import { EXIT } from '../exit-code.js';
import type { Invocation } from '../invocation.js';
import { note, printJson } from '../output.js';
import { CommandFailed, ShellCall } from '../shell-call.js';
import { onStopSignal } from '../signals.js';
import { narrateWait } from './narrate-wait.js';
import { ownSession, workerSession } from './own-session.js';
import { describeHolder } from './wording.js';

/** Short, because the next turn has already begun. */
const GRACE_MS = 2000;

export interface TurnOptions {
  session?: string;
  wait?: number;
  skip?: boolean;
}

/** Waits for the floor, and keeps it for as long as the command runs. Gives the exit code. */
export async function runInTurn(
  { hr, location, json }: Invocation,
  conch: Conch,
  command: string[],
  { session = workerSession() ?? ownSession(), wait, skip }: TurnOptions,
): Promise<number> {
  const call = new ShellCall({ env: { ...process.env, ...environmentFor(location) }, stdout: json ? 2 : 1 });
  onStopSignal((signal) => void call.interrupt(signal));
  const isOurs = (waiter: ConchWaiter) => waiter.session === session && waiter.pid === process.pid;
  const stopNarrating = narrateWait(hr, conch.name, isOurs);

  const outcome = await conch.withTurn(
    session,
    async (turn) => {
      stopNarrating();
      if (turn.skipped) note('Speaking out of turn.');
      return { exitCode: await speak(call, command, turn) };
    },
    { wait, skip, signal: call.signal },
  );
  stopNarrating();

  if (json) printJson(outcome);
  if (outcome.status === 'finished') return outcome.value.exitCode;
  const why = outcome.holder ? describeHolder(outcome.holder) : outcome.reason;
  if (outcome.status === 'timedOut') {
    note(`Timed out, and nothing ran. ${why}`);
    return EXIT.timedOut;
  }
  note(call.signal.aborted ? 'Cancelled, and nothing ran.' : `Cancelled, and nothing ran. ${outcome.reason}`);
  return EXIT.cancelled;
}

async function speak(call: ShellCall, command: string[], turn: Turn): Promise<number> {
  const silence = () => {
    note(`${toError(turn.signal.reason).message} Ending the command.`);
    void call.interrupt('SIGTERM');
    setTimeout(() => void call.interrupt('SIGKILL'), GRACE_MS).unref();
  };
  if (turn.signal.aborted) silence();
  else turn.signal.addEventListener('abort', silence);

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
    turn.signal.removeEventListener('abort', silence);
  }
}
