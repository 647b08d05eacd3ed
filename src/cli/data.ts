import { doctor, type DiscardOptions, type ExportResult, type PruneOptions } from '../index.js';
import { storeOf, withoutPassword } from '../internal.js';
import { EXIT, setExitCode } from './exit-code.js';
import { Refusal } from './failure.js';
import type { CommonOptions, Invocation } from './invocation.js';
import { pasteableLine } from './location.js';
import { note, print, printJson } from './output.js';
import { onStopSignal } from './signals.js';
import type { Line } from './text/line.js';

const count = (number: number, noun: string) =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

const sizeOf = ({ actors, events }: ExportResult) =>
  `${count(actors, 'actor')} and ${count(events, 'event')}`;

export async function exportStore({ hr, json, location }: Invocation, file = '-'): Promise<number> {
  // Its empty export would pass for a move that had worked, or take the place of a backup.
  if ((await hr.lastSeq()) === 0) {
    throw new Refusal(
      `The store at ${withoutPassword(storeOf(location))} has never been used, so there is nothing to export.`,
      ['Check --home, --store and their variables: here they must name the old store.'],
    );
  }
  // Closing stops the export, which then removes its partial file.
  let isStopped = false;
  const giveBack = onStopSignal(() => {
    isStopped = true;
    giveBack();
    void hr.close();
  });
  if (file === '-') giveBack();
  try {
    const result = await hr.export(file === '-' ? process.stdout : file);
    if (json && file !== '-') printJson(result);
    else note(`Exported ${sizeOf(result)}.`);
    return EXIT.done;
  } catch (error) {
    if (isStopped) return EXIT.cancelled;
    // Whatever is wrong with stdout has been said, and a reader that has left needs no telling.
    if (error instanceof Error && 'syscall' in error) return EXIT.failed;
    throw error;
  } finally {
    giveBack();
  }
}

export async function importStore({ hr, json, location }: Invocation, file = '-'): Promise<number> {
  const result = await hr.import(file === '-' ? process.stdin : file);
  const { unknownCalls, lostAttempts, lostJobs } = result;
  const underWay = [
    unknownCalls > 0 && `${count(unknownCalls, 'call')}, now unknown`,
    lostAttempts > 0 && `${count(lostAttempts, 'attempt')}, now lost`,
    lostJobs > 0 && `${count(lostJobs, 'job')}, now lost`,
  ].filter(Boolean);
  const lines = [
    `Imported ${sizeOf(result)}. Stop using the old store: what is pending could be approved in both.`,
  ];
  if (underWay.length > 0) lines.push(`The old store may still run ${underWay.join('; ')}.`);
  if (unknownCalls + lostAttempts > 0) lines.push(`See to them in: ${pasteableLine(location, 'inbox')}`);
  if (json) printJson(result);
  else print(lines.map((line) => [line]));
  return EXIT.done;
}

export async function prune({ hr, json }: Invocation, options: PruneOptions): Promise<number> {
  const result = await hr.prune(options);
  const parts = Object.entries(result.actors).map(([kind, number]) => count(number, kind));
  if (result.events > 0) parts.push(count(result.events, 'event'));
  const what = new Intl.ListFormat('en-GB').format(parts) || 'nothing';
  if (json) printJson(result);
  else print([[`${result.dryRun ? 'Would remove' : 'Removed'} ${what}.`]]);
  return EXIT.done;
}

export async function discard(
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

export async function diagnose({ json, home, store }: CommonOptions): Promise<void> {
  const diagnosis = await doctor({ home, store });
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
