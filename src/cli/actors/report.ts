import type { JournalEvent } from '../../index.js';
import { formatDuration, type ActorReport, type TreeMember, type Waiting } from '../../internal.js';
import { ACTIVITY_WORDS, childName, timesThrown } from '../../text/actor-words.js';
import { eventName, excerpt, messageRemarks } from '../../text/describe.js';
import { indented, quoted, section } from '../board/task-detail.js';
import type { Line, Tone } from '../output/print.js';

const MOST_VALUE_LINES = 60;

const dim = (text: string) => ({ text, tone: 'dim' }) as const;

/** Gives the line that runs these words of handraise on this store. */
type CommandFor = (...words: string[]) => string;

export function reportLines(report: ActorReport, command: CommandFor, width: number): Line[] {
  const { kind, id, state, status, parent, waiting, more, events, session } = report;
  const stuck = membersOf(report).flatMap((actor) =>
    actor.waiting.flatMap((one) => stuckLines(actor, one, command, width)),
  );
  return [
    [
      `${kind} ${id}  `,
      { text: state, tone: 'cyan' },
      dim(`  ${status}${parent ? `, a child of ${parent.kind} ${parent.id}` : ''}`),
    ],
    ...section('Stuck', stuck, width),
    ...section('Context', valueLines(report.context, width), width),
    ...section('Output', valueLines(report.output, width), width),
    ...section('Error', valueLines(report.error, width), width),
    ...section('Children', childLines(report, '', width), width),
    ...section('Waiting', waitingLines({ waiting, more }, '', width), width),
    ...section(
      'Recent events',
      events.flatMap((entry) => indented(eventLine(entry), width)),
      width,
    ),
    [],
    // Never wrapped, or it could not be pasted.
    [dim("The whole tree's events: "), command('log', '--session', session)],
  ];
}

type Branch = ActorReport | TreeMember;

const membersOf = (actor: Branch): Branch[] => [actor, ...actor.children.flatMap(membersOf)];

function stuckLines(
  { kind, id }: Branch,
  { event, stuck }: Waiting,
  command: CommandFor,
  width: number,
): Line[] {
  if (!stuck) return [];
  const times = timesThrown(stuck.failures);
  return [
    ...indented([{ text: `${kind} ${id} has thrown ${times} on "${eventName(event)}"`, tone: 'red' }], width),
    ...quoted(stuck.error, width),
    ...(stuck.question
      ? [[dim('  Mend the machine and restart it, or: '), command('reply', stuck.question, 'drop')]]
      : []),
  ];
}

function valueLines(value: unknown, width: number): Line[] {
  const text = value === undefined ? '{}' : JSON.stringify(value, undefined, 2);
  const lines = text === '{}' ? [] : text.split('\n');
  const rest = lines.length - MOST_VALUE_LINES;
  return [
    ...lines.slice(0, MOST_VALUE_LINES).flatMap((line) => indented([excerpt(line, 1000)], width)),
    ...(rest > 0 ? [[dim(`  and ${rest} more lines, which --json has`)]] : []),
  ];
}

function childLines({ children, more }: Branch, margin: string, width: number): Line[] {
  const lines = children.flatMap((child) => {
    const { kind, id, state, fault, request } = child;
    const isActivity = kind === 'handraise-activity';
    const tone: Tone = fault || state === 'failed' || state === 'error' ? 'red' : 'cyan';
    const remark = isActivity && !fault ? ACTIVITY_WORDS[state] : `${kind} ${id}`;
    const below = `${margin}  `;
    const head: Line = [
      margin,
      `${childName(child)}  `,
      { text: fault ?? state, tone },
      dim(remark ? `  ${remark}` : ''),
    ];
    const asked: Line | undefined = request && [
      below,
      dim(`${request.kind} ${request.id}  `),
      { text: request.state, tone: 'yellow' },
      `  ${excerpt(request.title, 200)}`,
    ];
    return [
      ...indented(head, width),
      ...(asked ? indented(asked, width) : []),
      ...waitingLines(child, below, width),
      ...childLines(child, below, width),
    ];
  });
  return more?.children ? [...lines, [dim(`  ${margin}and ${more.children} more`)]] : lines;
}

function waitingLines(
  { waiting, more }: Pick<Branch, 'waiting' | 'more'>,
  margin: string,
  width: number,
): Line[] {
  const lines = waiting.flatMap((one) => {
    const ms = Math.round((Date.parse(one.dueAt) - Date.now()) / 1000) * 1000;
    const when =
      ms > 0 ? `${one.stuck ? 'next try ' : ''}in ${formatDuration(ms)}` : `due for ${formatDuration(-ms)}`;
    const remarks = [when, one.to && `to ${one.to.kind} ${one.to.id}`, ...messageRemarks(one)].filter(
      Boolean,
    );
    return indented(
      [margin, dim(`${one.type} `), eventName(one.event), dim(`  ${remarks.join('  ')}`)],
      width,
    );
  });
  return more?.waiting ? [...lines, [dim(`  ${margin}and ${more.waiting} more`)]] : lines;
}

function eventLine(entry: JournalEvent): Line {
  const { at, event, from, to, by, reason } = entry;
  const remarks = [
    from !== to && `→ ${to}`,
    by && `by ${by}`,
    ...messageRemarks(entry),
    reason && `(${reason})`,
  ];
  return [dim(`${at}  `), `${eventName(event).padEnd(14)} ${remarks.filter(Boolean).join(' ')}`.trimEnd()];
}
