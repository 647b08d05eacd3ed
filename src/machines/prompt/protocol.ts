import type { Imported, Owner, OwnerProbed, Probe, ProcessIdentity } from '../owner.js';
import type { parsePromptContext } from './context.js';

export interface PromptContext extends ReturnType<typeof parsePromptContext> {}

/** What was asked. It never changes. The input itself is stored beside the snapshot. */
export type PromptRequest = PromptContext['request'];

/** One line of a prompt's record. */
export type Decision = NonNullable<PromptContext['decisions']>[number];

type Approval = Extract<Decision, { type: 'approve' }>;
type Remember = NonNullable<Approval['remember']>;

/** One set of approvers, and how far it has come. */
export type Quorum = NonNullable<PromptContext['quorums']>[number];

/** What a request, or the policy, demands of an approval. */
export interface Terms {
  approvers?: readonly Quorum['wanted'][];
  requesters?: readonly string[];
  editable?: false;
  rememberable?: false;
  /** No rule or remembered approval will do. */
  alwaysAsk?: boolean;
}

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
  | ({ type: 'raise'; ruling: Ruling; interactive: boolean; terms?: Terms } & Asker)
  | { type: 'cancel'; reason: string }
  /** The asker gave up before it heard of an ask's approval, and will not act on it. */
  | { type: 'decline'; reason: string }
  /** The same request comes again, on terms that the answer may not meet. Where the chart takes this, a new prompt is raised. */
  | { type: 'insist'; terms: Terms }
  /** The same request joins the prompt, and brings its terms. */
  | { type: 'tighten'; terms: Terms }
  /** The policy denies the approved input, or wants approvers for it, in `terms`, that it did not have. */
  | { type: 'forbid'; reason: string; terms?: Terms };

/** A person's answer. `groups` are all of theirs, and `seen` is the `inputTag` of the prompt that they looked at. */
export type Answer = { seen?: string } & (
  | Extract<Decision, { type: 'deny' | 'reply' }>
  /** What the policy says of an edit: why it is denied, or which approvers it needs. */
  | (Approval & { denial?: string; terms?: Terms })
  | (Extract<Decision, { type: 'settle' }> & { run?: number; probe?: Probe })
);

type FromHuman = Answer | { type: 'malformedAnswer'; by?: string; reason: string };

type FromClock = { type: 'escalate' };

type FromUpkeep = { type: 'prune'; lastChangeAt: number };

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

export type PromptEvent = (
  | FromAsker
  | FromClock
  | FromConch
  | FromHuman
  | FromRunner
  | FromUpkeep
  | OwnerProbed
  | Imported
) & {
  at: number;
};

export type PromptReceiptStatus =
  | 'recorded'
  | 'counted'
  | 'forbidden'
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
  /** A deny rule has overruled an approval that was remembered, or a human has taken it back. */
  | { type: 'forgotten'; by: string }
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
  /** It is approved, and nobody has claimed it for too long. */
  | 'notRun'
  /** What may be claimed is another try, after an outcome that is unknown. */
  | 'retry'
  /** A runner holds it, and is probed. */
  | 'owned'
  /** Asking again opens a new prompt. */
  | 'vacated'
  /** Asking again with `renew` opens a new prompt. */
  | 'renewable'
  /** Nothing more is due from anyone. The state is not `final`, because late answers still get receipts. */
  | 'finished';

/** The number of a call's latest run, from 1. */
export const latestRun = ({ reruns = 0 }: PromptContext): number => reruns + 1;

/** The digest of the input that would run: the human's edit if there is one. */
export function effectiveInputDigest({ request, edit, decision }: PromptContext): string {
  return decision?.editedInputDigest ?? edit?.digest ?? request.inputDigest;
}

export const wasEdited = (context: PromptContext): boolean =>
  effectiveInputDigest(context) !== context.request.inputDigest;

/**
 * Names the input as it is now, in few enough characters for a chat's button. It has the number of the edit, so that a
 * vote from before an edit does not count again when the edit is undone.
 */
export function inputTag(context: PromptContext): string {
  return effectiveInputDigest(context).slice(0, 16) + (context.edit ? `.${context.edit.number}` : '');
}
