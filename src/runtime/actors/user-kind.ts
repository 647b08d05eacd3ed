import {
  StateMachine,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type AnyStateNode,
  type StateValue,
} from 'xstate';
import { nameArgument } from '../../base/arguments.js';
import { HandraiseError } from '../../base/error.js';
import { toJsonText } from '../../base/json-text.js';
import { limits } from '../../base/limits.js';
import { parseRow, statePath } from '../engine/actor-codec.js';
import type { ActorKind, Timer } from '../engine/actor-kind.js';
import { firstStep, restore, soonestFirst, type ActorState, type Step } from '../engine/step.js';
import type { ActorRow } from '../engine/store.js';

/** A stored actor, as a migration sees it. */
export interface SavedState<Context = unknown> {
  value: StateValue;
  context: Context;
}

export interface ActorVersioning<Context = unknown> {
  /** Raise it whenever stored actors would no longer fit the machine. By default 1. */
  version?: number;
  /** Gives what an actor of an earlier version becomes. It runs under the write lock, so keep it pure. */
  migrate?: (saved: SavedState, fromVersion: number) => SavedState<Context>;
}

const CHILD_ACTIONS = new Set(['xstate.spawnChild', 'xstate.sendTo']);
const AFTER_EVENT = 'xstate.after.';

/** @internal The kind of actor for a user's machine. Throws `unsupported_machine`. */
export function userKind(
  original: AnyStateMachine,
  { version = 1, migrate = (saved) => saved }: ActorVersioning,
): ActorKind {
  checkXState(original);
  for (const node of nodesWithin(original.root)) checkNode(node);
  // Our own copy of XState runs it, since an earlier one knows no `maxIterations`.
  const machine: AnyStateMachine = new StateMachine(original.config, original.implementations);
  // XState's default is no limit, and an endless loop here would hold the store's write lock.
  machine.options = {
    maxIterations: Math.min(original.options?.maxIterations ?? Infinity, limits.microsteps),
  };
  return {
    machine,
    version,
    isUsersOwn: true,
    advice: `To change a machine that has stored actors, raise its \`version\`, and move them with \`migrate\`.`,
    checkContext() {},
    checkStep,
    index: () => ({}),
    annotate: () => ({ detail: {} }),
    migrate: (row, at) => migrated(machine, row, migrate, at),
  };
}

/**
 * A machine brings the copy of XState that made it. Before 5.19, that runs delays and actions itself, and hands
 * none over to be stored. A copy does not tell its version, so it is tried on a machine with one delay.
 */
function checkXState({ id, constructor: Machine }: AnyStateMachine): void {
  if (Machine === StateMachine) return;
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- `Reflect.construct` is typed as `any`
  const trial: AnyStateMachine = Reflect.construct(Machine, [{ after: { 1: {} } }]);
  if (firstStep(trial, undefined, 0).timers.length > 0) return;
  throw new HandraiseError(
    'unsupported_machine',
    `Cannot store machine "${id}": it was made by an xstate older than 5.19, and would lose its timers and ` +
      'actions. Run "npm install xstate@5" to update it.',
  );
}

function checkNode(node: AnyStateNode): void {
  const state = node.path.join('.');
  if (node.invoke.length > 0) throw unsupported(node.machine, state, 'invokes an actor');
  const transitions = [...[...node.transitions.values()].flat(), ...(node.always ?? [])];
  for (const action of [...node.entry, ...node.exit, ...transitions.flatMap(({ actions }) => actions)]) {
    if (typeof action === 'function' && 'type' in action) checkAction(node.machine, state, action.type);
  }
}

function checkAction(machine: AnyStateMachine, state: string, type: unknown): void {
  if (typeof type === 'string' && CHILD_ACTIONS.has(type)) {
    throw unsupported(machine, state, `uses ${type.replace('xstate.', '')}`);
  }
}

