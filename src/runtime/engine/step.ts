import {
  createActor,
  createMachine,
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type ExecutableActionObject,
  type Snapshot,
  type SnapshotFrom,
  type StateValue,
} from 'xstate';
import type { Timer } from './actor-kind.js';

/** @internal Where an actor stands between two events. */
export interface ActorState {
  snapshot: AnyMachineSnapshot;
  timers: readonly Timer[];
}

/** @internal */
export interface Step extends ActorState {
  /** What the machine emitted, in order. */
  facts: AnyEventObject[];
}

/** The part of XState's persisted snapshot that every stored actor has. */
export interface PersistedSnapshot {
  status: 'active' | 'done' | 'error' | 'stopped';
  value: StateValue;
  context: unknown;
  output?: unknown;
}

type BuiltInAction =
  | { type: 'xstate.raise'; params: { event: AnyEventObject; id?: string; delay?: number } }
  | { type: 'xstate.cancel'; params: { sendId: string } }
  | { type: 'xstate.emit'; params: { event: AnyEventObject } };

const BUILT_IN_ACTIONS = new Set(['xstate.raise', 'xstate.cancel', 'xstate.emit']);

const isBuiltIn = (action: { type: string }): action is BuiltInAction => BUILT_IN_ACTIONS.has(action.type);

/*
 * XState's public `transition()` builds a whole actor on each call, only to hand the machine a scope. This
 * makes that scope from one idle actor instead. The scope is half internal to XState, so a test holds the
 * results equal to those of `createActor`.
 */
const idleActor = createActor(createMachine({}));
const ignore = () => {};

/** @internal The system that nothing runs in. */
export const idleSystem: AnyActorScope['system'] = idleActor.system;

/** @internal A scope in which a step does nothing but show its actions to `actionExecutor`. */
export function inertScope(
  actionExecutor: (action: ExecutableActionObject) => void,
  self: AnyActorScope['self'] = idleActor,
): AnyActorScope {
  const { system, id, sessionId } = self;
  const unused = { defer: ignore, emit: ignore, stopChild: ignore };
  return { self, system, id, sessionId, logger: console.log, actionExecutor, ...unused };
}

/** @internal */
export function firstStep(machine: AnyStateMachine, input: unknown, at: number): Step {
  return record([], at, (scope) => machine.getInitialSnapshot(scope, input));
}

/** @internal */
export function nextStep(from: ActorState, event: AnyEventObject, at: number): Step {
  const { snapshot, timers } = from;
  // XState's transition function would move a machine that is done.
  if (snapshot.status !== 'active') return { snapshot, timers, facts: [] };
  return record(timers, at, (scope) => snapshot.machine.transition(snapshot, event, scope));
}

/*
 * XState's own persisting and restoring search the context for actors, and erase whatever looks like one. A
 * stored context must come back as it was, so it goes around both.
 */
export function persist(
  snapshot: AnyMachineSnapshot,
): PersistedSnapshot & { historyValue: object; children: object } {
  const plain: PersistedSnapshot & { historyValue: object } = snapshot;
  const { status, value, context, historyValue } = plain;
  const isPlain = status === 'active' && Object.keys(historyValue).length === 0;
  return isPlain
    ? { status, value, historyValue, context, children: {} }
    : {
        value,
        historyValue,
        children: {},
        ...snapshot.machine.getPersistedSnapshot({ ...snapshot, context: {}, children: {} }),
        context,
      };
}

/** Throws if the snapshot names a state that the machine lacks. It starts no timer and runs no action. */
export function restore<M extends AnyStateMachine>(machine: M, persisted: PersistedSnapshot): SnapshotFrom<M>;
export function restore(machine: AnyStateMachine, persisted: PersistedSnapshot): AnyMachineSnapshot {
  const hollow = Object.assign({ error: undefined }, persisted, { context: {}, children: {} });
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- XState's type ties `output` to `status`, as the text that it wrote does
  const snapshot = machine.restoreSnapshot(hollow as Snapshot<unknown>, inertScope(ignore));
  return Object.assign(snapshot, { context: persisted.context });
}

const soonestFirst = (one: Timer, other: Timer): number => one.dueAt - other.dueAt;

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
      const { event, id, delay } = action.params;
      if (!Number.isFinite(delay)) throw new RangeError(`The delay of "${id ?? event.type}" is ${delay}.`);
      if (id !== undefined) cancel(id);
      timers = [...timers, { id: id ?? '', dueAt: at + Math.max(0, delay), event }].sort(soonestFirst);
    }
  }

  const snapshot = run(inertScope((action) => isBuiltIn(action) && note(action)));
  if (snapshot.status === 'error') throw snapshot.error;
  return { snapshot, timers: snapshot.status === 'active' ? timers : [], facts };
}
