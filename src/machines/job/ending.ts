export const JOB_ENDING_CAUSES = [
  /** A command ended by itself, with `exitCode`. */
  'exited',
  'returned',
  'threw',
  /** Its process is gone, and left no word of how it ended. */
  'crashed',
  /** Nothing ran, as when there is no such program. */
  'cannotStart',
  /** It ended well, but the output that it promised is missing or invalid. */
  'badOutput',
  'timedOut',
  /** It showed no sign of life for too long. */
  'wedged',
  'cancelled',
  /** Its supervisor was told to stop, as by Ctrl-C or `close()`. It is no fault of the job's. */
  'interrupted',
  /** Its owner cannot be probed, and let the lease lapse, or it was imported unsettled. It may still be running somewhere. */
  'lost',
] as const;

export type JobEndingCause = (typeof JOB_ENDING_CAUSES)[number];

/** Why a job is over. The first cause stands, whatever its processes do while they are being ended. */
export interface JobEnding {
  cause: JobEndingCause;
  /** As a shell reports it: 128 + n after signal n. */
  exitCode?: number;
  /** What is wrong with the output, when that is the cause. */
  output?: 'missing' | 'invalid';
  /** A sentence for people. */
  reason: string;
}
