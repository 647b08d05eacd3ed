import { parseActivityContext } from '../../../machines/activity/context.js';
import { activityMachine } from '../../../machines/activity/machine.js';
import type { ActivityWork } from '../../../machines/activity/protocol.js';
import { keyOf, type ActorKind, type StoredActor } from '../../engine/actor-kind.js';
import type { ActorName } from '../../engine/store.js';
import type { Packed } from '../steps/packing.js';
import type { Reference } from '../steps/references.js';
import { sessionOf } from '../steps/saved-actor.js';

export type StoredActivity = StoredActor<typeof activityMachine>;

/** An activity's one payload, `data`: the parts of its XState snapshot that its chart does not hold. */
export type ActivityData = Packed<{
  input?: unknown;
  /** An observable's latest value. */
  context?: unknown;
  output?: unknown;
  error?: unknown;
  /** Why the output could not be kept. */
  lostOutput?: string;
}>;

/** Listeners never end, so they are taken apart from the rest, and leave those their slots. */
export const groupOfWork = (isListener: boolean, rootKind: string): string =>
  `${isListener ? 'listeners' : 'work'}:${rootKind}`;

export const isActivity = ({ kind }: ActorName): boolean => kind === activityMachine.id;

export const referenceToActivity = ({ row, snapshot }: StoredActivity): Reference => ({
  kind: row.kind,
  id: row.id,
  name: snapshot.context.work.path.at(-1) ?? row.id,
});

const indexOf = ({ type, root }: ActivityWork) => ({
  group: groupOfWork(type === 'listener', root.kind),
  key: keyOf(root),
});

export const activityKind: ActorKind<typeof activityMachine> = {
  machine: activityMachine,
  version: 1,
  checkContext: parseActivityContext,
  index: ({ context }) => indexOf(context.work),
  owners: ({ context: { runner } }) => (runner ? [runner] : []),
  annotate: (event, { context: { work } }, before) => ({
    session: sessionOf(work.root),
    detail: {
      reason: 'reason' in event ? event.reason : undefined,
      ...(event.type === 'mail' && event.note),
      ...(before.matches('new') && { title: work.src, parent: work.parent }),
    },
  }),
};
