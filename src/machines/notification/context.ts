import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.object({
  about: z.object({
    kind: z.enum(['prompt', 'task']),
    id: z.string(),
    /** Rises each time that the item comes back into the inbox. */
    occurrence: z.int(),
  }),
  failures: z.int(),
  /** The latest sender to have claimed the notification. */
  sender: ownerSchema.optional(),
});

export const parseNotificationContext = (stored: unknown) => context.parse(stored);
