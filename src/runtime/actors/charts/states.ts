import type { AnyActorRef, AnyMachineSnapshot, AnyStateMachine, AnyStateNode } from 'xstate';
import { isWithin, type Timer } from '../../engine/actor-kind.js';

// What a user's machine has in the states that an actor is in.

export function nodesWithin(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(nodesWithin)];
}

/** None, once it has ended. */
export function activeNodes(snapshot: AnyMachineSnapshot): AnyStateNode[] {
  const nodes: AnyStateNode[] = snapshot._nodes;
  return snapshot.status === 'active' ? nodes : [];
}

/** One `after` transition. */
export interface Delay {
  /** Also the id of its timer. */
  eventType: string;
  delay: unknown;
  guard?: unknown;
  reenter: boolean;
  source: { path: string[] };
  target: readonly { path: string[] }[] | undefined;
}

interface Invocation {
  id: string;
  /** XState has given inline logic a name by now. */
  src: unknown;
  systemId?: string;
  input?: unknown;
  onSnapshot?: unknown;
}

export const delaysOf = (snapshot: AnyMachineSnapshot): Delay[] =>
  activeNodes(snapshot).flatMap((node): Delay[] => node.after);

export const invocationsOf = (snapshot: AnyMachineSnapshot): Invocation[] =>
  activeNodes(snapshot).flatMap((node): Invocation[] => node.invoke);

export function childRefsOf(snapshot: AnyMachineSnapshot): Record<string, AnyActorRef | undefined> {
  const parts: { children: Record<string, AnyActorRef | undefined> } = snapshot;
  return parts.children;
}

/** The delays and invocations that have no timer and no child. */
export function lacking(snapshot: AnyMachineSnapshot, timers: readonly Timer[]): string[] {
  const children = childRefsOf(snapshot);
  return [
    ...delaysOf(snapshot).flatMap(({ eventType }) =>
      timers.some(({ id }) => id === eventType) ? [] : eventType,
    ),
    ...invocationsOf(snapshot).flatMap(({ id }) => (Object.hasOwn(children, id) ? [] : id)),
  ];
}

/** The `after` timers whose delays the active states do not have. */
export function orphanedTimers<T extends Timer>(snapshot: AnyMachineSnapshot, timers: readonly T[]): T[] {
  const ids = delaysOf(snapshot).map(({ eventType }) => eventType);
  return timers.filter(({ id }) => id.startsWith('xstate.after.') && !ids.includes(id));
}

/** Whether a machine in that state has an `onError` for its child. */
export function takesErrorOf(machine: AnyStateMachine, state: string, child: string): boolean {
  const descriptors = [`xstate.error.actor.${child}`, 'xstate.error.actor.*', 'xstate.error.*'];
  return nodesWithin(machine.root).some(
    ({ path, transitions }) =>
      descriptors.some((one) => transitions.has(one)) && isWithin(state, path.join('.')),
  );
}
