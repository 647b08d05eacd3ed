import type { ConchState, ConchStatus } from '../../index.js';
import { formatDuration } from '../../internal.js';
import { print } from '../output.js';
import type { Tone } from '../text/line.js';
import { table } from '../text/table.js';
import { describeHolder } from './wording.js';

const TONES: Record<ConchState, Tone> = {
  idle: 'dim',
  granted: 'cyan',
  active: 'green',
  held: 'cyan',
  awaitingHuman: 'yellow',
};

export function printStatus(name: string, { state, holder, queue }: ConchStatus): void {
  const now = Date.now();
  const age = (since: string) => formatDuration(Math.floor((now - Date.parse(since)) / 1000) * 1000);
  const turn = [
    holder?.turn && `turn ${holder.turn}`,
    holder?.since && `began ${age(holder.since)} ago`,
    holder?.expiresAt && `deadline ${holder.expiresAt}`,
  ]
    .filter(Boolean)
    .join(', ');
  const rows = queue.map(({ ticket, kind, pid, since, session }, index) => [
    String(index + 1),
    ticket,
    kind,
    String(pid ?? '-'),
    age(since),
    session,
  ]);
  const headings = ['#', 'TICKET', 'KIND', 'PID', 'WAITED', 'SESSION'];
  print([
    [`${name}  `, { text: state, tone: TONES[state] }, { text: turn && `  ${turn}`, tone: 'dim' }],
    [holder ? describeHolder(holder) : 'Nobody has the floor.'],
    ...(rows.length > 0 ? [[], ...table(headings, rows, Infinity).lines] : []),
  ]);
}
