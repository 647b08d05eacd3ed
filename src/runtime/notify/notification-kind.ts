import { parseNotificationContext } from '../../machines/notification/context.js';
import { notificationMachine, type NotificationSubject } from '../../machines/notification/machine.js';
import { actorKey, type ActorKind } from '../engine/actor-kind.js';

/** Every process derives the same id, so an occurrence has one notification. */
export const notificationId = ({ kind, id, occurrence }: NotificationSubject): string =>
  `${kind}-${id}-${occurrence}`;

export const notificationKind: ActorKind<typeof notificationMachine> = {
  machine: notificationMachine,
  version: 1,
  checkContext: parseNotificationContext,
  // By this key, whoever removes a prompt or a task finds its notifications.
  index: ({ context: { about } }) => ({ key: actorKey(about.kind, about.id) }),
  owners: ({ context: { sender } }) => (sender ? [sender] : []),
  annotate: (event) => ({ detail: { reason: event.type === 'fail' ? event.reason : undefined } }),
};
