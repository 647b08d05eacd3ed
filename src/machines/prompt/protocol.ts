import type { Imported, Owner, OwnerProbed, Probe, ProcessIdentity } from '../owner.js';
import type { parsePromptContext } from './context.js';

export interface PromptContext extends ReturnType<typeof parsePromptContext> {}

/** What was asked. It never changes. The input itself is stored beside the snapshot. */
export type PromptRequest = PromptContext['request'];

type Decision = NonNullable<PromptContext['decision']>;
type Approval = Extract<Decision, { type: 'approve' }>;
type Remember = NonNullable<Approval['remember']>;
type Settlement = NonNullable<PromptContext['settlement']>;

/** What the rules and grants say of a request. */
export type Ruling =
  | { effect: 'ask' }
  | { effect: 'allow' | 'deny'; by: 'rule' | 'grant'; reason: string; once?: true };

/** What a conch needs to know of whoever raises a prompt. */
type Asker = {
  process?: ProcessIdentity;
  /** That of the turn which the asker is inside. */
  turnToken?: number;
};

type FromConch = { type: 'floorGiven'; token: number };

type FromAsker =
  | ({ type: 'raise'; ruling: Ruling; interactive: boolean } & Asker)
  | { type: 'cancel'; reason: string }
  /** The asker gave up before it heard of an ask's approval, and will not act on it. */
  | { type: 'decline'; reason: string }
  /** The same request comes again, and wants a human's answer. Where the chart takes this, a new prompt is raised. */
  | { type: 'insist' }
  /** A deny rule matches the approved input. */
  | { type: 'forbid'; reason: string };

type FromHuman =
  | Decision
  /** An approval whose edit a deny rule matches, for the reason in `denial`. */
  | (Approval & { denial: string })
  | { type: 'malformedAnswer'; by?: string; reason: string }
  | ({ type: 'settle'; run?: number; probe?: Probe } & Settlement);

type FromRunner =
  | { type: 'claim'; runner: Owner }
  | { type: 'renew'; token: string }
  | { type: 'adopt'; token: string; process: ProcessIdentity }
  /** The runner holds the claim, and gives it up without having called the function. */
  | { type: 'withdraw'; token: string; reason: string }
  /** The same, when its runtime closes. The approval is still good for the next start. */
  | { type: 'unclaim'; token: string }
  /** The function was told to stop, and may still be at work. */
  | { type: 'interrupt'; token: string; reason: string }
  /** The function was told to stop, and has thrown. Its process no longer counts, though what it adopted does. */
  | { type: 'stopped'; token: string; pid: number; reason: string }
  /** `reason` says why the value was not kept. */
  | { type: 'succeed'; token: string; reason?: string }
  | { type: 'fail'; token: string; reason: string };

export type PromptEvent = (FromAsker | FromConch | FromHuman | FromRunner | OwnerProbed | Imported) & {
  at: number;
};

export type PromptReceiptStatus =
  | 'recorded'
  | 'duplicate'
  | 'conflict'
  | 'expired'
  | 'cancelled'
  | 'denied'
  | 'invalid'
  | 'running'
  | 'stale';

export type PromptFact =
  | { type: 'receipt'; status: PromptReceiptStatus; reason?: string }
  | ({ type: 'remembered'; by: string; tool: string } & Remember)
  /** A deny rule has overruled an approval that was remembered. */
  | { type: 'forgotten' }
  | ({ type: 'queued'; conch: string } & Asker)
  | { type: 'opened'; conch: string; token: number }
  | { type: 'ended'; conch: string; token?: number };

export type PromptTag =
  /** Nobody has decided yet. */
  | 'undecided'
  /** A human has been asked, and the clock is running. */
  | 'awaitsAnswer'
  /** It is shown in the inbox. */
  | 'needsHuman'
  /** Its asker can still withdraw it. */
  | 'open'
  /** A runner may claim it. */
  | 'claimable'
  /** A runner holds it, and is probed. */
  | 'owned'
  /** Asking again opens a new prompt. */
  | 'vacated'
  /** Asking again with `renew` opens a new prompt. */
  | 'renewable'
  /** Nothing more is due from anyone. The state is not `final`, because late answers still get receipts. */
  | 'finished';

/** Whether an approval may become a grant. */
export const isRememberable = ({ tool, rememberable }: PromptRequest): boolean =>
  tool !== undefined && rememberable !== false;

/** The number of a call's latest run, from 1. */
export const latestRun = ({ reruns = 0 }: PromptContext): number => reruns + 1;

/** The digest of the input that would run: the human's edit if there is one. */
export function effectiveInputDigest({ request, decision }: PromptContext): string {
  return (decision?.type === 'approve' && decision.editedInputDigest) || request.inputDigest;
}
