import * as z from 'zod';
import { ownerSchema, processSchema } from '../owner-schema.js';
import { JOB_ENDING_CAUSES, type JobEnding } from './ending.js';

const context = z.lazy(() => {
  const request = z.object({
    /** The pools, or one board. */
    group: z.string(),
    /** The user's id for the job. */
    key: z.string().optional(),
    /** The task that the job works on. The chart does not read it. */
    task: z.string().optional(),
    timeLimitMs: z.number().optional(),
    wedgedAfterMs: z.number().optional(),
    /** From being asked to stop, to being killed. */
    graceMs: z.number(),
    /** How long a supervisor that cannot be probed may go without checking in. */
    leaseMs: z.number(),
  });

  const tally = z.object({
    confirmedMs: z.number(),
    /** Since the last check-in, by the wall clock. The machine may have slept through some of it. */
    unconfirmedMs: z.number(),
  });

  const timesheet = z.object({
    countedTo: z.number(),
    worked: tally,
    /** Since the job's last sign of life. */
    quiet: tally,
    waits: z.array(z.object({ id: z.string(), until: z.number() })),
  });

  // `JobEnding` is not inferred from this, since the public declarations must not draw in zod's.
  const ending = z.object({
    cause: z.enum(JOB_ENDING_CAUSES),
    exitCode: z.int().optional(),
    output: z.enum(['missing', 'invalid']).optional(),
    reason: z.string(),
  }) satisfies z.ZodType<JobEnding>;

  return z.object({
    request,
    /** Absent from the supervisor's death until another takes over. */
    supervisor: ownerSchema.optional(),
    leaseEndsAt: z.number(),
    /** The leader of a command's process group. A function has none. */
    child: processSchema.optional(),
    startedAt: z.number().optional(),
    timesheet,
    windDownAt: z.number().optional(),
    progress: z.string().optional(),
    /** How many resume records the job has stored. The latest lies beside the snapshot. */
    resumeRecords: z.int(),
    ending: ending.optional(),
  });
});

export const parseJobContext = (stored: unknown) => context.parse(stored);
