import type { Command } from 'commander';
import type { DiscardOptions, PruneOptions } from '../../index.js';
import { commonOptions, withRuntime } from '../invocation.js';
import { parseText, parseWait } from '../parsers.js';

const GROUP = 'Move and keep data:';
const verbs = () => import('../data.js');

export function addData(program: Command): void {
  program
    .command('export')
    .helpGroup(GROUP)
    .description('write the whole store as JSON Lines')
    .argument('[file]', 'a private file to make (default: stdout)', parseText)
    .addHelpText(
      'after',
      '\nAn export holds every input and token. To move a store:\n  handraise export | handraise import --store URL',
    )
    .action((file: string | undefined, _options: unknown, command: Command) =>
      withRuntime(command, async (invocation) => (await verbs()).exportStore(invocation, file)),
    );

  program
    .command('import')
    .helpGroup(GROUP)
    .description('fill an unused store from an export')
    .argument('[file]', 'the export (default: stdin)', parseText)
    .addHelpText('after', '\nA call that was running, or approved and unclaimed, arrives as unknown.')
    .action((file: string | undefined, _options: unknown, command: Command) => {
      if (file === undefined && process.stdin.isTTY)
        command.error('error: name a file, or pipe an export in');
      return withRuntime(command, async (invocation) => (await verbs()).importStore(invocation, file));
    });

  program
    .command('prune')
    .helpGroup(GROUP)
    .description('remove what is long finished, and that nothing depends on')
    .requiredOption('--older-than <duration>', 'since its last change, such as 30d', parseWait)
    .option('--dry-run', 'count what would go, and remove nothing')
    .addHelpText('after', "\nA pruned call's key can run again.")
    .action(({ olderThan, dryRun }: PruneOptions, command: Command) =>
      withRuntime(command, async (invocation) => (await verbs()).prune(invocation, { olderThan, dryRun })),
    );

  program
    .command('doctor')
    .helpGroup(GROUP)
    .description('check the config, the store and the owners')
    .addHelpText('after', '\nIt says how to mend what it finds, and exits with 1 if there is a problem.')
    .action(async (_options: unknown, command: Command) => (await verbs()).diagnose(commonOptions(command)));

  program
    .command('discard')
    .helpGroup(GROUP)
    .description('remove an actor that doctor names as damaged')
    .argument('<kind>', 'such as conch or job', parseText)
    .argument('<id>', 'its whole id', parseText)
    .option('--may-run-again', 'for a prompt: accept that its call can then run a second time')
    .option('--by <name>', 'who discards it, for the journal (default: $USER)', parseText)
    .action((kind: string, id: string, { mayRunAgain, by }: DiscardOptions, command: Command) =>
      withRuntime(command, async (invocation) =>
        (await verbs()).discard(invocation, kind, id, { mayRunAgain, by }),
      ),
    );
}
