import * as z from 'zod';

const context = z.object({
  covers: z.object({
    tool: z.string(),
    /** Absent when the grant holds for every session. */
    session: z.string().optional(),
    /** Absent when the human widened the grant to any input. */
    inputDigest: z.string().optional(),
    /** The grant approves one request, and is then used up. */
    once: z.literal(true).optional(),
  }),
  grantedBy: z.string(),
  grantedAt: z.number(),
});

export const parseGrantContext = (stored: unknown) => context.parse(stored);
