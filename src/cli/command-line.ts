import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { HandraiseError } from '../index.js';
import { EXIT, Refusal, setExitCode, surviveHangUp } from './exit.js';
import { note, watchOutput } from './output/print.js';
import { createProgram } from './program.js';

watchOutput();
surviveHangUp();
// The process is left to end by itself: `process.exit` would cut output that a pipe has not yet taken.
await createProgram().parseAsync().catch(reportFailure);

/** Says what went wrong, and sets the exit code. Only a bug gets a stack. */
function reportFailure(error: unknown): void {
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
