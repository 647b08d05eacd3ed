import * as z from 'zod';

const context = z.lazy(() =>
  z.object({
    name: z.string(),
    groups: z.array(z.string()),
    /** Their user id on each chat. */
    accounts: z.object({ slack: z.string().optional(), telegram: z.string().optional() }),
    /** Present if the token is an agent's: all that it reaches. An agent has no groups or accounts. */
    agent: z.object({ sessions: z.array(z.string()), boards: z.array(z.string()) }).optional(),
    /** The token itself is shown once, and stored nowhere. */
    tokenDigest: z.string().optional(),
    addedBy: z.string(),
    addedAt: z.number(),
  }),
);

export const parsePersonContext = (stored: unknown) => context.parse(stored);
