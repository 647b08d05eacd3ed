import * as z from 'zod';
import { ownerSchema, processSchema } from '../owner-schema.js';

const context = z.lazy(() => {
  const terms = z.object({
    /** How long a grant waits to be claimed. */
    grantMs: z.number(),
    /** How long an active turn lasts without a renewal. */
    leaseMs: z.number(),
    /** The same, for a holder that cannot be probed. */
    remoteLeaseMs: z.number(),
    holdMs: z.number(),
    /** How long a turn may go on once someone else waits. */
    longestTurnMs: z.number(),
    /** The floor is shared with programs outside the store, so no turn begins until a claim says it is free. */
    shared: z.boolean(),
  });

  const place = z.object({
    /** For a prompt's place, the prompt's id. */
    ticket: z.string(),
    /** A `caller` loses its place when its process dies. A `ticket` and a `prompt` need no process. */
    kind: z.enum(['caller', 'ticket', 'prompt']),
    session: z.string(),
    process: processSchema.optional(),
    terms,
    joinedAt: z.number(),
    /** The token of its own session's turn, if it came to enter that while another guest spoke. */
    guestOf: z.int().optional(),
  });

  const speaker = ownerSchema.extend({
    /** It is silent, and keeps the floor. */
    holding: z.boolean(),
    /** It came in with no token during the present wait for a human, as the holder's session and process. */
    guest: z.boolean().optional(),
  });

  const turn = z.object({
    token: z.int(),
    /** The place that the turn was granted to. */
    holder: place,
    /** Absent until the grant is taken up. */
    since: z.number().optional(),
    /** One for each acquire that has entered the turn, oldest first. */
    speakers: z.array(speaker),
    /** The reasons to await a human: each open prompt and, with no `prompt`, the holder's own mark. */
    marks: z.array(z.object({ prompt: z.string().optional(), until: z.number() })),
    /** The timer for the longest turn is running. */
    timed: z.boolean(),
  });

  const loss = z.object({
    token: z.int(),
    /** The ticket of the turn's holder. */
    ticket: z.string(),
    cause: z.enum(['bumped', 'cleared', 'leaseOver', 'holdLapsed', 'tooLong', 'unclaimed']),
    by: z.string().optional(),
  });

  return z.object({
    lastToken: z.int(),
    turn: turn.optional(),
    queue: z.array(place),
    /** The latest turns that ended against their holder's will, so that a slow holder can still learn why. */
    losses: z.array(loss),
  });
});

export const parseConchContext = (stored: unknown) => context.parse(stored);
