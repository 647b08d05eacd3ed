import {
  createActor,
  createMachine,
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type ExecutableActionObject,
  type Snapshot,
} from 'xstate';
import type { Timer } from './actor-kind.js';

export interface Step {
  snapshot: AnyMachineSnapshot;
  timers: readonly Timer[];
  /** What the machine emitted, in order. */
  facts: AnyEventObject[];
}

type BuiltInAction =
  | { type: 'xstate.raise'; params: { event: AnyEventObject; id?: string; delay?: number } }
  | { type: 'xstate.cancel'; params: { sendId: string } }
  | { type: 'xstate.emit'; params: { event: AnyEventObject } };

const BUILT_IN_ACTIONS = new Set(['xstate.raise', 'xstate.cancel', 'xstate.emit']);

const isBuiltIn = (action: { type: string }): action is BuiltInAction => BUILT_IN_ACTIONS.has(action.type);

/*
 * XState's public `transition()` builds a whole actor on each call, only to hand the machine a scope. This
 * file makes that scope from one idle actor instead. The scope is half internal to XState, so it is used
 * nowhere else, and a test holds the results equal to those of `createActor`.
 */
const idleActor = createActor(createMachine({}));
const ignore = () => {};

function inertScope(actionExecutor: (action: ExecutableActionObject) => void): AnyActorScope {
  const { system, id, sessionId } = idleActor;
  return {
    self: idleActor,
    system,
    id,
    sessionId,
    logger: ignore,
    defer: ignore,
    emit: ignore,
    stopChild: ignore,
    actionExecutor,
  };
}

export function firstStep(machine: AnyStateMachine, input: unknown, at: number): Step {
  return record([], at, (scope) => machine.getInitialSnapshot(scope, input));
}

export function nextStep(from: Omit<Step, 'facts'>, event: AnyEventObject, at: number): Step {
  const { snapshot, timers } = from;
  // XState's transition function would move a machine that is done.
  if (snapshot.status !== 'active') return { snapshot, timers, facts: [] };
  return record(timers, at, (scope) => snapshot.machine.transition(snapshot, event, scope));
}

/** XState's persisted snapshot. Its own function also searches the context for actors, which a stored one never holds. */
export function persist(snapshot: AnyMachineSnapshot): unknown {
  const plain: { status: string; value: unknown; context: unknown; historyValue: object } = snapshot;
  const { status, value, context, historyValue } = plain;
  const isPlain = status === 'active' && Object.keys(historyValue).length === 0;
  return isPlain
    ? { status, value, historyValue, context, children: {} }
    : snapshot.machine.getPersistedSnapshot(snapshot);
}

/** Throws if the snapshot names a state that the machine lacks. It starts no timer and runs no action. */
export function restore(machine: AnyStateMachine, persisted: Snapshot<unknown>): AnyMachineSnapshot {
  return machine.restoreSnapshot(persisted, inertScope(ignore));
}

function record(
  timers: readonly Timer[],
  at: number,
  run: (scope: AnyActorScope) => AnyMachineSnapshot,
): Step {
  const facts: AnyEventObject[] = [];
  const cancel = (id: string) => (timers = timers.filter((timer) => timer.id !== id));

  function note(action: BuiltInAction): void {
    if (action.type === 'xstate.emit') facts.push(action.params.event);
    else if (action.type === 'xstate.cancel') cancel(action.params.sendId);
    else if (action.params.delay !== undefined) {
      const { event, id = event.type, delay } = action.params;
      if (!Number.isFinite(delay)) throw new RangeError(`The delay of "${id}" is ${delay}.`);
      timers = [...cancel(id), { id, dueAt: at + delay, event }].sort((a, b) => a.dueAt - b.dueAt);
    }
  }

  const snapshot = run(inertScope((action) => isBuiltIn(action) && note(action)));
  if (snapshot.status === 'error') throw snapshot.error;
  return { snapshot, timers, facts };
}
