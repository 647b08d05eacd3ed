#!/usr/bin/env node
import { closeSync } from 'node:fs';
import module from 'node:module';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { CommanderError } from 'commander';
import { HandraiseError } from '../index.js';
import { EXIT, Refusal, setExitCode } from './exit.js';
import { note, watchOutput } from './output/print.js';
import { createProgram } from './program.js';

cacheCompiledCode();
watchOutput();
surviveHangUp();
// The process is left to end by itself: `process.exit` would cut output that a pipe has not yet taken.
await createProgram().parseAsync().catch(reportFailure);

/**
 * From Node 22.8, what is loaded after this is compiled only once. The cache lies inside the package, since
 * Node would put it in the temporary folder, where a sandboxed agent could write the code that judges it.
 */
function cacheCompiledCode(): void {
  const node: typeof module & { enableCompileCache?(folder: string): unknown } = module;
  node.enableCompileCache?.(fileURLToPath(new URL('../node_modules/.cache/handraise', import.meta.url)));
}

/** On exit, Node restores each terminal that it began with, and aborts if one has hung up but is still open. */
function surviveHangUp(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.once('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}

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
