import type { Command } from 'commander';
import type { Handraise, JournalEvent } from '../../index.js';
import { eventName, messageRemarks } from '../../text/describe.js';
import { withoutEscapes } from '../../text/program-output.js';
import { EXIT, Refusal } from '../exit.js';
import { findPrompt, noSuchPrompt, onlyMatch, parseId } from '../ids.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { print, printJson, stdoutClosed, type Line } from '../output/print.js';
import { parseCount, parseText } from '../parsers.js';

interface LogOptions {
  follow?: boolean;
  after?: number;
  kind?: string;
  session?: string;
  id?: string;
}

const KINDS_WITH_SHORT_IDS = new Set(['prompt', 'task', 'job']);
const ACCEPTED = new Set(['recorded', 'counted', 'acquired', 'queued', 'skipped']);

export function addLog(program: Command): void {
  program
    .command('log')
    .helpGroup('Look:')
    .description('print the journal: who asked, and who decided')
    .option('-f, --follow', 'go on printing events as they happen')
    .option('--after <seq>', 'start after this event number', parseCount)
    .option(
      '--kind <kind>',
      "only this kind of actor's: prompt, grant, conch, task, job, notification, or your machine's id",
      parseText,
    )
    .option('--session <name>', "only this session's", parseText)
    .option('--id <id>', "only this actor's; for a prompt, task or job, any unique start will do", parseText)
    .addHelpText('after', '\nWith --json, each event is one line of JSON.')
    .action((options: LogOptions, command: Command) =>
      withRuntime(command, (invocation) => log(invocation, options)),
    );
}

async function log({ hr, json }: Invocation, options: LogOptions): Promise<number> {
  const { follow: live = false, after = 0, kind, session } = options;
  // A machine that has no actor yet may get one while the log is followed.
  if (kind !== undefined && !live) await requireKind(hr, kind);
  const id = options.id && (await findActor(hr, options.id, options));

  await new Promise<void>((complete, error) => {
    stdoutClosed.addEventListener('abort', () => complete());
    const next = (event: JournalEvent) =>
      json ? printJson(event, { oneLine: true }) : print([lineOf(event)]);
    hr.events({ live, after, kind, session, id }).subscribe({ next, error, complete });
  });
  return EXIT.done;
}

async function requireKind(hr: Handraise, kind: string): Promise<void> {
  const kinds = await hr.snapshots.kinds();
  if (!kinds.includes(kind)) throw new Refusal(`The store has no kind "${kind}". It has these:`, kinds);
}

/** Tasks and jobs are looked for in the journal, which has those of every board. */
async function findActor(hr: Handraise, typed: string, { kind, session }: LogOptions): Promise<string> {
  // People name conches and their own actors, so those ids are neither short nor of one letter case.
  for (const one of kind === undefined ? await hr.snapshots.kinds() : [kind]) {
    if (await hr.snapshots.get(one, typed)) return typed;
  }
  if (kind !== undefined && !KINDS_WITH_SHORT_IDS.has(kind)) {
    throw new Refusal(`No ${kind} has the id "${typed}".`);
  }
  const idPrefix = parseId(typed);
  const prompt = await findPrompt(hr, idPrefix, session);
  const matches = new Map(prompt ? [[prompt.id, 'prompt']] : []);
  await hr.events({ live: false, session }).forEach(({ kind, id }) => {
    if ((kind === 'task' || kind === 'job') && id.startsWith(idPrefix)) matches.set(id, kind);
  });
  const match = onlyMatch(idPrefix, [...matches], (entry) => entry.join('  '));
  if (match) return match[0];
  if (kind === undefined || kind === 'prompt') throw await noSuchPrompt(hr, idPrefix, session);
  throw new Refusal(`No ${kind} has an id that starts with "${idPrefix}".`);
}

function lineOf(entry: JournalEvent): Line {
  const { seq, at, kind, id, session, event, from, to, by, receipt, reason, turn, waiter, board } = entry;
  const isRefused = receipt !== undefined && !ACCEPTED.has(receipt);
  // A request that queues or skips leaves the conch as it was, so its receipt is shown.
  const result = isRefused
    ? receipt
    : from !== to
      ? `→ ${to}`
      : receipt && receipt !== 'recorded'
        ? receipt
        : to;
  const remarks = [
    // A task's session only repeats its id.
    kind === 'task' ? `[${board}]` : session && `[${session}]`,
    by && !(kind === 'conch' && by === session) && `by ${by}`,
    waiter && `to ${waiter}`,
    turn && `turn ${turn}`,
    entry.title,
    entry.approvers && `needs ${entry.approvers}`,
    ...messageRemarks(entry),
    entry.cause,
    entry.progress,
    reason && `(${withoutEscapes(reason)})`,
  ].filter(Boolean);
  return [
    { text: `${String(seq).padStart(4)}  ${at}  ${kind.padEnd(6)} `, tone: 'dim' },
    `${id.padEnd(14)}  `,
    { text: eventName(event).padEnd(14), tone: 'bold' },
    { text: ` ${result}`.padEnd(16), tone: isRefused ? 'red' : 'cyan' },
    ` ${remarks.join(' ')}`,
  ];
}
