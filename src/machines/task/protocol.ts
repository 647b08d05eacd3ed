import type { JobEnding } from '../job/ending.js';
import type { Imported, Owner, OwnerProbed } from '../owner.js';
import type { parseTaskContext } from './context.js';

export interface TaskContext extends ReturnType<typeof parseTaskContext> {}

/** What was added. It never changes. The body is stored beside the snapshot. */
export type TaskSpec = TaskContext['spec'];
/** Where a task's worker runs. Paths are absolute. */
export type Workspace = NonNullable<TaskSpec['workspace']>;
/** The budgets and times that an attempt runs by. They come from the config of whoever claims. */
export type AttemptTerms = NonNullable<TaskContext['terms']>;
export type Claim = Omit<NonNullable<TaskContext['claim']>, 'startedAt' | keyof Recorded>;
export type Recorded = Pick<TaskContext['attempts'][number], 'conversation' | 'usage'>;
export type Pause = NonNullable<TaskContext['pause']>;
export type OnExit = NonNullable<Claim['job']>['onExit'];
export type AttemptOutcome = TaskContext['attempts'][number]['outcome'];
export type Note = TaskContext['notes'][number];
/** A prompt of the attempt that no human, rule or grant decided, then or later. */
export type MissedPrompt = NonNullable<NonNullable<TaskContext['block']>['missed']>;
/** What has been spent of each budget. Only a human refills them. */
export type Spent = TaskContext['spent'];

export type SavedWork = NonNullable<TaskContext['work']>;

export interface Parent {
  id: string;
  isDone: boolean;
  addedBy?: string;
}

export interface Sender {
  by: string;
  /** Absent for a human. */
  agent?: {
    /** The same for all the attempts at one task. */
    id: string;
    /** Of the attempt that it works on. */
    token?: string;
  };
}

type FromPlanner =
  | ({ type: 'add'; parents: Parent[]; children?: string[]; hasNoBody?: true } & Partial<Sender>)
  | { type: 'addChildren'; children: string[] }
  | { type: 'parentDone'; parent: string };

export type Report = { token: string; missed?: MissedPrompt } & (
  | { type: 'complete' | 'requestReview' | 'fail'; text?: string }
  /** With no `by`, the block is the worker's. */
  | { type: 'raiseHand'; text: string; by?: string }
  | { type: 'pause'; text: string; resetsAt?: number }
  /** No task can be worked on by this worker, as when it is not signed in. */
  | { type: 'cannotWork'; text: string }
);

type FromWorker =
  | { type: 'claim'; claim: Claim; terms: AttemptTerms }
  | { type: 'heartbeat'; token: string }
  | ({ type: 'record'; token: string } & Recorded)
  | Report
  /** `text` is the end of its output, or what its handler returned. `errors` is the end of its stderr. */
  | {
      type: 'workerEnded';
      job: string;
      ending: JobEnding;
      text?: string;
      errors?: string;
      missed?: MissedPrompt;
    };

type FromChecker =
  | { type: 'beginCheck'; claim: Claim }
  | { type: 'workSaved'; job: string; work: SavedWork }
  | { type: 'workLeftBehind'; job: string; text: string };

/** `attempt` is the number of the latest attempt that the human saw. */
type Decision = { attempt?: number } & (
  | { type: 'unblock'; text?: string; approve?: boolean }
  /** `commit` begins the one that the human saw, and `tip` is what the task's branch has now. */
  | { type: 'accept'; commit?: string; tip?: SavedWork }
  | { type: 'requestChanges'; text: string; tip?: SavedWork }
);

/** Anyone can send these, and the chart decides by the sender. */
export type Act =
  | Decision
  | { type: 'link'; parent: Parent }
  | { type: 'unlink'; parent: string }
  | { type: 'comment'; text: string }
  /** With `attempt`, it is meant to stop the attempt of that number, and nothing else. */
  | { type: 'block'; text: string; attempt?: number }
  | { type: 'archive' }
  /** It begins a merge, and `merged` says what git then did. */
  | { type: 'merge'; owner: Owner; leaseMs: number }
  | { type: 'merged'; into: string; commit: string }
  | { type: 'cancel'; text?: string };

/** A human has ended the pause of another task, which met the same limit. */
type Resume = { type: 'resume'; by: string };

type MergeEnded = { type: 'mergeEnded'; token: string };

export type TaskEvent =
  | ((
      | FromPlanner
      | FromWorker
      | FromChecker
      | Resume
      | MergeEnded
      | (Act & Sender)
      | OwnerProbed
      | Imported
    ) & {
      at: number;
    })
  /** The chart sends itself this one. */
  | { type: 'windDownOver' };

export type TaskReceiptStatus =
  | 'recorded'
  | 'duplicate'
  | 'conflict'
  | 'stale'
  | 'blocked'
  | 'full'
  | 'forbidden';

export type TaskFact =
  | { type: 'receipt'; status: TaskReceiptStatus }
  | { type: 'done'; children: string[] }
  /** Its prompts are no longer wanted, nor as a rule its one-time approval. `job` is a worker that has yet to exit. */
  | { type: 'attemptEnded'; job?: string; windDownMs: number; keepsApproval: boolean }
  /** A job that is to stop at once. */
  | { type: 'overruled'; job: string }
  /** Whatever it asked while it lingered has nobody left to hear the answer. */
  | { type: 'workerGone' }
  | { type: 'workerAlive'; job: string }
  | { type: 'workerUnusable'; job: string; reason: string }
  | { type: 'pauseEnded'; agent: string; by: string }
  | { type: 'approvedOnce'; prompt: string; by: string };

export type TaskTag =
  | 'claimable'
  /** Its attempt has ended well, and a dispatcher is to commit and check the work. */
  | 'checkable'
  /** A caller has claimed it for itself or is merging it, and is probed. */
  | 'owned'
  /** It moves again with neither a human nor a date to wait for. */
  | 'movesByItself'
  /** It has met a usage limit, and its agent is given no other task meanwhile. */
  | 'pausesAgent'
  /** It is shown in the inbox. */
  | 'needsHuman'
  /** Its children need not wait for it. */
  | 'done'
  | 'finished';

export const MOST_NOTES = 500;
