import type { Imported, Owner, OwnerProbed, ProcessIdentity } from '../owner.js';
import type { parseJobContext } from './context.js';
import type { JobEnding } from './ending.js';

export interface JobContext extends ReturnType<typeof parseJobContext> {}

/** What is fixed when a job is made. The times travel with it, since each process has its own config. */
export type JobRequest = JobContext['request'];

export interface JobInput {
  request: JobRequest;
  supervisor: Owner;
}

type FromSupervisor =
  | { type: 'enqueue' }
  | { type: 'admit'; token: string }
  | { type: 'start'; token: string; child?: ProcessIdentity }
  /** `awakeMs` is the monotonic time since its last check-in. `active` says that it saw output or CPU use. */
  | { type: 'checkIn'; token: string; awakeMs: number; active: boolean }
  /** The command is over, and has left processes behind. */
  | { type: 'exit'; token: string; ending: JobEnding }
  /** Nothing of the job runs any more. */
  | { type: 'end'; token: string; ending: JobEnding }
  | { type: 'adopt'; supervisor: Owner };

type FromAnyone =
  | { type: 'cancel'; cause: 'cancelled' | 'interrupted' | 'cannotStart'; reason: string }
  | { type: 'windDown'; afterMs: number }
  | { type: 'heartbeat' }
  | { type: 'progress'; text: string }
  | { type: 'saveResume' }
  /** The wait stops counting after `longestMs`, even if it is never closed. */
  | { type: 'waitOpened'; wait: string; longestMs: number }
  | { type: 'waitClosed'; wait: string };

export type JobEvent =
  | ((FromSupervisor | FromAnyone | OwnerProbed | Imported) & { at: number })
  /** The chart sends itself this one. */
  | { type: 'woundDown' };

export type JobReceiptStatus = 'recorded' | 'stale';

export type JobFact = { type: 'receipt'; status: JobReceiptStatus } | { type: 'settled'; ending: JobEnding };

export type JobTag =
  /** It has not settled: it keeps its id, and its owner is probed. */
  | 'owned'
  | 'occupiesSlot'
  | 'awaitsHuman'
  /** A limit has passed by the wall clock, and the supervisor is to check in. */
  | 'due'
  /** Whatever of it still runs is to be asked to stop. */
  | 'mustStop'
  /** Whatever of it still runs is to be killed. */
  | 'pastGrace'
  | 'finished';

/** Who is probed: the supervisor, or else the command that has outlived it. */
export function ownerOfJob({ supervisor, child }: JobContext): Owner | undefined {
  return supervisor ?? (child && { token: 'orphan', processes: [child] });
}
