import { Option, type Command } from 'commander';
import type { ByOptions, Conch } from '../../index.js';
import type { TurnOptions } from '../conch/run-in-turn.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { byOption, parseLimit, parseText, parseWait } from '../parsers.js';

interface ConchOptions {
  conch?: string;
}

interface EndingOptions extends ByOptions {
  turn?: number;
  force?: boolean;
}

const turnOption = () =>
  new Option('--turn <number>', 'only if it is still this turn, as status shows it').argParser(parseLimit);

const queue = () => import('../conch/queue.js');

const RUN_EPILOGUE = `
The words run as they are, with no shell. If the turn is lost, the command is
ended. Exits with the command's own code, or else with 124 if the wait ran out,
127 if there is no such program, and 130 if the wait was cancelled.

Examples:
  handraise conch run -- say 'The build is green.'
  handraise conch run --session tester --wait 30s -- ./report`;

export function addConch(program: Command): void {
  const group = program
    .command('conch')
    .helpGroup('Take turns:')
    .description('see who has the floor, run a command in a turn, or steer the queue');

  group
    .command('status', { isDefault: true })
    .description('show who has the floor, and who waits (the default)')
    .action((_options: unknown, command: Command) =>
      withConch(command, async (invocation, conch) => (await queue()).status(invocation, conch)),
    );

  group
    .command('run')
    .description('wait for the floor, and keep it while a command runs')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option(
      '--session <name>',
      'who speaks (default: $HANDRAISE_SESSION, or a session of its own)',
      parseText,
    )
    .option('--wait <duration>', "give up after this long with 124 (default: 5m, or the config's)", parseWait)
    .option('--skip', 'speak out of turn rather than wait, unless a human is awaited')
    .passThroughOptions()
    .addHelpText('after', RUN_EPILOGUE)
    .action((argv: string[], options: TurnOptions, command: Command) =>
      withConch(command, async (invocation, conch) => {
        const { runInTurn } = await import('../conch/run-in-turn.js');
        return runInTurn(invocation, conch, argv, options);
      }),
    );

  group
    .command('give')
    .description('move a waiter to the front of the queue')
    .argument('<waiter>', 'its session, or any start of its ticket that is unique', parseText)
    .addOption(byOption())
    .action((waiter: string, options: ByOptions, command: Command) =>
      withConch(command, async (invocation, conch) =>
        (await queue()).give(invocation, conch, waiter, options),
      ),
    );

  group
    .command('bump')
    .description("end the holder's turn, unless a human is awaited")
    .addOption(turnOption())
    .addOption(byOption())
    .action(({ by, turn }: EndingOptions, command: Command) =>
      withConch(command, async (invocation, conch) =>
        (await queue()).reportEnding(invocation, conch, await conch.bump({ by, turn })),
      ),
    );

  group
    .command('clear')
    .description('as bump, and with --force even while a human is awaited')
    .option('--force', 'end a wait for a human too; its prompts stay open')
    .addOption(turnOption())
    .addOption(byOption())
    .action(({ by, turn, force }: EndingOptions, command: Command) =>
      withConch(command, async (invocation, conch) =>
        (await queue()).reportEnding(invocation, conch, await conch.clear({ by, turn, force })),
      ),
    );

  // On both, so that it works before or after the verb.
  for (const command of [group, ...group.commands]) {
    command.option('--conch <name>', 'a conch other than "default"', parseText);
  }
}

function withConch(
  command: Command,
  act: (invocation: Invocation, conch: Conch) => Promise<number>,
): Promise<void> {
  const name = command.opts<ConchOptions>().conch ?? command.parent?.opts<ConchOptions>().conch;
  return withRuntime(command, (invocation) => act(invocation, invocation.hr.conch(name)));
}
