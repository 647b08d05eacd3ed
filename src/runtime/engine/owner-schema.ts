import * as z from 'zod';
import type { Owner, ProcessIdentity } from '../../machines/owner.js';

// For kinds of actor to check the owners in their stored contexts.

export const processSchema = z.object({
  host: z.string(),
  boot: z.string(),
  pidNamespace: z.string(),
  pid: z.int().positive(),
  startTime: z.number(),
}) satisfies z.ZodType<ProcessIdentity>;

export const ownerSchema = z.object({
  token: z.string(),
  processes: z.array(processSchema),
}) satisfies z.ZodType<Owner>;
