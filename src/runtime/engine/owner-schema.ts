import * as z from 'zod';
import type { Owner } from '../../machines/owner.js';

/** For kinds of actor to check the owners in their stored contexts. */
export const ownerSchema = z.object({
  token: z.string(),
  processes: z.array(
    z.object({
      host: z.string(),
      boot: z.string(),
      pidNamespace: z.string(),
      pid: z.int().positive(),
      startTime: z.number(),
    }),
  ),
}) satisfies z.ZodType<Owner>;
