import { parseNotificationContext } from '../../machines/notification/context.js';
import { notificationMachine, type NotificationSubject } from '../../machines/notification/machine.js';
import { actorKey, type ActorKind, type StoredActor } from '../engine/actor-kind.js';

export type StoredNotification = StoredActor<typeof notificationMachine>;

/** Every process derives the same id, so a subject has one notification. */
export function notificationId({
  kind,
  id,
  occurrence,
  edits,
  escalation,
  channel,
}: NotificationSubject): string {
  const round = [edits && `-edit${edits}`, escalation && `-escalation${escalation}`].filter(Boolean).join('');
  return `${kind}-${id}-${occurrence}${round}${channel === undefined ? '' : `@${channel}`}`;
}

/** For a journal entry, which has only the id. */
export const channelOfNotification = (id: string): string | undefined => /@(.*)/s.exec(id)?.[1];

export const notificationKind: ActorKind<typeof notificationMachine> = {
  machine: notificationMachine,
  version: 1,
  checkContext: parseNotificationContext,
  // By this key, whoever removes a prompt or a task finds its notifications.
  index: ({ context: { about } }) => ({ key: actorKey(about.kind, about.id) }),
  owners: ({ context: { sender } }) => (sender ? [sender] : []),
  annotate: (event) => ({ detail: { reason: event.type === 'fail' ? event.reason : undefined } }),
};
