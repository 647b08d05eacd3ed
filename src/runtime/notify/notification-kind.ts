import * as z from 'zod';
import {
  notificationMachine,
  type NotificationContext,
  type NotificationSubject,
} from '../../machines/notification.js';
import { actorKey, type ActorKind } from '../engine/actor-kind.js';
import { ownerSchema } from '../engine/owner-schema.js';

const contextSchema = z.object({
  about: z.object({ kind: z.enum(['prompt', 'task']), id: z.string(), occurrence: z.int() }),
  failures: z.int(),
  sender: ownerSchema.optional(),
}) satisfies z.ZodType<NotificationContext>;

/** Every process derives the same id, so an occurrence has one notification. */
export const notificationId = ({ kind, id, occurrence }: NotificationSubject): string =>
  `${kind}-${id}-${occurrence}`;

export const notificationKind: ActorKind<typeof notificationMachine> = {
  machine: notificationMachine,
  version: 1,
  checkContext: (context) => contextSchema.parse(context),
  // By this key, whoever removes a prompt or a task finds its notifications.
  index: ({ context: { about } }) => ({ key: actorKey(about.kind, about.id) }),
  owners: ({ context: { sender } }) => (sender ? [sender] : []),
  annotate: (event) => ({ detail: { reason: event.type === 'fail' ? event.reason : undefined } }),
};
