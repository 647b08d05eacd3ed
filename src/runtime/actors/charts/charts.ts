import { StateMachine, type AnyActorLogic, type AnyStateMachine, type StateValue } from 'xstate';
import { nameArgument } from '../../../base/arguments.js';
import { HandraiseError } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { firstStep, inertScope } from '../../engine/step.js';
import { requestOf, type RequestLogic } from '../invoked/request-logic.js';
import { asMachine } from './reducers.js';
import { nodesWithin } from './states.js';

/** A stored actor, as a migration sees it. */
export interface SavedState<Context = unknown> {
  value: StateValue;
  context: Context;
}

export interface Migration<Context = unknown> {
  /** Gives what an actor of an earlier version becomes. It may be called more than once, so keep it pure. */
  migrate?: (saved: SavedState, fromVersion: number) => SavedState<Context>;
  /** The same for its child machines, by their names in `actors`, or by the `id` of an inline `invoke`. */
  children?: Record<string, Migration>;
}

export interface ActorVersioning<Context = unknown> extends Migration<Context> {
  /** Raise it whenever stored actors, or their children, would no longer fit their machines. By default 1. */
  version?: number;
}

/** @internal A machine as the store knows it: a root's, or a child's. */
export interface Chart {
  type: 'chart';
  /** A child's is its parent's, a slash and the name of its logic. */
  kind: string;
  machine: AnyStateMachine;
  version: number;
  migrate: Migration['migrate'];
  /** Its logic is no machine, and `machine` only holds that logic's snapshot. */
  isReducer: boolean;
  /** What it can invoke or spawn, by `src`. */
  logic: Map<string, Logic>;
  /** The same names, for logic that is given inline. */
  srcOf: Map<AnyActorLogic, string>;
}

/** @internal */
export type Logic =
  | Chart
  | { type: 'promise' | 'listener'; logic: AnyActorLogic }
  | { type: 'request'; request: RequestLogic };

/** @internal */
export const INLINE_INVOKE = 'xstate.invoke.';
const MOST_CHARTS = 1000;

/** @internal The machine's chart, and then those of all the machines below it. Throws `unsupported_machine`. */
export function chartsOf(
  root: AnyStateMachine,
  { version = 1, ...migration }: ActorVersioning,
): [Chart, ...Chart[]] {
  const below: Chart[] = [];

  function chartOf(
    original: AnyActorLogic,
    kind: string,
    { migrate, children = {} }: Migration,
    above: Map<AnyActorLogic, Chart>,
  ): Chart {
    const machine = ownCopy(isMachine(original) ? original : asMachine(original));
    const isReducer = !isMachine(original);
    const chart: Chart = {
      type: 'chart',
      kind,
      machine,
      version,
      migrate,
      isReducer,
      logic: new Map(),
      srcOf: new Map(),
    };
    // A child never has a root's kind, even if it has the root's machine.
    const lineage = kind === root.id ? above : new Map(above).set(original, chart);
    const unused = new Set(Object.keys(children));

    for (const { src, name, logic } of logicWithin(machine, kind)) {
      if (!chart.srcOf.has(logic)) chart.srcOf.set(logic, src);
      // A machine may invoke itself.
      const known = lineage.get(logic) ?? activityOf(logic);
      const childKind = `${kind}/${name}`;
      if (!known && (below.length >= MOST_CHARTS || !nameArgument.safeParse(childKind).success))
        throw unsupported(
          root.id,
          `it has more than ${MOST_CHARTS} child machines, or their names are too long`,
          'Flatten it.',
        );
      const made =
        known ??
        chartOf(
          logic,
          childKind,
          children[name] ?? (logic === root ? { migrate: migration.migrate } : {}),
          lineage,
        );
      if (!known && made.type === 'chart' && below.push(made)) unused.delete(name);
      chart.logic.set(src, made);
    }
    const [misnamed] = unused;
    if (misnamed === undefined) return chart;
    throw new HandraiseError(
      'invalid_argument',
      `options.children: "${kind}" has no child machine "${misnamed}".`,
    );
  }

  return [chartOf(root, root.id, migration, new Map()), ...below];
}

const isMachine = (logic: AnyActorLogic): logic is AnyStateMachine =>
  'root' in logic && 'implementations' in logic;

/** Nothing for logic that has no `start`, such as a machine or a reducer: that is only data, and is stored as it is. */
function activityOf(logic: AnyActorLogic): Logic | undefined {
  const request = requestOf(logic);
  if (request) return { type: 'request', request };
  if (isMachine(logic) || !logic.start) return undefined;
  return { type: isPromiseLogic(logic) ? 'promise' : 'listener', logic };
}

