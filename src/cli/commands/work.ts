import { Option, type Command } from 'commander';
import { addBoardOption, withBoard } from '../board/lookup.js';
import type { WorkFlags } from '../board/work.js';
import { parseLimit, parseText } from '../parsers.js';

const EPILOGUE = `
Each worker gets its task's briefing on stdin. Without a command, the workers are
those of the config. Ctrl-C ends them, returns their tasks, and exits with 130.

Examples:
  handraise work -- claude -p
  handraise work --drain --concurrency 2 --on-exit complete -- ./worker.sh`;

export function addWork(program: Command): void {
  addBoardOption(program.command('work'))
    .helpGroup('Work through tasks:')
    .description('start a worker for each task that is ready')
    .usage('[options] [-- <command...>]')
    .argument('[command...]', "the worker's program and its arguments")
    .option(
      '--concurrency <count>',
      "the most workers on the board (default: 4, or the config's)",
      parseLimit,
    )
    .option('--drain', 'leave when only a human or a schedule could move anything; 1 if a task is blocked')
    .addOption(
      new Option('--on-exit <outcome>', 'what exit 0 with no report means (default: review)').choices([
        'review',
        'complete',
        'fail',
      ]),
    )
    .option('--assignee <name>', "take only this assignee's tasks", parseText)
    .passThroughOptions()
    .addHelpText('after', EPILOGUE)
    .action((argv: string[], { concurrency, drain, onExit, assignee }: WorkFlags, command: Command) =>
      withBoard(command, async (invocation) => {
        const { work } = await import('../board/work.js');
        const worker = argv.length > 0 ? argv : undefined;
        return work(invocation, { command: worker, concurrency, drain, onExit, assignee });
      }),
    );
}
