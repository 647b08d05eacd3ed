import * as z from 'zod';

/** @internal */
export const prefixSchema = z.object({
  /** The main checkout, which stands for its worktrees too. */
  project: z.string(),
  words: z.array(z.string()).min(1),
  /** The commands may run outside the agent's sandbox too. */
  unsandboxed: z.literal(true).optional(),
});

const context = z.lazy(() =>
  z.object({
    covers: z.object({
      tool: z.string(),
      /** Absent when the grant holds for every session. */
      session: z.string().optional(),
      /** In place of every session, those of this tenant. Without one, it holds for no tenant's. */
      tenant: z.string().optional(),
      /** Absent when the human widened the grant to any input. */
      inputDigest: z.string().optional(),
      /** The grant covers only the commands that begin so, and stay in the project. */
      prefix: prefixSchema.optional(),
      /** The grant approves one request, and is then used up. */
      once: z.literal(true).optional(),
    }),
    grantedBy: z.string(),
    grantedAt: z.number(),
  }),
);

export const parseGrantContext = (stored: unknown) => context.parse(stored);
