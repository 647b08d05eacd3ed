import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() =>
  z.object({
    /** The latest process to have listened. */
    holder: ownerSchema.optional(),
    /** The channels that the holder's config names. */
    channels: z.array(z.string()),
    /** Why the latest holder gave it up, if it failed. */
    fault: z.string().optional(),
  }),
);

export const parseListenerContext = (stored: unknown) => context.parse(stored);
