import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import type { Handraise } from '../../index.js';
import { titleOfCommand } from '../../text/describe.js';
import { shellLine } from '../../text/shell-line.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { note } from '../output/print.js';
import { parseText } from '../parsers.js';
import { addAskerOptions, Asker, type AskerOptions } from '../prompts/asker.js';
import type { ShellInput } from '../prompts/shell-call.js';

interface RunOptions extends AskerOptions {
  title?: string;
}

const EPILOGUE = `
The words run as they are, with no shell. With --key, a repeat replays the exit
code and runs nothing. Exits with the command's own code, or else with 77 if
denied, 124 if expired or --wait ran out, 125 if the outcome is unknown, 127 if
there is no such program, and 130 if cancelled.

Examples:
  handraise run -- git push --force
  handraise run --key migrate-42 --expires-in 1h -- ./migrate up
  handraise run -- sh -c 'make dist && scp dist/* web:'`;

export function addRun(program: Command): void {
  addAskerOptions(program.command('run'))
    .helpGroup('Ask a human:')
    .description('ask, then run a command at most once')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option('--title <text>', 'what the human reads beside the command', parseText)
    .passThroughOptions()
    .addHelpText('after', EPILOGUE)
    .action((argv: string[], options: RunOptions, command: Command) =>
      withRuntime(command, (invocation) => run(invocation, argv, options)),
    );
}

async function run(invocation: Invocation, command: string[], options: RunOptions): Promise<number> {
  const { shellCallFor, shellSchema } = await import('../prompts/shell-call.js');
  const input = { command, cwd: process.cwd(), host: hostname() };
  const call = shellCallFor(invocation);
  const asker = new Asker(invocation, options);
  if (options.key !== undefined) await noteIfRunning(invocation.hr, asker.session.name, input);

  const outcome = await asker.session.guard(
    {
      ...asker.request(call.signal),
      title: options.title ?? titleOfCommand(command),
      tool: 'shell',
      input,
      schema: shellSchema(input.host),
    },
    (approved, context) => {
      if (!isDeepStrictEqual(approved, input)) {
        note(`Approved with an edit. Running in ${approved.cwd}: ${shellLine(approved.command)}`);
      }
      return call.run(approved, context);
    },
  );

  const exitCode = asker.report(outcome);
  const ownCode = outcome.status === 'failed' && 'code' in outcome.error ? outcome.error.code : undefined;
  return typeof ownCode === 'number' ? ownCode : exitCode;
}

/** `guard` waits for a running call without a word, which would look like a hang. */
async function noteIfRunning(hr: Handraise, session: string, input: ShellInput): Promise<void> {
  const running = await hr.prompts.list({ state: 'running', session });
  const same = running.find(
    (call) => call.keyed && isDeepStrictEqual(call.requestedInput ?? call.input, input),
  );
  if (same)
    note(
      `This command is still running as ${same.id}. If that has the same key, this waits for its outcome.`,
    );
}
