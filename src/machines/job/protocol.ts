import type { Imported, Owner, OwnerProbed, ProcessIdentity } from '../owner.js';
import type { JobEnding } from './ending.js';
import type { Timesheet } from './timesheet.js';

/** What is fixed when a job is made. The times travel with it, since each process has its own config. */
export interface JobRequest {
  /** The pools, or one board. */
  group: string;
  /** The user's id for it. */
  key?: string;
  /** What it works on. The chart does not read it. */
  task?: string;
  timeLimitMs?: number;
  wedgedAfterMs?: number;
  /** From being asked to stop, to being killed. */
  graceMs: number;
  /** How long a supervisor that cannot be probed may go without checking in. */
  leaseMs: number;
}

export interface JobInput {
  request: JobRequest;
  supervisor: Owner;
}

export interface JobContext {
  request: JobRequest;
  /** Absent from its death until another takes over. */
  supervisor?: Owner;
  leaseEndsAt: number;
  /** The leader of a command's process group. A function has none. */
  child?: ProcessIdentity;
  startedAt?: number;
  timesheet: Timesheet;
  windDownAt?: number;
  progress?: string;
  /** How many resume records it has stored. The latest lies beside the snapshot. */
  resumeRecords: number;
  ending?: JobEnding;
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
  | { type: 'cancel'; cause: 'cancelled' | 'interrupted'; reason: string }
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
