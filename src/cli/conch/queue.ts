import type { ByOptions, Conch, ConchReceipt, ConchState, ConchStatus, ConchWaiter } from '../../index.js';
import { timeSince } from '../../text/describe.js';
import { EXIT, Refusal } from '../exit.js';
import { onlyMatch } from '../ids.js';
import { pasteableLine, type Invocation } from '../invocation.js';
import { table } from '../output/columns.js';
import { print, printJson, type Tone } from '../output/print.js';
import { describeHolder } from './wording.js';

const TONES: Record<ConchState, Tone> = {
  idle: 'dim',
  granted: 'cyan',
  active: 'green',
  held: 'cyan',
  awaitingHuman: 'yellow',
};

export async function status({ json }: Invocation, conch: Conch): Promise<number> {
  const current = await conch.status();
  if (json) printJson(current);
  else printStatus(conch.name, current);
  return EXIT.done;
}

function printStatus(name: string, { state, holder, queue }: ConchStatus): void {
  const now = Date.now();
  const turn = [
    holder?.turn && `turn ${holder.turn}`,
    holder?.since && `began ${timeSince(holder.since, now)} ago`,
    holder?.expiresAt && `deadline ${holder.expiresAt}`,
  ]
    .filter(Boolean)
    .join(', ');
  const rows = queue.map(({ ticket, kind, pid, since, session }, index) => [
    String(index + 1),
    ticket,
    kind,
    String(pid ?? '-'),
    timeSince(since, now),
    session,
  ]);
  const headings = ['#', 'TICKET', 'KIND', 'PID', 'WAITED', 'SESSION'];
  print([
    [`${name}  `, { text: state, tone: TONES[state] }, { text: turn && `  ${turn}`, tone: 'dim' }],
    [holder ? describeHolder(holder) : 'Nobody has the floor.'],
    ...(rows.length > 0 ? [[], ...table(headings, rows, Infinity).lines] : []),
  ]);
}

/** `name` is a session, or the start of a ticket. */
export async function give(
  { json }: Invocation,
  conch: Conch,
  name: string,
  { by }: ByOptions,
): Promise<number> {
  const { queue } = await conch.status();
  const waiter =
    queue.find(({ session }) => session === name) ??
    onlyMatch(
      name,
      queue.filter(({ ticket }) => ticket.startsWith(name.toLowerCase())),
      describeWaiter,
    );
  const receipt = await conch.give(waiter?.ticket ?? name, { by });

  if (json) printJson(receipt);
  if (receipt.status === 'notFound') {
    const waiting = (await conch.status()).queue.map(describeWaiter);
    const instead = waiting.length > 0 ? 'These are waiting:' : 'Nobody is waiting.';
    throw new Refusal(`"${name}" is not in line for the conch "${conch.name}". ${instead}`, waiting);
  }
  if (!json) print([[`${waiter?.session ?? name} is next in line.`]]);
  return EXIT.done;
}

/** Reports a bump or a clear, and who has the floor after it. */
export async function reportEnding(
  { json, location }: Invocation,
  conch: Conch,
  receipt: ConchReceipt,
): Promise<number> {
  const { holder } = await conch.status();
  const now = holder ? describeHolder(holder) : 'Nobody has the floor.';

  if (json) printJson(receipt);
  if (receipt.status === 'stale')
    throw new Refusal(`Nothing has changed: that turn is not the live one. ${now}`);
  if (receipt.status === 'awaitingHuman') {
    const turn = holder?.turn ? ['--turn', String(holder.turn)] : [];
    throw new Refusal(`Nothing has changed: ${now} Answer it, or end the wait with:`, [
      pasteableLine(location, 'conch', 'clear', '--force', ...turn, '--conch', conch.name),
    ]);
  }
  if (!json)
    print([[`${receipt.status === 'recorded' ? 'Ended the turn.' : 'There was no turn to end.'} ${now}`]]);
  return EXIT.done;
}

function describeWaiter({ ticket, session }: ConchWaiter): string {
  return `${ticket}  ${session}`;
}
