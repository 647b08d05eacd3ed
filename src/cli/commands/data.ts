import type { Command } from 'commander';
import type { DiscardOptions, ExportResult, PruneOptions, PruneResult } from '../../index.js';
import { CALLS_VARIABLE, durationMs, formatBytes, hasCode, locate } from '../../internal.js';
import { counted } from '../../text/counts.js';
import { countActivities, describeEnded, requireUsed, untilStopped } from '../data/copying.js';
import { EXIT, Refusal, setExitCode } from '../exit.js';
import {
  commonOptions,
  pasteableLine,
  withRuntime,
  type CommonOptions,
  type Invocation,
} from '../invocation.js';
import { note, print, printJson, type Line } from '../output/print.js';
import { byOption, parseText, parseWait } from '../parsers.js';

const GROUP = 'Move and keep data:';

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
      withRuntime(command, (invocation) => exportStore(invocation, file)),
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
      return withRuntime(command, (invocation) => importStore(invocation, file));
    });

  program
    .command('prune')
    .helpGroup(GROUP)
    .description('remove what is long finished, and that nothing depends on')
    .requiredOption('--older-than <duration>', 'since its last change, such as 30d', parseWait)
    .option('--dry-run', 'count what would go, and remove nothing')
    .option('--keep-decisions', 'keep prompts for the audit, and drop only their inputs and results')
    .addHelpText('after', "\nWithout --keep-decisions, a pruned call's key can run again.")
    .action(({ olderThan, dryRun, keepDecisions }: PruneOptions, command: Command) =>
      prune(command, { olderThan, dryRun, keepDecisions }),
    );

  program
    .command('doctor')
    .helpGroup(GROUP)
    .description('check the config, the store, the owners, the chats and the connected agents')
    .addHelpText('after', '\nIt says how to mend what it finds, and exits with 1 if there is a problem.')
    .action((_options: unknown, command: Command) => diagnose(commonOptions(command)));

  program
    .command('discard')
    .helpGroup(GROUP)
    .description('remove an actor that doctor names as damaged')
    .argument('<kind>', 'such as conch or job', parseText)
    .argument('<id>', 'its whole id', parseText)
    .option('--may-run-again', 'for a prompt: accept that its call can then run a second time')
    .addOption(byOption('who discards it'))
    .action((kind: string, id: string, { mayRunAgain, by }: DiscardOptions, command: Command) =>
      withRuntime(command, (invocation) => discard(invocation, kind, id, { mayRunAgain, by })),
    );
}

const sizeOf = ({ actors, events }: ExportResult) =>
  `${counted(actors, 'actor')} and ${counted(events, 'event')}`;

async function exportStore(invocation: Invocation, file = '-'): Promise<number> {
  const { hr, json } = invocation;
  await requireUsed(invocation, 'export');
  try {
    const result = await (file === '-' ? hr.export(process.stdout) : untilStopped(hr, () => hr.export(file)));
    if (!result) return EXIT.cancelled;
    if (json && file !== '-') printJson(result);
    else note(`Exported ${sizeOf(result)}.`);
    return EXIT.done;
  } catch (error) {
    // Whatever is wrong with stdout has been said, and a reader that has left needs no telling.
    if (error instanceof Error && 'syscall' in error) return EXIT.failed;
    throw error;
  }
}

async function importStore({ hr, json, location }: Invocation, file = '-'): Promise<number> {
  const result = await hr.import(file === '-' ? process.stdin : file);
  const { unknownCalls, lostAttempts } = result;
  const underWay = describeEnded(result);
  const lines = [
    `Imported ${sizeOf(result)}. Stop using the old store: what is pending could be approved in both.`,
  ];
  if (underWay) lines.push(`The old store may still run ${underWay}.`);
  if (unknownCalls + lostAttempts > 0) lines.push(`See to them in: ${pasteableLine(location, 'inbox')}`);
  if (json) printJson(result);
  else print(lines.map((line) => [line]));
  return EXIT.done;
}

