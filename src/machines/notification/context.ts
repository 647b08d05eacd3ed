import * as z from 'zod';
import { ownerSchema } from '../owner-schema.js';

const context = z.lazy(() =>
  z.object({
    about: z.object({
      kind: z.enum(['prompt', 'task']),
      id: z.string(),
      /** Rises each time that the item comes back into the inbox. */
      occurrence: z.int(),
      /** How many times a prompt's input had been edited. Absent for none. */
      edits: z.int().optional(),
      /** The number of the escalation that this tells of. Absent for the first word of the item. */
      escalation: z.int().optional(),
      /** The chat channel or the named notifier that it goes to. Absent for the notifiers with no name. */
      channel: z.string().optional(),
    }),
    /** Since the last success. */
    failures: z.int(),
    /** The latest sender to have claimed the notification. */
    sender: ownerSchema.optional(),
    /** A chat's message, and the revision of the item that it shows. */
    message: z.object({ id: z.string(), revision: z.int() }).optional(),
    /** The item has ended, and all that is left is to say so in its message. */
    isClosing: z.literal(true).optional(),
  }),
);

export const parseNotificationContext = (stored: unknown) => context.parse(stored);
