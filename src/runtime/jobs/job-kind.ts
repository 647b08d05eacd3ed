import * as z from 'zod';
import { jobMachine } from '../../machines/job/machine.js';
import { ownerOfJob, type JobContext } from '../../machines/job/protocol.js';
import type { ActorKind, StoredActor } from '../engine/actor-kind.js';
import { ownerSchema, processSchema } from '../engine/owner-schema.js';

export type StoredJob = StoredActor<typeof jobMachine>;

const tally = z.object({ confirmedMs: z.number(), unconfirmedMs: z.number() });

const contextSchema = z.object({
  request: z.object({
    group: z.string(),
    key: z.string().optional(),
    task: z.string().optional(),
    timeLimitMs: z.number().optional(),
    wedgedAfterMs: z.number().optional(),
    graceMs: z.number(),
    leaseMs: z.number(),
  }),
  supervisor: ownerSchema.optional(),
  leaseEndsAt: z.number(),
  child: processSchema.optional(),
  startedAt: z.number().optional(),
  timesheet: z.object({
    countedTo: z.number(),
    worked: tally,
    quiet: tally,
    waits: z.array(z.object({ id: z.string(), until: z.number() })),
  }),
  windDownAt: z.number().optional(),
  progress: z.string().optional(),
  resumeRecords: z.int(),
  ending: z
    .object({
      cause: z.enum([
        'exited',
        'returned',
        'threw',
        'crashed',
        'cannotStart',
        'badOutput',
        'timedOut',
        'wedged',
        'cancelled',
        'interrupted',
        'lost',
      ]),
      exitCode: z.int().optional(),
      output: z.enum(['missing', 'invalid']).optional(),
      reason: z.string(),
    })
    .optional(),
}) satisfies z.ZodType<JobContext>;

export const jobKind: ActorKind<typeof jobMachine> = {
  machine: jobMachine,
  version: 1,
  checkContext: (context) => contextSchema.parse(context),
  index: ({ context: { request } }) => ({ group: request.group, key: request.key }),
  owners: ({ context }) => [ownerOfJob(context) ?? []].flat(),

  annotate(event, { context }, before) {
    const ending = context.ending === before.context.ending ? undefined : context.ending;
    const progress = event.type === 'progress' ? event.text : undefined;
    return { detail: { task: context.request.task, cause: ending?.cause, reason: ending?.reason, progress } };
  },
};

export const isSettled = ({ snapshot }: StoredJob): boolean => snapshot.hasTag('finished');

/** A command that has outlived its supervisor. */
export const isOrphan = (job: StoredJob): boolean => !isSettled(job) && !job.snapshot.context.supervisor;
