import type { AnyEventObject, AnyStateMachine, EmittedFrom } from 'xstate';
import { isOfKind, type ActorKind, type StoredActor } from './actor-kind.js';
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
