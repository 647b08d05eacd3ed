import { Option, type Command } from 'commander';
import { onStopSignal } from '../exit.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { print, printJson } from '../output/print.js';
import { collectText, parseJson, parseText } from '../parsers.js';
import { addAskerOptions, Asker, type AskerOptions } from '../prompts/asker.js';

interface AskOptions extends AskerOptions {
  tool?: string;
  input?: { value: unknown };
  question?: boolean;
  choice?: string[];
}

const EPILOGUE = `
Ctrl-C withdraws the prompt. Exits with 0 if approved or answered, 77 if denied,
124 if expired or --wait ran out, and 130 if cancelled.

Examples:
  handraise ask 'Deploy to production?' --key v1.4 && ./deploy
  name=$(handraise ask 'What is the release called?' --question)
  region=$(handraise ask 'Which region?' --choice eu --choice us)`;

export function addAsk(program: Command): void {
  const approvalOnly = ['tool', 'input'];
  addAskerOptions(program.command('ask'))
    .helpGroup('Ask a human:')
    .description('ask for approval or an answer, and wait')
    .argument('<title>', 'what the human reads', parseText)
    .option('--tool <name>', 'the tool that rules and grants match', parseText)
    .option('--input <json>', "the tool's input; what was approved is printed on stdout", parseJson)
    .addOption(new Option('--question', 'ask for text, and print it on stdout').conflicts(approvalOnly))
    .addOption(
      new Option('--choice <text>', 'ask for one of these, and print it; repeat for each')
        .argParser(collectText)
        .conflicts(approvalOnly),
    )
    .addHelpText('after', EPILOGUE)
    .action((title: string, options: AskOptions, command: Command) =>
      withRuntime(command, (invocation) => ask(invocation, title, options)),
    );
}

async function ask(invocation: Invocation, title: string, options: AskOptions): Promise<number> {
  const { tool, input, question, choice: choices } = options;
  const withdrawal = new AbortController();
  onStopSignal(() => withdrawal.abort());
  const asker = new Asker(invocation, options);
  const request = { ...asker.request(withdrawal.signal), title };

  const outcome = await (question || choices
    ? asker.session.question({ ...request, choices })
    : asker.session.ask({ ...request, tool, input: input?.value }));

  const exitCode = asker.report(outcome);
  if (invocation.json) return exitCode;
  if (outcome.status === 'answered') printAnswer(outcome.answer);
  if (outcome.status === 'approved' && outcome.input !== undefined) printJson(outcome.input);
  return exitCode;
}

/** A script needs the very text that the human gave. */
function printAnswer(answer: string): void {
  if (process.stdout.isTTY) print(answer.split('\n').map((line) => [line]));
  else process.stdout.write(`${answer}\n`);
}
