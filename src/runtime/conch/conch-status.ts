import { isoTime, type IsoTime } from '../../base/format-time.js';
import type { Place } from '../../machines/conch/protocol.js';
import type { Outsider } from '../ports/outside-floor.js';
import type { StoredConch } from './conch-kind.js';

const CONCH_STATES = ['idle', 'granted', 'active', 'held', 'awaitingHuman'] as const;

export type ConchState = (typeof CONCH_STATES)[number];

export interface ConchHolder {
  session: string;
  /** What it has the floor for: `granted`, `active`, `held` or `awaitingHuman`. */
  state: Exclude<ConchState, 'idle'>;
  /** The turn's token. Absent for a holder outside the store. */
  turn?: number;
  pid?: number;
  host?: string;
  since?: IsoTime;
  /** When that state ends unless something happens first. A renewal moves the end of an active turn. */
  expiresAt?: IsoTime;
  /** The open prompts that it awaits. */
  prompts?: string[];
  /** The program, such as `voicemode`, if it is not one of ours. */
  outside?: string;
}

export interface ConchWaiter {
  /** For a prompt, its id. */
  ticket: string;
  kind: Place['kind'];
  session: string;
  pid?: number;
  since: IsoTime;
}

export interface ConchStatus {
  state: ConchState;
  holder: ConchHolder | null;
  /** First in line first. */
  queue: ConchWaiter[];
}

/** @internal */
export function statusOf(
  conch: StoredConch | undefined,
  outsider?: Outsider & { outside: string },
): ConchStatus {
  const holder = holderOf(conch, outsider);
  return { state: holder?.state ?? 'idle', holder, queue: placesBehind(holder, conch).map(waiterOf) };
}

/** @internal */
export function holderOf(
  conch: StoredConch | undefined,
  outsider?: Outsider & { outside: string },
): ConchHolder | null {
  const ours = conch && ourHolder(conch);
  if (!outsider || (ours && ours.state !== 'granted')) return ours ?? null;
  const { since, until, ...rest } = outsider;
  return { ...rest, since: timeOf(since), expiresAt: timeOf(until) };
}

/** @internal First in line first. */
export function placesBehind(holder: ConchHolder | null, conch: StoredConch | undefined): Place[] {
  const { turn, queue = [] } = conch?.snapshot.context ?? {};
  const others = queue.filter(({ ticket }) => ticket !== turn?.holder.ticket);
  // Behind an outsider, our grantee has yet to get the floor, so it is still first in line.
  return turn && holder?.outside !== undefined ? [turn.holder, ...others] : others;
}

/** @internal When the conch leaves its state by itself. */
export function deadlineOf({ snapshot, timers }: StoredConch): number | undefined {
  const { turn } = snapshot.context;
  if (!turn) return undefined;
  if (turn.marks.length > 0) return Math.max(...turn.marks.map(({ until }) => until));
  const { terms } = turn.holder;
  // The lease runs as two timers, one after the other. A holder with no process to show gets only the first.
  const restOfLeaseMs = !turn.holder.process ? 0 : Math.max(0, terms.leaseMs - terms.remoteLeaseMs);
  return Math.min(
    ...timers.map(({ id, dueAt }) => (id.includes('remoteLease') ? dueAt + restOfLeaseMs : dueAt)),
  );
}

/** Why the floor is not to be had, as a sentence. */
export function describeHolder({ session, state, expiresAt, outside }: ConchHolder): string {
  const who = outside ? `"${session}" (${outside})` : `"${session}"`;
  const why = {
    granted: 'has been granted the conch',
    active: 'has the conch',
    held: 'holds the conch between utterances',
    awaitingHuman: `awaits a human${expiresAt ? ` until ${expiresAt}` : ''}`,
  };
  return `${who} ${why[state]}.`;
}

function ourHolder(conch: StoredConch): ConchHolder | undefined {
  const { turn } = conch.snapshot.context;
  const state = CONCH_STATES.find((name) => conch.snapshot.matches(name));
  if (!turn || !state || state === 'idle') return undefined;
  const { session, process } = turn.holder;
  const prompts = turn.marks.flatMap(({ prompt }) => prompt ?? []);
  return {
    session,
    state,
    turn: turn.token,
    pid: process?.pid,
    host: process?.host,
    since: timeOf(turn.since),
    expiresAt: timeOf(deadlineOf(conch)),
    prompts: prompts.length > 0 ? prompts : undefined,
  };
}

function waiterOf({ ticket, kind, session, process, joinedAt }: Place): ConchWaiter {
  return { ticket, kind, session, pid: process?.pid, since: isoTime(joinedAt) };
}

const timeOf = (epochMs: number | undefined) => (epochMs === undefined ? undefined : isoTime(epochMs));
