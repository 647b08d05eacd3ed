import type { AnyEventObject, AnyStateMachine, AnyStateNode, EventFromLogic, SnapshotFrom } from 'xstate';
import type { Owner } from '../../machines/owner.js';
import type { ActorName, ActorRow } from './store.js';

/** All that the engine knows of a sort of actor. Its functions run in commands, which may be repeated, so they are pure. */
export interface ActorKind<M extends AnyStateMachine = AnyStateMachine> {
  /** Its id is the name of the kind. */
  machine: M;
  /** Raise it whenever a stored snapshot or timer id would no longer fit the machine. */
  version: number;
  /** Throws if a context read from the store is not one that the machine could have made. */
  checkContext(context: unknown): void;
  /** A field of the context that is a long list of objects. It is stored in pages, so that a step writes little of it. */
  pagedList?: string;
  /** What the actor is found by, besides its id and state. */
  index(snapshot: SnapshotFrom<M>): ActorIndex;
  /** What the journal notes of a transition. Tokens stay out of it. */
  annotate(event: EventFromLogic<M>, after: SnapshotFrom<M>, before: SnapshotFrom<M>, id: string): Annotation;
  /** Who is probed while the actor is in a state tagged `owned`. The machine takes `ownerProbed`. */
  owners?(snapshot: SnapshotFrom<M>): Owner[];
  /** Probed with the owners by a read and by the poll, but not at each change: their death holds nobody up. */
  waiters?(snapshot: SnapshotFrom<M>): Owner[];
}

/** The fields of the same names in `ActorRow`. */
interface ActorIndex {
  session?: string;
  key?: string;
  group?: string;
  rank?: number;
  lane?: string;
  audience?: readonly string[];
}

interface Annotation {
  by?: string;
  /** Whom the entry concerns, if not the session that the actor is indexed by. */
  session?: string;
  detail: Record<string, string | number | boolean | ActorName | undefined>;
}

/** A delayed event of the machine, with its delay turned into a time. */
export interface Timer {
  id: string;
  dueAt: number;
  event: AnyEventObject;
}

export interface Address<M extends AnyStateMachine = AnyStateMachine> {
  kind: ActorKind<M>;
  id: string;
}

export interface StoredActor<M extends AnyStateMachine = AnyStateMachine> extends Address<M> {
  snapshot: SnapshotFrom<M>;
  /** Soonest first. */
  timers: readonly Timer[];
  row: ActorRow;
  /** The actors that wait on this one. Each change of its state is a fact for them: see `watchLink`. */
  watchers?: readonly ActorName[];
}

export const actorKey = (kind: string, id: string): string => `${kind}/${id}`;

export const keyOf = ({ kind, id }: ActorName): string => actorKey(kind, id);

export function isOfKind<M extends AnyStateMachine>(
  actor: StoredActor,
  kind: ActorKind<M>,
): actor is StoredActor<M> {
  return actor.kind === kind;
}

/** The stored states in which an actor has the tag. Queries ask the chart this, and list no states. */
export function statesTagged(machine: AnyStateMachine, tag: string): string[] {
  return leavesWithin(machine.root, (node) => node.tags.includes(tag));
}

/** The stored states that lie within a top-level one. */
export function statesWithin(machine: AnyStateMachine, topState: string): string[] {
  return leavesWithin(machine.root, (node) => node.path[0] === topState);
}

export const topStateOf = (path: string): string => path.replace(/\..*/, '');

/** Whether an actor whose stored state is `state` is within the state at `path`. */
export function isWithin(state: string, path: string): boolean {
  return path === '' || `, ${state}, `.includes(`, ${path}, `) || `, ${state}`.includes(`, ${path}.`);
}

function leavesWithin(node: AnyStateNode, chosen: (node: AnyStateNode) => boolean): string[] {
  const children = Object.values(node.states);
  if (children.length === 0) return chosen(node) ? [node.path.join('.')] : [];
  return children.flatMap((child) => leavesWithin(child, chosen(node) ? () => true : chosen));
}
