import type { Imported, Owner, OwnerProbed } from '../owner.js';
import type { parseActivityContext } from './context.js';

export interface ActivityContext extends ReturnType<typeof parseActivityContext> {}

/** What is to be done, and for whom. It never changes. The input is stored beside the snapshot. */
export type ActivityWork = ActivityContext['work'];

export type Followed = NonNullable<ActivityContext['follows']>;

type FromParent =
  | { type: 'queue' }
  /** `note` is for the journal. */
  | { type: 'mail'; text: string; note?: object }
  /** `call` is what has become of a guarded call of which the parent has had no result. */
  | { type: 'stop'; call?: 'underWay' | 'ended'; keepMs?: number };

type FromRunner =
  | { type: 'claim'; runner: Owner }
  | { type: 'report'; token: string; number: number; mailTaken: number }
  | { type: 'renew' | 'release' | 'succeed'; token: string }
  | { type: 'fail'; token: string; reason: string };

type AboutRequest =
  | { type: 'follow'; follows: Followed }
  /** The prompt or the task could not be made. */
  | { type: 'refuse'; reason: string }
  | { type: 'observe'; phase: 'waiting' | 'claimable' | 'finished' };

export type ActivityEvent = (FromParent | FromRunner | AboutRequest | OwnerProbed | Imported) & {
  at: number;
};

export type ActivityReceiptStatus = 'recorded' | 'duplicate' | 'stale';

export type ActivityFact = { type: 'receipt'; status: ActivityReceiptStatus } | { type: 'ended' };

export type ActivityTag =
  /** A process that has the machine should take it. */
  | 'claimable'
  /** A runner holds it, and is probed. */
  | 'owned'
  /** Its state was left, and the next entry must know of its call. */
  | 'left'
  | 'finished';
