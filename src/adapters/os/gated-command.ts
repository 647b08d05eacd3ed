import { spawn, type IOType } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { Writable } from 'node:stream';
import type { Environment } from '../../base/inherited-chain.js';
import { CannotStart, checkCanStart } from './programs.js';

// `exec` keeps the pid and the start time, so the process that was recorded is the command itself.
// The words arrive as arguments, so the shell never parses them.
const GATE = 'read -r handraise_gate <&3 && exec "$@" 3<&-';

/** What the exit file says of a command whose gate never opened. */
export const NEVER_RAN = 'unopened';

// This shell outlives the command, to write its exit status, or NEVER_RAN if the gate was abandoned. It survives
// the signals that the command can catch, and keeps its own messages out of the command's stderr. A shell with a
// trap loses a signal while it forks, so the gate is in the subshell, which reports on fd 3 once it has started.
const RECORDING_GATE = `handraise_exit=$1; shift
trap : HUP INT TERM
exec 4>&2 2>/dev/null
give_up() { echo ${NEVER_RAN} >"$handraise_exit"; kill -KILL 0; }
(echo >&3; read -r handraise_gate <&3 || give_up; exec "$@" 2>&4 3<&- 4>&-)
set -- $?
echo "$1" >"$handraise_exit"
exit "$1"`;

type Stdio = IOType | number;

export interface GateOptions {
  cwd: string;
  env: Environment;
  stdio: [Stdio, Stdio, Stdio];
  /** Makes the command the leader of a new process group. */
  detached?: boolean;
  /** Where to write the exit code. The process is then a detached shell, and the command is its child. */
  exitFile?: string;
}

export interface CommandExit {
  /** As a shell reports it: 128 + n after signal n. */
  exitCode: number;
  signal?: NodeJS.Signals;
}

/** A process that exists, and so can be recorded, but does nothing until its gate opens. */
export interface GatedCommand {
  pid: number;
  /** Never rejects. */
  exited: Promise<CommandExit>;
  open(): void;
  /** Ends the process without running the command. The death of its parent does the same. */
  abandon(): void;
  /** Does nothing once the process has ended. */
  kill(signal: NodeJS.Signals): void;
}

export async function startBehindGate(
  argv: readonly string[],
  { exitFile, ...options }: GateOptions,
): Promise<GatedCommand> {
  checkCanStart(argv[0] ?? '', options);
  const gateWords = exitFile === undefined ? [GATE, 'handraise'] : [RECORDING_GATE, 'handraise', exitFile];
  const child = spawn('/bin/sh', ['-c', ...gateWords, ...argv], {
    ...options,
    detached: options.detached === true || exitFile !== undefined,
    stdio: [...options.stdio, 'pipe'],
  });
  const exited = new Promise<CommandExit>((resolve) =>
    child.once('exit', (code, signal) =>
      resolve(signal ? { exitCode: 128 + constants.signals[signal], signal } : { exitCode: code ?? 1 }),
    ),
  );
  await once(child, 'spawn').catch((cause: Error) => {
    throw new CannotStart(126, `The command could not be started: ${cause.message}.`, { cause });
  });

  const { pid } = child;
  const gate = child.stdio[3];
  if (pid === undefined || !(gate instanceof Writable)) throw new Error('The gate has no pid or no pipe.');
  // A gate that was killed, or a signal that cannot be sent, changes nothing: `exited` tells the outcome.
  gate.on('error', () => {});
  child.on('error', () => {});
  if (exitFile !== undefined) await Promise.race([new Promise((ready) => gate.once('data', ready)), exited]);
  return {
    pid,
    exited,
    open: () => void gate.end('\n'),
    abandon: () => void gate.destroy(),
    kill: (signal) => void child.kill(signal),
  };
}

export interface GroupSignalDetector {
  /** Gives the signal that the whole group has been sent, if any. Never rejects. */
  stop(): Promise<NodeJS.Signals | undefined>;
}

/**
 * Node cannot tell a signal sent to it alone from one sent to its whole process group, as Ctrl-C is.
 * So this starts an idle shell in the group, which only the second kind kills.
 */
export function detectGroupSignal(): GroupSignalDetector {
  // Ctrl-\ would have it dump core.
  const shell = spawn('/bin/sh', ['-c', 'trap "" QUIT; read -r line'], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = new Promise<NodeJS.Signals | undefined>((resolve) => {
    shell.once('exit', (_code, signal) => resolve(signal ?? undefined));
    shell.once('error', () => resolve(undefined));
  });
  return {
    stop() {
      shell.stdin?.destroy();
      return ended;
    },
  };
}
