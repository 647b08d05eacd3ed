import type { Owner, OwnerProbed, ProcessIdentity } from '../owner.js';

/** The times that a caller's turn runs by. They travel with it, since each process has its own config. */
export interface Terms {
  /** How long a grant waits to be claimed. */
  grantMs: number;
  /** How long an active turn lasts without a renewal. */
  leaseMs: number;
  /** The same, for a holder that cannot be probed. */
  remoteLeaseMs: number;
  holdMs: number;
  /** How long a turn may go on once someone else waits. */
  longestTurnMs: number;
  /** The floor is shared with programs outside the store, so no turn begins until a claim says it is free. */
  shared: boolean;
}

/** A place in the queue. */
export interface Place {
  /** For a prompt's place, the prompt's id. */
  ticket: string;
  /** A `caller` loses its place when its process dies. A `ticket` and a `prompt` need no process. */
  kind: 'caller' | 'ticket' | 'prompt';
  session: string;
  process?: ProcessIdentity;
  terms: Terms;
  joinedAt: number;
}

/** One acquire of a turn. There are several when it has been re-entered. */
export interface Speaker extends Owner {
  /** Silent for now, and keeping the floor. */
  holding: boolean;
}

/** One reason to await a human: an open prompt, or else the holder's own word. */
export interface Mark {
  prompt?: string;
  until: number;
}

export interface TurnRecord {
  token: number;
  /** The place that it was granted to. */
  holder: Place;
  /** Absent until the grant is taken up. */
  since?: number;
  speakers: Speaker[];
  marks: Mark[];
  /** The timer for the longest turn is running. */
  timed: boolean;
}

export type LossCause = 'bumped' | 'cleared' | 'leaseOver' | 'holdLapsed' | 'tooLong' | 'unclaimed';

/** How a turn ended against its holder's will. */
export interface Loss {
  token: number;
  /** That of the place which the turn was granted to. */
  ticket: string;
  cause: LossCause;
  by?: string;
}

export interface ConchContext {
  lastToken: number;
  turn?: TurnRecord;
  queue: Place[];
  /** The latest few, for holders that are slow to look. */
  losses: Loss[];
}

type NewPlace = Omit<Place, 'joinedAt'>;

type FromWaiter =
  /** `token` is that of a turn which the caller is inside. */
  | { type: 'request'; place: NewPlace; token?: number; skip?: boolean }
  | { type: 'enqueue'; place: NewPlace }
  | { type: 'claim'; ticket: string; session: string; speaker: Owner }
  /** The grantee is ready, and someone outside the store still has the floor. */
  | { type: 'postpone'; ticket: string }
  /** Gives up the place, the grant, or the turn that it has just become. */
  | { type: 'leave'; ticket: string }
  /** The same from whoever shows a ticket, who gets a receipt and can move nobody else. */
  | { type: 'returnTicket'; ticket: string };

type FromHolder =
  | { type: 'hold' | 'resume' | 'renew' | 'release'; token: number; speaker: string }
  | { type: 'adopt'; token: number; speaker: string; process: ProcessIdentity }
  | { type: 'mark'; token: number; expiresInMs: number }
  | { type: 'resolve'; token: number };

type FromPrompt =
  | { type: 'promptQueued'; place: NewPlace; token?: number }
  /** A prompt's claim on a shared floor. Any process may make it. */
  | { type: 'promptClaim'; ticket: string }
  | { type: 'promptOpened'; prompt: string; token: number; expiresInMs: number }
  | { type: 'promptEnded'; prompt: string; token?: number };

type OperatorAct =
  /** `waiter` is a ticket, or a session, which stands for its first place. */
  | { type: 'give'; by: string; waiter: string }
  | { type: 'bump'; by: string; token?: number }
  | { type: 'clear'; by: string; force: boolean };

/** While a program outside the store has the floor, our grantee is only the first in line. */
type FromOperator = OperatorAct & { outsiderHasFloor?: boolean };

export type ConchEvent =
  | ((FromWaiter | FromHolder | FromPrompt | FromOperator | OwnerProbed) & { at: number })
  /** The chart sends itself this one. */
  | { type: 'turnTooLong' };

export type ConchReceiptStatus =
  | 'acquired'
  | 'queued'
  | 'skipped'
  | 'full'
  | 'recorded'
  | 'stale'
  | 'notAwaiting'
  | 'awaitingHuman'
  | 'idle'
  | 'notFound';

export type ConchFact =
  | { type: 'receipt'; status: ConchReceiptStatus }
  | { type: 'floorGiven'; prompt: string; token: number };

export type ConchTag =
  /** It has speakers or waiters whose processes are probed. */
  | 'owned'
  /** The grantee may take up its turn. */
  | 'claimable'
  | 'awaitsHuman';

/** Waiters, speakers and open prompts together. They are all in the snapshot, which each event rewrites. */
export const MOST_PARTIES = 1000;

/** A waiting caller, as something to probe. */
export function ownerOf({ kind, ticket, process }: Place): Owner | undefined {
  return kind === 'caller' && process ? { token: ticket, processes: [process] } : undefined;
}