async function prune(command: Command, options: PruneOptions): Promise<void> {
  const { json = false, ...where } = commonOptions(command);
  let [wasOpened, freedFirst] = [false, 0];
  const openAndPrune = () =>
    withRuntime(command, async ({ hr }) => {
      wasOpened = true;
      const result = await hr.prune(options);
      const freedLogBytes = freedFirst + (result.freedLogBytes ?? 0) || undefined;
      return printPruned({ ...result, freedLogBytes }, json);
    });
  await openAndPrune().catch(async (error: unknown) => {
    // On a full disk, SQLite cannot even open the store.
    if (wasOpened || !hasCode(error, 'store_full') || process.env[CALLS_VARIABLE]) throw error;
    const { dryRun = false, olderThan } = options;
    const { systemPorts } = await import('../library.js');
    freedFirst = await systemPorts(locate(where)).children.freeLogs({
      olderThanMs: durationMs(olderThan, 'olderThan'),
      dryRun,
    });
    if (freedFirst === 0)
      throw new Refusal(error.message, [
        'No ended job has logs of that age to free. "handraise doctor" says more.',
      ]);
    if (dryRun) printPruned({ dryRun, actors: {}, events: 0, freedLogBytes: freedFirst }, json);
    else await openAndPrune();
  });
}

function printPruned(result: PruneResult, json: boolean): number {
  const parts = Object.entries(result.actors).map(([kind, number]) =>
    kind === 'handraise-activity' ? countActivities(number) : counted(number, kind),
  );
  if (result.emptied) parts.push(`the inputs and results of ${counted(result.emptied, 'prompt')}`);
  if (result.events > 0) parts.push(counted(result.events, 'event'));
  if (result.freedLogBytes) parts.push(`${formatBytes(result.freedLogBytes)} of logs`);
  const what = new Intl.ListFormat('en-GB').format(parts) || 'nothing';
  const held = (result.waitsFor ?? []).map((name) => [
    `More can go once the consumer "${name}" has caught up.`,
  ]);
  if (json) printJson(result);
  else print([[`${result.dryRun ? 'Would remove' : 'Removed'} ${what}.`], ...held]);
  return EXIT.done;
}

async function discard(
  { hr, json }: Invocation,
  kind: string,
  id: string,
  options: DiscardOptions,
): Promise<number> {
  const receipt = await hr.discard(kind, id, options);
  if (json) printJson(receipt);
  if (receipt.status !== 'recorded') {
    const reasons = {
      notFound: `There is no ${kind} ${id}. "handraise doctor" names what is damaged.`,
      notDamaged: `The ${kind} ${id} is not damaged, so it stays.`,
      mayHaveRun: `The call of prompt ${id} may have run, and without its record it could run again. If you accept that, add --may-run-again.`,
    };
    throw new Refusal(reasons[receipt.status]);
  }
  if (!json) print([[`Discarded ${kind} ${id}.`]]);
  return EXIT.done;
}

async function diagnose({ json, home, store }: CommonOptions): Promise<void> {
  const { doctor } = await import('../library.js');
  const { withConnections } = await import('../agents/check-connections.js');
  const { withBots } = await import('../chat/check-bots.js');
  const location = locate({ home, store });
  const diagnosis = await withConnections(await withBots(await doctor({ home, store }), location), location);
  const { healthy, passed, findings } = diagnosis;
  const INDENT = ' '.repeat('problem  '.length);
  const lines: Line[] = findings.flatMap(({ severity, check, message, mend }) => {
    // A config is the user's own text, with a line for each fault. Elsewhere a line break may be an agent's.
    const [first = '', ...rest] = check === 'config' ? message.split('\n') : [message];
    return [
      [
        { text: `${severity}  `, tone: severity === 'problem' ? 'red' : 'yellow' },
        { text: `${check}: `, tone: 'bold' },
        first,
      ],
      ...rest.map((line) => [INDENT, line]),
      [INDENT, { text: 'mend: ', tone: 'dim' }, mend],
    ];
  });
  if (passed.length > 0)
    lines.unshift([{ text: 'ok'.padEnd(INDENT.length), tone: 'green' }, passed.join(', ')]);
  if (json) printJson(diagnosis);
  else print(lines);
  setExitCode(healthy ? EXIT.done : EXIT.failed);
}
