import * as z from 'zod';

/** @internal */
export const processSchema = z.object({
  host: z.string(),
  /** Differs after a reboot. Empty where the system has no boot id. */
  boot: z.string(),
  /** Differs between containers. Empty where the system has no pid namespaces. */
  pidNamespace: z.string(),
  pid: z.int().positive(),
  /** When the process began, in a unit that only the prober reads. */
  startTime: z.number(),
});

/** @internal */
export const ownerSchema = z.object({
  token: z.string(),
  /** The owner lives while any of these does. With none, its lease decides. */
  processes: z.array(processSchema),
});

/**
 * `Owner` is this function's return type, and each chart's context is that of its own parser. A return type
 * is spelt out in the published declarations, where `z.infer` would make users' compilers load zod.
 */
export const parseOwner = (stored: unknown) => ownerSchema.parse(stored);
