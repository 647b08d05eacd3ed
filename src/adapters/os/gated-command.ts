import { spawn, type IOType } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { Writable } from 'node:stream';
import { bestEffort } from './best-effort.js';
import { findProgram, isExecutable } from './find-program.js';

// `exec` keeps the pid and the start time, so the process that was recorded is the command itself.
// The words arrive as arguments, so the shell never parses them.
const GATE = 'read -r handraise_gate <&3 && exec "$@" 3<&-';

/** What the exit file says of a command whose gate never opened. */
export const NEVER_RAN = 'unopened';

// This shell stays, to write the exit status. It outlasts a signal that the command can catch, and keeps its
// own remarks out of the command's stderr. A signal is lost while a shell with a trap forks, so the gate is
// in the subshell, which says when it is there. An abandoned gate leaves a word in place of a status.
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
  env: Record<string, string | undefined>;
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

/** Nothing ran. `code` is the exit code that a shell gives for the same fault. */
export class CannotStart extends Error {
  override readonly name = 'CannotStart';
  readonly code: 126 | 127;

  constructor(code: 126 | 127, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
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

/** The shell would report these only as an exit code, which the command itself could have given. */
export function checkCanStart(program: string, { cwd, env }: Pick<GateOptions, 'cwd' | 'env'>): void {
  if (!bestEffort(() => statSync(cwd).isDirectory()))
    throw new CannotStart(126, `There is no folder "${cwd}" to run the command in.`);
  // Some shells would read it as an option of `exec`, and run the next word instead.
  if (program.startsWith('-')) {
    throw new CannotStart(127, `"${program}" is an option, not a program. For a file, write ./${program}.`);
  }
  const file = findProgram(program, cwd, env.PATH);
  if (file && isExecutable(file)) return;
  if (file) throw new CannotStart(126, `${file} is not executable. Mend that with chmod +x.`);
  const where = program.includes('/') ? '' : ' in PATH';
  const hint = /\s/.test(program) ? " To run a shell line, write: sh -c 'LINE'" : '';
  throw new CannotStart(127, `There is no program "${program}"${where}.${hint}`);
}
