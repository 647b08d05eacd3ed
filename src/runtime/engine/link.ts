import type { AnyEventObject, AnyStateMachine, EmittedFrom } from 'xstate';
import { isOfKind, type ActorKind, type StoredActor } from './actor-kind.js';
import type { ActorName } from './store.js';
import type { Transaction } from './transaction.js';

/** Carries one actor's fact to others, in the transaction that gave rise to it. It decides nothing. */
export type Link = (
  fact: AnyEventObject,
  source: StoredActor,
  tx: Transaction,
) => Promise<unknown> | undefined;

type FactOfType<M extends AnyStateMachine, T> = Extract<EmittedFrom<M>, { type: T }>;

export function link<M extends AnyStateMachine, const T extends string & EmittedFrom<M>['type']>(
  kind: ActorKind<M>,
  type: T,
  carry: (fact: FactOfType<M, T>, source: StoredActor<M>, tx: Transaction) => Promise<unknown>,
): Link {
  const isWanted = (fact: AnyEventObject): fact is FactOfType<M, T> & AnyEventObject => fact.type === type;
  return (fact, source, tx) =>
    isOfKind(source, kind) && isWanted(fact) ? carry(fact, source, tx) : undefined;
}

/** The fact that the engine adds for an actor that has watchers. */
export const STATE_CHANGED = { type: 'stateChanged' };

/** Tells each watcher of an actor, of whatever kind, that its state has changed. */
export function watchLink(
  tell: (watcher: ActorName, source: StoredActor, tx: Transaction) => Promise<unknown>,
): Link {
  const tellAll = async (source: StoredActor, tx: Transaction) => {
    for (const watcher of source.watchers ?? []) await tell(watcher, source, tx);
  };
  return (fact, source, tx) => (fact === STATE_CHANGED ? tellAll(source, tx) : undefined);
}
