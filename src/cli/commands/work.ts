import { InvalidArgumentError, Option, type Command } from 'commander';
import { AGENT_NAMES } from '../../internal.js';
import { addBoardOption, withBoard } from '../board/lookup.js';
import type { WorkFlags } from '../board/work.js';
import { parseLimit, parseText } from '../parsers.js';

const EPILOGUE = `
An agent edits its task's workspace freely, and its other requests come to the
inbox. Words after -- are further arguments for it. A plain command gets its
task's briefing on stdin. With neither, the workers are those of the config.
Ctrl-C ends the workers, returns their tasks, and exits with 130.

Examples:
  handraise work --agent claude
  handraise work --agent claude --budget 20 -- --model opus
  handraise work --acp -- my-agent --acp
  handraise work --drain --concurrency 2 --on-exit complete -- ./worker.sh`;

type Flags = Omit<WorkFlags, 'acp'> & { acp?: boolean };

const BUDGET =
  /^(?:\$? ?(?<usd>\d+(?:\.\d{1,2})?)(?: ?(?:usd|\$))?|(?<count>\d+(?:\.\d+)?) ?(?<scale>[kmb]?) ?tokens)$/;
const SCALES: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9 };

export function addWork(program: Command): void {
  addBoardOption(program.command('work'))
    .helpGroup('Work through tasks:')
    .description('start a worker for each task that is ready')
    .usage('[options] [-- <command...>]')
    .argument('[command...]', "the worker's program and its arguments")
    .addOption(
      new Option('--agent <name>', 'a coding agent that is installed and signed in')
        .choices(AGENT_NAMES)
        .conflicts('acp'),
    )
    .option('--acp', 'the command is a coding agent that speaks ACP')
    .option(
      '--budget <amount>',
      'claim no more once the board has used this: dollars, as in 20, or "5M tokens"',
      parseBudget,
    )
    .option(
      '--concurrency <count>',
      "the most workers on the board (default: 4, or the config's)",
      parseLimit,
    )
    .option('--drain', 'leave when only a human or a schedule could move anything; 1 if a task is blocked')
    .addOption(
      new Option('--on-exit <outcome>', 'what ending with no report means (default: review)').choices([
        'review',
        'complete',
        'fail',
      ]),
    )
    .option('--assignee <name>', "take only this assignee's tasks", parseText)
    .passThroughOptions()
    .addHelpText('after', EPILOGUE)
    .action(
      (
        argv: string[],
        { agent, acp, budget, concurrency, drain, onExit, assignee }: Flags,
        command: Command,
      ) => {
        const words = argv.length > 0 ? argv : undefined;
        if (acp && !words)
          command.error('error: --acp needs a command, as in: handraise work --acp -- my-agent --acp');
        const worker = agent ? { agent, args: words } : acp ? { acp: words } : { command: words };
        return withBoard(command, async (invocation) => {
          const { work } = await import('../board/work.js');
          return work(invocation, { ...worker, budget, concurrency, drain, onExit, assignee });
        });
      },
    );

  program
    .command('drive', { hidden: true })
    .description("run a task's coding agent, for a dispatcher")
    .action((_, command: Command) =>
      withBoard(command, async (invocation) => (await import('../board/drive.js')).drive(invocation)),
    );
}

/** Given twice, it may name both dollars and tokens. */
function parseBudget(text: string, earlier: Flags['budget']): Flags['budget'] {
  const { usd, count, scale = '' } = BUDGET.exec(text.trim().toLowerCase())?.groups ?? {};
  const tokens = Math.round(Number(count) * (SCALES[scale] ?? 1));
  if (Number(usd) > 0) return { ...earlier, costUsd: Number(usd) };
  if (tokens > 0) return { ...earlier, tokens };
  throw new InvalidArgumentError(
    'Write dollars, as in 20 or 2.50, or tokens, as in "500k tokens" or "5M tokens".',
  );
}
