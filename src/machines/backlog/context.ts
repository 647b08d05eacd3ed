import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() =>
  z.object({
    consumer: z.string(),
    /** The events' session, or for those that have none, their actor. */
    subject: z.string(),
    /** The first and last `seq` of each stretch of the journal in which events wait, oldest first. */
    spans: z.array(z.tuple([z.int(), z.int()])),
    leaseMs: z.number(),
    triesBeforeAsking: z.int(),
    /** Of the oldest event that waits. */
    failures: z.int(),
    error: z.string().optional(),
    /** The prompt that has told a human of those failures. */
    question: z.string().optional(),
    runner: ownerSchema.optional(),
  }),
);

export const parseBacklogContext = (stored: unknown) => context.parse(stored);
