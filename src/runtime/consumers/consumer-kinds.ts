import { digestOf } from '../../base/json-text.js';
import { parseBacklogContext } from '../../machines/backlog/context.js';
import { backlogMachine } from '../../machines/backlog/machine.js';
import { parseConsumerContext } from '../../machines/consumer/context.js';
import { consumerMachine } from '../../machines/consumer/machine.js';
import { keyOf, statesTagged, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import type { ActorName, JournalRow } from '../engine/store.js';

export type StoredBacklog = StoredActor<typeof backlogMachine>;

/** Its id is the consumer's name. */
export const consumerKind: ActorKind<typeof consumerMachine> = {
  machine: consumerMachine,
  version: 1,
  checkContext: parseConsumerContext,
  index: () => ({}),
  annotate: () => ({ detail: {} }),
};

export const backlogKind: ActorKind<typeof backlogMachine> = {
  machine: backlogMachine,
  version: 1,
  checkContext: parseBacklogContext,
  index: ({ context }) => ({ group: context.consumer }),
  owners: ({ context: { runner } }) => (runner ? [runner] : []),
  annotate: (event, { context }, before) => ({
    by: 'by' in event ? event.by : undefined,
    detail: {
      title: context.subject,
      reason: context.failures > before.context.failures ? context.error : undefined,
    },
  }),
};

export const UNFINISHED_BACKLOGS = [
  ...statesTagged(backlogMachine, 'claimable'),
  ...statesTagged(backlogMachine, 'owned'),
  'backingOff',
];

/** Entries with one subject are handled one at a time. */
export const subjectOf = (entry: JournalRow): string => entry.session ?? keyOf(entry);

/** A digest keeps the id short, and has no colon. */
export const backlogId = (consumer: string, subject: string): string => `${consumer}:${digestOf(subject)}`;

export const consumerOfBacklog = (id: string): string => id.slice(0, id.lastIndexOf(':'));

export const isBacklog = ({ kind }: ActorName): boolean => kind === backlogMachine.id;

/** No consumer is given these, since handling one would make another. */
export const isBookkeeping = (actor: ActorName): boolean =>
  isBacklog(actor) || actor.kind === consumerMachine.id;