/** XState's sorts of logic all have one shape, so this asks how it would take a promise's result. */
function isPromiseLogic(logic: AnyActorLogic): boolean {
  try {
    const resolved = { type: 'xstate.promise.resolve' };
    const after: unknown = logic.transition(
      { status: 'active' },
      resolved,
      inertScope(() => {}),
    );
    return Reflect.get(Object(after), 'status') === 'done';
  } catch {
    return false;
  }
}

/** Our own copy of XState runs it, since an earlier one knows no `maxIterations`. */
function ownCopy(original: AnyStateMachine): AnyStateMachine {
  checkXState(original);
  const machine: AnyStateMachine = new StateMachine(original.config, original.implementations);
  // XState's default is no limit, and an endless loop here would hold the store's write lock.
  machine.options = {
    maxIterations: Math.min(original.options?.maxIterations ?? Infinity, limits.microsteps),
  };
  return machine;
}

/**
 * A machine brings the copy of XState that made it. Before 5.19, that runs delays and actions itself, and hands
 * none over to be stored. A copy does not tell its version, so it is tried on a machine with one delay.
 */
function checkXState({ id, constructor: Machine }: AnyStateMachine): void {
  if (Machine === StateMachine) return;
  if (Machine === Object)
    throw unsupported(
      id,
      'it is a wrapper around a machine, whose own code would not run',
      'Give the machine itself.',
    );
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- `Reflect.construct` is typed as `any`
  const trial: AnyStateMachine = Reflect.construct(Machine, [{ after: { 1: {} } }]);
  if (firstStep(trial, undefined, 0).timers.length > 0) return;
  const what = 'it was made by an xstate older than 5.19, and would lose its timers and actions';
  throw unsupported(id, what, 'Run "npm install xstate@5" to update it.');
}

/** `name` is as short as can be, and stays the same through as many edits of the machine as it can. */
function logicWithin(
  machine: AnyStateMachine,
  kind: string,
): { src: string; name: string; logic: AnyActorLogic }[] {
  const named: Record<string, unknown> = machine.implementations.actors;
  const found = Object.entries(named).flatMap(([src, logic]) =>
    isLogic(logic) ? { src, name: src, logic } : [],
  );

  function note(where: string, given: unknown, src: string, id: unknown): void {
    if (typeof given === 'string' ? isLogic(named[given]) : isLogic(given)) {
      const isFree = typeof id === 'string' && found.every(({ name }) => name !== id);
      if (isLogic(given)) found.push({ src, name: isFree ? id : src.replace('xstate.', ''), logic: given });
      return;
    }
    const what =
      typeof given === 'string'
        ? `"${given}", which it has no logic for`
        : 'something that is no actor logic';
    throw unsupported(
      kind,
      `${where} starts ${what}`,
      'Give the logic in `setup({ actors })`, or with `provide`.',
    );
  }

  function noteSpawns(where: string, label: string, actions: unknown[]): void {
    for (const [index, { src, id }] of actions.filter(isSpawnChild).entries())
      note(where, src, `spawn.${index}.${label}`, id);
  }

  for (const node of nodesWithin(machine.root)) {
    const where = node.path.length > 0 ? `state "${node.path.join('.')}"` : 'its root';
    const configs: { src: unknown; id?: string }[] = [node.config.invoke ?? []].flat();
    for (const [index, { src, id }] of configs.entries())
      note(where, src, `${INLINE_INVOKE}${index}.${node.id}`, id);
    const transitions = [...[...node.transitions.values()].flat(), ...(node.always ?? []), node.initial];
    noteSpawns(where, node.id, [
      ...node.entry,
      ...node.exit,
      ...transitions.flatMap(({ actions }) => actions),
    ]);
  }
  const actions: Record<string, unknown> = machine.implementations.actions;
  for (const [name, action] of Object.entries(actions)) noteSpawns(`action "${name}"`, name, [action]);
  return found;
}

const isLogic = (value: unknown): value is AnyActorLogic =>
  typeof value === 'object' && value !== null && 'transition' in value && 'getInitialSnapshot' in value;

const isSpawnChild = (action: unknown): action is { src: unknown; id: unknown } =>
  typeof action === 'function' && 'type' in action && action.type === 'xstate.spawnChild';

/** @internal */
export function unsupported(machine: string, what: string, mend: string): HandraiseError {
  return new HandraiseError('unsupported_machine', `Cannot store machine "${machine}": ${what}. ${mend}`);
}

/** @internal The machine's id is the name of its kind in the store, so it must be its own. */
export function checkMachineId(id: string, taken: readonly string[]): void {
  const isName = nameArgument.safeParse(id).success && id !== '(machine)' && !id.includes('/');
  if (isName && !taken.includes(id) && !id.startsWith('handraise')) return;
  const others = taken.filter((name) => !name.startsWith('handraise'));
  throw new HandraiseError(
    'unsupported_machine',
    `Cannot store a machine whose id is "${id}". Give it an id of its own, with no slash: not ` +
      `${others.join(', ')} or one that begins with "handraise".`,
  );
}
