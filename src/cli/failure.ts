import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { HandraiseError } from '../index.js';
import { EXIT, setExitCode } from './exit-code.js';
import { note } from './output.js';

/** A command cannot do what it was told, for a reason that its user can mend. */
export class Refusal extends Error {
  readonly details: readonly string[];

  constructor(message: string, details: readonly string[] = []) {
    super(message);
    this.details = details;
  }
}

/** Says what went wrong, and sets the exit code. Only a bug gets a stack. */
export function reportFailure(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has said it already.
    setExitCode(error.exitCode === 0 ? EXIT.done : EXIT.usage);
    return;
  }
  note(...explain(error));
  setExitCode(
    error instanceof HandraiseError && error.code === 'invalid_argument' ? EXIT.usage : EXIT.failed,
  );
}

function explain(error: unknown): string[] {
  if (error instanceof Refusal) return [error.message, ...error.details];
  // A config is the user's own text, with a line for each fault. Elsewhere a line break may be an agent's.
  if (error instanceof HandraiseError)
    return error.code === 'invalid_config' ? error.message.split('\n') : [error.message];
  if (error instanceof Error && 'syscall' in error) return [error.message];
  return ['This is a bug in handraise. Please report it, with these lines:', ...inspect(error).split('\n')];
}
