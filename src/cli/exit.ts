// How a command ends: with an exit code, with a refusal, or by a signal.
import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  denied: 77,
  timedOut: 124,
  unknown: 125,
  cancelled: 130,
} as const;

/** The one exit code of a hook that stops a call. On any other failure, Claude Code runs it. */
export const BLOCK = 2;

/** From here on, only a hook that has written its decision can exit with another code than `BLOCK`. */
export function blockOnFailure(): void {
  process.exitCode = BLOCK;
  process.on('exit', (code) => {
    if (code !== 0) process.exitCode = BLOCK;
  });
}

/** The first code that is not 0 is kept. */
export function setExitCode(code: number): void {
  process.exitCode ||= code;
}

/** A command cannot do what it was told, for a reason that its user can mend. */
export class Refusal extends Error {
  readonly details: readonly string[];

  constructor(message: string, details: readonly string[] = []) {
    super(message);
    this.details = details;
  }
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Takes over the signals that ask a process to stop. Returns the way to give them back. */
export function onStopSignal(listener: (signal: NodeJS.Signals) => void): () => void {
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of STOP_SIGNALS) process.off(signal, listener);
  };
}

/** On exit, Node restores each terminal that it began with, and aborts if one has hung up but is still open. */
export function surviveHangUp(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.once('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}
