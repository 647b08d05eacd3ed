import type { Imported, Owner, OwnerProbed, Probe, ProcessIdentity } from '../owner.js';

/** What was asked. It never changes. The input itself is stored beside the snapshot. */
export interface PromptRequest {
  kind: 'ask' | 'guard' | 'question';
  session: string;
  /** Equal for requests that are one and the same. Absent when the asker gave no key. */
  identity?: string;
  title: string;
  tool?: string;
  inputDigest: string;
  choices?: string[];
  expiresInMs: number;
  /** How long a guarded call's approval waits to be claimed. */
  lapsesInMs: number;
  leaseMs: number;
  /** The prompt opens only once its session has this conch, and waits that long for it. */
  conch?: { name: string; waitMs: number };
}

/** How far an approval reaches beyond its own prompt. */
type Remember = {
  scope: 'session' | 'always';
  anyInput: boolean;
};

type Answer =
  | { type: 'approve'; by: string; editedInputDigest?: string; remember?: Remember }
  | { type: 'deny'; by: string; reason?: string }
  | { type: 'reply'; by: string; text: string };

/** The answer that won. A rule or a grant answers too, and names itself in `reason`. */
type Decision = Answer & { at: number; reason?: string };

type Settlement = {
  as: 'done' | 'retry';
  by: string;
};

export interface PromptContext {
  request: PromptRequest;
  raisedAt: number;
  /** When the conch came, and with which turn. Its expiry counts from then. */
  floor?: { givenAt: number; token: number };
  /** The mailbox's one slot. The first decision fills it and nothing empties it. */
  decision?: Decision;
  /** Why the prompt is where it is, when the decision alone does not say. */
  remark?: { by?: string; reason: string };
  runner?: Owner;
  settlement?: Settlement;
  /** Tells one unknown outcome from the next, which may look just the same. */
  timesUnknown?: number;
}

/** What the rules and grants say of a request. */
export type Ruling = { effect: 'ask' } | { effect: 'allow' | 'deny'; by: 'rule' | 'grant'; reason: string };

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
  /** A deny rule matches the approved input. */
  | { type: 'forbid'; reason: string };

type FromHuman =
  | Answer
  | { type: 'malformedAnswer'; by?: string; reason: string }
  | ({ type: 'settle'; probe?: Probe } & Settlement);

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
  | 'invalid'
  | 'running'
  | 'stale';

export type PromptFact =
  | { type: 'receipt'; status: PromptReceiptStatus; reason?: string }
  | ({ type: 'remembered'; by: string; tool: string } & Remember)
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
  /** Nothing moves it again. It is not a `final` state, because it still hands out receipts. */
  | 'finished';

/** The digest of the input that would run: the human's edit if there is one. */
export function effectiveInputDigest({ request, decision }: PromptContext): string {
  return (decision?.type === 'approve' && decision.editedInputDigest) || request.inputDigest;
}
