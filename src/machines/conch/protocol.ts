import type { Owner, OwnerProbed, ProcessIdentity } from '../owner.js';
import type { parseConchContext } from './context.js';

export interface ConchContext extends ReturnType<typeof parseConchContext> {}

/** A place in the queue. */
export type Place = ConchContext['queue'][number];
/** The times that a caller's turn runs by. They travel with it, since each process has its own config. */
export type Terms = Place['terms'];
export type TurnRecord = NonNullable<ConchContext['turn']>;
export type Speaker = TurnRecord['speakers'][number];
/** How a turn ended against its holder's will. */
export type Loss = ConchContext['losses'][number];
export type LossCause = Loss['cause'];

type NewPlace = Omit<Place, 'joinedAt' | 'guestOf'>;

type FromWaiter =
  /** `token` is that of a turn which the caller is inside. */
  | { type: 'request'; place: NewPlace; token?: number; skip?: boolean }
  | { type: 'enqueue'; place: NewPlace }
  | { type: 'claim'; ticket: string; session: string; speaker: Owner }
  /** The grantee is ready, and someone outside the store still has the floor. */
  | { type: 'postpone'; ticket: string }
  /** Gives up the place, the grant, or the turn that it has just become. */
  | { type: 'leave'; ticket: string }
  /** Like `leave`, but it earns a receipt, and removes only a place of the kind `ticket`. */
  | { type: 'returnTicket'; ticket: string };

type FromHolder =
  | { type: 'hold' | 'resume' | 'renew' | 'release'; token: number; speaker: string }
  | { type: 'adopt'; token: number; speaker: string; process: ProcessIdentity }
  | { type: 'mark'; token: number; expiresInMs: number }
  | { type: 'resolve'; token: number; speaker?: string };

type FromPrompt =
  | { type: 'promptQueued'; place: NewPlace; token?: number }
  /** A prompt's claim on a shared floor. Any process may make it. */
  | { type: 'promptClaim'; ticket: string }
  | { type: 'promptOpened'; prompt: string; token: number; expiresInMs: number }
  | { type: 'promptEnded'; prompt: string; token?: number };

type OperatorAct =
  /** `waiter` is a ticket, or a session, which stands for its first place. */
  | { type: 'give'; by: string; waiter: string }
  /** `token` names the turn that the operator saw. Without it, the act is for whichever turn there is. */
  | { type: 'bump'; by: string; token?: number }
  | { type: 'clear'; by: string; token?: number; force: boolean };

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

/** The limit on waiters, speakers and open prompts together. They are all in the context. */
export const MOST_PARTIES = 1000;

/** A waiting caller, as something to probe. */
export function ownerOf({ kind, ticket, process }: Place): Owner | undefined {
  return kind === 'caller' && process ? { token: ticket, processes: [process] } : undefined;
}
