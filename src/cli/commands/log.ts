import type { Command } from 'commander';
import type { Handraise, JournalEvent } from '../../index.js';
import { EXIT } from '../exit-code.js';
import { findPrompt, noSuchPrompt, onlyMatch, parseId } from '../ids.js';
import { withRuntime, type Invocation } from '../invocation.js';
import { print, printJson, stdoutClosed } from '../output.js';
import { parseCount, parseText } from '../parsers.js';
import { eventName } from '../../text/describe.js';
import type { Line } from '../text/line.js';

interface LogOptions {
  follow?: boolean;
  after?: number;
  kind?: string;
  session?: string;
  id?: string;
}

const ACCEPTED = new Set(['recorded', 'acquired', 'queued', 'skipped']);

export function addLog(program: Command): void {
  program
    .command('log')
    .helpGroup('Look:')
    .description('print the journal: who asked, and who decided')
    .option('-f, --follow', 'go on printing events as they happen')
    .option('--after <seq>', 'start after this event number', parseCount)
    .option(
      '--kind <kind>',
      'only events of this kind of actor: one of prompt, grant, conch, task, job and notification',
      parseText,
    )
    .option('--session <name>', "only this session's", parseText)
    .option('--id <id>', "only this prompt's, task's or job's; any unique start of the id will do", parseId)
    .addHelpText('after', '\nWith --json, each event is one line of JSON.')
    .action((options: LogOptions, command: Command) =>
      withRuntime(command, (invocation) => log(invocation, options)),
    );
}

async function log({ hr, json }: Invocation, options: LogOptions): Promise<number> {
  const { follow: live = false, after = 0, kind, session, id: idPrefix } = options;
  const id = idPrefix && (await findActor(hr, idPrefix, session));

  await new Promise<void>((complete, error) => {
    stdoutClosed.addEventListener('abort', () => complete());
    const next = (event: JournalEvent) =>
      json ? printJson(event, { oneLine: true }) : print([lineOf(event)]);
    hr.events({ live, after, kind, session, id }).subscribe({ next, error, complete });
  });
  return EXIT.done;
}

/** The journal itself knows the tasks and jobs of every board. */
async function findActor(hr: Handraise, idPrefix: string, session?: string): Promise<string> {
  const prompt = await findPrompt(hr, idPrefix, session);
  const matches = new Map(prompt ? [[prompt.id, 'prompt']] : []);
  await hr.events({ live: false, session }).forEach(({ kind, id }) => {
    if ((kind === 'task' || kind === 'job') && id.startsWith(idPrefix)) matches.set(id, kind);
  });
  const match = onlyMatch(idPrefix, [...matches], (entry) => entry.join('  '));
  if (!match) throw await noSuchPrompt(hr, idPrefix, session);
  return match[0];
}

function lineOf({
  seq,
  at,
  kind,
  id,
  session,
  event,
  from,
  to,
  by,
  receipt,
  reason,
  title,
  turn,
  waiter,
  board,
  cause,
  progress,
}: JournalEvent): Line {
  const isRefused = receipt !== undefined && !ACCEPTED.has(receipt);
  // A request that queues or skips leaves the conch as it was, so its receipt is the news.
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
    title,
    cause,
    progress,
    reason && `(${reason})`,
  ].filter(Boolean);
  return [
    { text: `${String(seq).padStart(4)}  ${at}  ${kind.padEnd(6)} `, tone: 'dim' },
    `${id.padEnd(14)}  `,
    { text: eventName(event).padEnd(14), tone: 'bold' },
    {
      text: ` ${result}`.padEnd(16),
      tone: isRefused ? 'red' : 'cyan',
    },
    ` ${remarks.join(' ')}`,
  ];
}
