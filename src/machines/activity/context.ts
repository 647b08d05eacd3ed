import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() => {
  const name = z.object({ kind: z.string(), id: z.string() });

  const work = z.object({
    /** A promise ends by itself, a listener runs while its state is active, and a request is a prompt or a task. */
    type: z.enum(['promise', 'listener', 'request']),
    /** The name of its logic in the parent's machine. */
    src: z.string(),
    /** The ids by which each ancestor knows the next, from the root down to this one. */
    path: z.array(z.string()),
    parent: name,
    root: name,
    /** The parent has `onSnapshot`. */
    reportsSnapshots: z.literal(true).optional(),
    leaseMs: z.number(),
    mostTries: z.int(),
  });

  return z.object({
    work,
    /** How many of its runners have died. */
    deaths: z.int(),
    runner: ownerSchema.optional(),
    /** The prompt or the task that a request waits on. */
    follows: name
      .extend({
        /** `joined` was there already. `earlier` is an earlier entry's call, which must end before this one begins. */
        as: z.enum(['own', 'joined', 'earlier']),
      })
      .optional(),
    /** Events for a listener, as JSON, until its runner has handed them over. */
    mail: z.array(z.string()),
    /** How many have left `mail`. */
    mailTaken: z.int(),
    /** The number of the runner's latest report, so that one which is sent again counts once. */
    reports: z.int(),
  });
});

export const parseActivityContext = (stored: unknown) => context.parse(stored);
