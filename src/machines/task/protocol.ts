import type { JobEnding } from '../job/ending.js';
import type { Imported, Owner, OwnerProbed } from '../owner.js';

/** Where a task's worker runs. Paths are absolute. */
export type Workspace =
  | { type: 'scratch' }
  | { type: 'folder'; path: string }
  | { type: 'worktree'; repository: string; base?: string };

/** What was added. It never changes. The body is stored beside the snapshot. */
export interface TaskSpec {
  board: string;
  title: string;
  key?: string;
  priority: number;
  assignee?: string;
  workspace?: Workspace;
  notBefore?: number;
  timeLimitMs?: number;
}

/** The budgets and times that an attempt runs by. They come from the config of whoever claims. */
export interface AttemptTerms {
  leaseMs: number;
  /** How long a worker has to exit once its task has left `running`. */
  windDownMs: number;
  failures: number;
  violations: number;
  rateLimits: number;
  rateLimitWaitMs: number;
  recoveries: number;
  coolDownMs: number;
  /** Whether an attempt that is lost with an owner that cannot be probed counts as a plain failure. */
  reclaim: boolean;
}

export type OnExit = 'review' | 'complete' | 'fail';

export interface Claim {
  token: string;
  worker: string;
  /** For a worker that a dispatcher supervises. */
  job?: { id: string; onExit: OnExit };
  /** For a caller that claims for itself, unless it has no process to stay alive. */
  owner?: Owner;
  /** The attempt's prompts are those of the task's session that were created after this. */
  afterSeq: number;
}

export type AttemptOutcome =
  | 'completed'
  | 'review'
  | 'blocked'
  | 'failed'
  /** The worker exited without a report, where one is required. */
  | 'violation'
  | 'rateLimited'
  | 'interrupted'
  | 'cancelled'
  | 'lost';

interface AttemptRecord {
  number: number;
  worker: string;
  job?: string;
  startedAt: number;
  endedAt: number;
  outcome: AttemptOutcome;
  /** Its summary, or why it ended. */
  text?: string;
}

export interface Note {
  kind: 'comment' | 'unblock' | 'feedback';
  by: string;
  at: number;
  text: string;
}

/** A prompt of the attempt that expired, and was not answered later. */
export interface MissedPrompt {
  id: string;
  /** Names the call. */
  about: string;
  /** A question wants an answer, so it cannot be approved. */
  isQuestion?: boolean;
}

/** What has been spent of each budget. Only a human refills them. */
export interface Spent {
  failures: number;
  violations: number;
  rateLimits: number;
  recoveries: number;
}

export interface TaskContext {
  spec: TaskSpec;
  addedAt: number;
  parents: string[];
  /** The parents that are not done. */
  waitingOn: string[];
  /** Those that were linked while it was not yet done, and so need to hear of it. */
  children: string[];
  /** It stays after the task has left `running`, for as long as its worker may still be at work. */
  claim?: Claim & { startedAt: number };
  terms?: AttemptTerms;
  attemptCount: number;
  /** The latest that have ended. */
  attempts: AttemptRecord[];
  notes: Note[];
  spent: Spent;
  block?: { reason: string; by?: string; missed?: MissedPrompt };
  /** How often it has come to a human. It tells one block or review from the next, which may look just the same. */
  handovers?: number;
}

export interface Parent {
  id: string;
  isDone: boolean;
}

type FromPlanner =
  | { type: 'add'; parents: Parent[] }
  | { type: 'link'; parent: Parent; by: string }
  | { type: 'unlink'; parent: string; by: string }
  | { type: 'addChild'; child: string }
  | { type: 'parentDone'; parent: string }
  | { type: 'comment'; by: string; text: string };

export type Report = { token: string; missed?: MissedPrompt } & (
  | { type: 'complete' | 'requestReview' | 'fail'; text?: string }
  | { type: 'raiseHand'; text: string }
);

type FromWorker =
  | { type: 'claim'; claim: Claim; terms: AttemptTerms }
  | { type: 'heartbeat'; token: string }
  | Report
  /** `text` is the end of its output, or what its handler returned. */
  | { type: 'workerEnded'; job: string; ending: JobEnding; text?: string; missed?: MissedPrompt };

/** `attempt` is the number of the latest attempt that the human saw. */
type Decision = { by: string; attempt?: number } & (
  | { type: 'unblock'; text?: string; approve?: boolean }
  | { type: 'accept' }
  | { type: 'requestChanges'; text: string }
);

type FromHuman =
  | Decision
  | { type: 'block'; by: string; text: string }
  | { type: 'archive'; by: string }
  | { type: 'cancel'; by: string; text?: string };

export type TaskEvent =
  | ((FromPlanner | FromWorker | FromHuman | OwnerProbed | Imported) & { at: number })
  /** The chart sends itself this one. */
  | { type: 'windDownOver' };

export type TaskReceiptStatus = 'recorded' | 'duplicate' | 'conflict' | 'stale' | 'blocked' | 'full';

export type TaskFact =
  | { type: 'receipt'; status: TaskReceiptStatus }
  | { type: 'done'; children: string[] }
  /** Its prompts and its one-time approval are no longer wanted. `job` is a worker that has yet to exit. */
  | { type: 'attemptEnded'; job?: string; windDownMs: number }
  /** Whatever it asked while it lingered has nobody left to hear the answer. */
  | { type: 'workerGone' }
  | { type: 'workerAlive'; job: string }
  | { type: 'approvedOnce'; prompt: string; by: string };

export type TaskTag =
  | 'claimable'
  /** A caller has claimed it for itself, and is probed. */
  | 'owned'
  /** It moves again with neither a human nor a date to wait for. */
  | 'movesByItself'
  /** It is shown in the inbox. */
  | 'needsHuman'
  /** Its children need not wait for it. */
  | 'done'
  | 'finished';

export const MOST_NOTES = 500;