/** What only shows as the machine runs, or in a stored actor of an edited machine. */
function checkStep({ snapshot, timers, actions }: ActorState & Partial<Step>): void {
  const parts: Parts = snapshot;
  const { machine, children, context, output } = parts;
  const state = statePath(snapshot);
  const running = new Set(activeDelays(snapshot).map(({ eventType }) => eventType));
  const orphan = timers.find(({ id }) => id.startsWith(AFTER_EVENT) && !running.has(id));
  if (orphan) throw new Error(`state "${state}" no longer has the delay that it waits on, ${orphan.id}`);
  if (!actions) return;

  for (const { type } of actions) checkAction(machine, state, type);
  if (Object.keys(children).length > 0) throw unsupported(machine, state, 'spawns an actor');
  if (timers.length > limits.timersPerActor) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${limits.timersPerActor} delayed events for an actor, and ${machine.id} would have more in state "${state}". Cancel some.`,
    );
  }
  const kept = { context, output, delayed: timers.map(({ event }) => event) };
  for (const [part, value] of Object.entries(kept)) {
    if (value !== undefined)
      toJsonText(value, `In state "${state}", ${machine.id}.${part}`, { dropUndefinedFields: true });
  }
}

interface Parts {
  machine: AnyStateMachine;
  children: object;
  context: unknown;
  output: unknown;
}

/** Timers that still apply keep their times. Any other delay of the state that it comes to starts now. */
function migrated(
  machine: AnyStateMachine,
  row: ActorRow,
  migrate: NonNullable<ActorVersioning['migrate']>,
  at: number,
): Step {
  const { persisted, timers } = parseRow(row);
  const { value, context } = migrate({ value: persisted.value, context: persisted.context }, row.version);
  const snapshot: AnyMachineSnapshot = restore(machine, { ...persisted, value, context });
  const delays = new Map(activeDelays(snapshot).map(({ eventType, delay }) => [eventType, delay]));
  const kept = timers.filter(({ id }) => !id.startsWith(AFTER_EVENT) || delays.delete(id));
  const started = Array.from(delays, ([id, delay]): Timer => {
    return { id, dueAt: at + delayMs(machine, delay, context), event: { type: id } };
  });
  return { snapshot, timers: [...kept, ...started].sort(soonestFirst), facts: [], actions: [] };
}

function activeDelays(snapshot: AnyMachineSnapshot): { eventType: string; delay: unknown }[] {
  const nodes: AnyStateNode[] = snapshot.status === 'active' ? snapshot._nodes : [];
  return nodes.flatMap((node) => node.after);
}

function delayMs(machine: AnyStateMachine, delay: unknown, context: unknown): number {
  const delays: Record<string, unknown> = machine.implementations.delays;
  const named = typeof delay === 'string' ? delays[delay] : delay;
  const args = { context, event: { type: 'migrate' } };
  const ms: unknown = typeof named === 'function' ? Reflect.apply(named, undefined, [args]) : named;
  if (typeof ms === 'number' && Number.isFinite(ms)) return ms;
  throw new RangeError(`its delay "${String(delay)}" is ${String(ms)}`);
}

function nodesWithin(node: AnyStateNode): AnyStateNode[] {
  return [node, ...Object.values(node.states).flatMap(nodesWithin)];
}

function unsupported(machine: AnyStateMachine, state: string, what: string): HandraiseError {
  return new HandraiseError(
    'unsupported_machine',
    `Cannot store machine "${machine.id}": ${state ? `state "${state}"` : 'its root'} ${what}, and other actors ` +
      'do not survive a restart. Start the work from an action, and send its result back as an event.',
  );
}

/** The machine's id is the name of its kind in the store, so it must be its own. */
export function checkMachineId({ id }: AnyStateMachine, taken: readonly string[]): void {
  const isName = nameArgument.safeParse(id).success && id !== '(machine)' && !id.includes('/');
  if (isName && !taken.includes(id) && !id.startsWith('handraise')) return;
  throw new HandraiseError(
    'unsupported_machine',
    `Cannot store a machine whose id is "${id}". Give it an id of its own, with no slash: not ` +
      `${taken.join(', ')} or one that begins with "handraise".`,
  );
}
