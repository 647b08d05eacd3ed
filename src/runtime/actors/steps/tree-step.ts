import type {
  AnyActorLogic,
  AnyActorScope,
  AnyEventObject,
  AnyMachineSnapshot,
  ExecutableActionObject,
  Snapshot,
} from 'xstate';
import { HandraiseError, hasCode } from '../../../base/error.js';
import { limits } from '../../../base/limits.js';
import { statePath } from '../../engine/actor-codec.js';
import { keyOf } from '../../engine/actor-kind.js';
import { inertScope, persist } from '../../engine/step.js';
import type { ActorName } from '../../engine/store.js';
import { unsupported, type Chart, type Logic } from '../charts/charts.js';
import { shownAs } from '../charts/reducers.js';
import { childRefsOf, invocationsOf, lacking, takesErrorOf } from '../charts/states.js';
import { activityKind } from '../invoked/activity-kind.js';
import { isBuiltIn, readLog, type Birth, type Outcome, type StepLog } from './outcome.js';
import { pack } from './packing.js';
import { during, referenceOf, type Reference, type Refs } from './references.js';
import {
  childrenOf,
  nameOf,
  withoutThoseBelow,
  type Child,
  type Message,
  type Place,
  type Registry,
  type Saved,
} from './saved-actor.js';

/** What a step may ask of the tree around it. */
export interface Surroundings {
  refs: Refs;
  /** Both throw if the row is not at hand. The caller then fetches it, and takes the step again. */
  snapshotOf(actor: Reference): Snapshot<unknown>;
  registry(): Registry;
}

/** The actor that takes a step, as it was. */
export interface Stepper {
  actor: Reference;
  chart: Chart;
  saved: Pick<Saved, 'children' | 'unlisted' | 'place' | 'system'>;
  timers: Message[];
  /** What `self.getSnapshot()` gives. */
  before?: AnyMachineSnapshot;
}

/** The fields of XState's `Actor` that say what it was made for. */
interface NewActor {
  id: string;
  sessionId: string;
  src: string | AnyActorLogic;
  options: { input?: unknown; systemId?: string; syncSnapshot?: boolean };
}

/** One actor's part of a step. A child that the step makes takes its first step within it, as in XState. */
export interface Frame extends Stepper, StepLog {
  scope: AnyActorScope;
  /** The children that it has made in this step, by their ids in the store. */
  born: Map<string, Child>;
}

/** Runs a machine's transition, and notes all that it would do to other actors. It is pure. */
export class TreeStep {
  /** The `systemId`s that the step has given out. */
  readonly registered: Registry = {};
  readonly at: number;
  readonly #around: Surroundings;
  readonly #frames: Frame[] = [];
  readonly #newborn = new Map<string, Snapshot<unknown>>();
  readonly #stopped = new Set<string>();

  constructor(around: Surroundings, at: number) {
    this.#around = around;
    this.at = at;
  }

  get refs(): Refs {
    return this.#around.refs;
  }

  start(actor: Reference, chart: Chart, input: unknown, place?: Place): Outcome {
    const stepper = { actor, chart, saved: { children: {}, place }, timers: [] };
    const outcome = this.take(stepper, ({ scope }) => chart.machine.getInitialSnapshot(scope, input));
    // XState starts the children that are still at work before anything else.
    const isEarly = (effect: Outcome['effects'][number]) =>
      effect.type === 'start' && effect.birth.outcome?.saved.status !== 'done';
    outcome.effects.sort((one, other) => Number(isEarly(other)) - Number(isEarly(one)));
    return outcome;
  }

  /** `run` gives the next snapshot, by the frame's scope. */
  take(stepper: Stepper, run: (frame: Frame) => AnyMachineSnapshot): Outcome {
    const { actor, saved } = stepper;
    const self = this.refs.to(actor);
    if (saved.place) self._parent = this.refs.to(saved.place.parent);
    const frame: Frame = {
      scope: inertScope((action) => this.#note(frame, action), self),
      born: new Map(),
      stopped: new Set(),
      log: [],
      actions: [],
      ...stepper,
    };
    this.#frames.push(frame);
    try {
      return this.#outcomeOf(
        frame,
        during(this, () => run(frame)),
      );
    } finally {
      this.#frames.pop();
    }
  }

  send(to: Reference, event: AnyEventObject): void {
    this.#frames.at(-1)?.log.push({ type: 'xstate.sendTo', params: { to: this.refs.to(to), event } });
  }

  snapshotOf(actor: Reference): Snapshot<unknown> {
    const key = keyOf(actor);
    const frame = this.#frames.find((one) => keyOf(one.actor) === key);
    if (!frame) return this.#newborn.get(key) ?? this.#around.snapshotOf(actor);
    if (frame.before) return shownAs(frame.chart, frame.before);
    throw new Error(`The snapshot of "${actor.name}" cannot be read while it is being made.`);
  }

  registry(): Registry {
    const [first] = this.#frames;
    const stored = first && !first.saved.place ? first.saved.system : this.#around.registry();
    return withoutThoseBelow({ ...stored, ...this.registered }, this.#stopped);
  }

  /** Makes the child in this step's way, and leaves XState's own actor as no more than a reference to it. */
  onNewActor(made: object): void {
    const frame = this.#frames.at(-1);
    if (!frame) return;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- XState's `Actor`, whose fields a test holds to these
    const { id: name, sessionId: id, src: given, options } = made as NewActor;
    const { src, logic } = logicOf(frame, given);
    const actor = { kind: logic.type === 'chart' ? logic.kind : activityKind.machine.id, id, name };
    const place = placeBelow(frame, actor, options.syncSnapshot);
    if (options.systemId) this.#register(options.systemId, { ...actor, lineage: place.lineage });

    const { input } = options;
    const birth: Birth = { child: { src, ...actor }, place, logic, input: {} };
    let first: Snapshot<unknown> = { status: 'active', output: undefined, error: undefined };
    try {
      if (logic.type === 'chart') birth.outcome = this.start(actor, logic, input, place);
      else birth.input = pack({ input }, `For "${name}" of ${frame.chart.kind}, the `);
      first = birth.outcome && logic.type === 'chart' ? shownAs(logic, birth.outcome.snapshot) : first;
    } catch (error) {
      if (isRefusal(error)) throw error;
      birth.failure = { error };
      first = { status: 'error', output: undefined, error };
    }
    this.#newborn.set(keyOf(actor), first);
    frame.born.set(id, birth.child);
    frame.log.push({ type: 'start', birth });
    const inert = { logic: { getInitialSnapshot: () => first } };
    Object.assign(made, this.refs.to(actor), inert);
  }

  stop(frame: Frame, child: Child): void {
    if (frame.stopped.has(child.id)) return;
    frame.stopped.add(child.id);
    this.#stopped.add(child.id);
    frame.log.push({ type: 'stop', child });
  }

  #register(systemId: string, entry: Registry[string]): void {
    if (Object.hasOwn(this.registry(), systemId))
      throw new Error(`Actor with system ID '${systemId}' already exists.`);
    Object.defineProperty(this.registered, systemId, { value: entry, enumerable: true, configurable: true });
  }

  #note(frame: Frame, action: ExecutableActionObject): void {
    const plain: { type: string } = action;
    const { type, exec, info, params } = action;
    if (!isBuiltIn(plain)) frame.actions.push({ type, run: () => exec?.(info, params) });
    else if (plain.type === 'xstate.spawnChild') {
      if (!plain.params.actorRef) logicOf(frame, String(plain.params.src));
    } else if (plain.type !== 'xstate.stopChild') frame.log.push(plain);
    else if (plain.params) {
      const child = childWith(frame, referenceOf(plain.params));
      if (child) this.stop(frame, child);
      // A child that was stopped in an earlier step may still be in the context, so only an ancestor is an error.
      else if (isAncestor(frame.saved.place, referenceOf(plain.params)))
        throw new Error(
          `Cannot stop "${plain.params.id}" from ${frame.actor.name}, because it is not a child.`,
        );
    }
  }

  #outcomeOf(frame: Frame, snapshot: AnyMachineSnapshot): Outcome {
    if (snapshot.status === 'error') throw snapshot.error;
    const { actor, chart, actions } = frame;
    const state = statePath(snapshot);
    if (snapshot.status !== 'active') for (const child of allChildren(frame)) this.stop(frame, child);
    const owner = state ? `In state "${state}", ${chart.kind}.` : `${chart.kind}.`;
    const { effects, timers, emitted } = readLog(frame, this.at, owner);
    const invocations = invocationsOf(snapshot);
    for (const { child, failure } of effects.flatMap((effect) =>
      effect.type === 'start' ? effect.birth : [],
    )) {
      // With no `onError`, the parent does not take the step, and can once the child's code is mended.
      if (failure && !takesErrorOf(chart.machine, state, child.name)) throw failure.error;
      if (invocations.some(({ id }) => id === child.name)) child.isInvoked = true;
    }

    const { children, unlisted } = childrenAfter(frame, snapshot);
    checkCounts(
      chart,
      state,
      frame.born.size > 0 ? Object.keys(children).length + unlisted.length : 0,
      timers,
    );

    const parts: { context: unknown; output: unknown } = snapshot;
    const { place } = frame.saved;
    const system = place ? {} : this.registry();
    const packed = pack({ context: parts.context, output: parts.output }, owner);
    const saved: Saved = Object.assign(persist(snapshot), packed, {
      children,
      unlisted: unlisted.length > 0 ? unlisted : undefined,
      place,
      system: Object.keys(system).length > 0 ? system : undefined,
      spent: lacking(snapshot, timers),
    });
    return {
      actor,
      chart,
      snapshot,
      saved,
      timers: snapshot.status === 'active' ? timers : [],
      effects,
      actions,
      emitted,
    };
  }
}

/** Our own refusal of a machine or its data. That is for the programmer, so no `onError` takes it. */
export function isRefusal(error: unknown): boolean {
  return (['unsupported_machine', 'limit_exceeded', 'invalid_argument', 'actor_damaged'] as const).some(
    (code) => hasCode(error, code),
  );
}

const allChildren = ({ saved, born }: Frame): Child[] => [...childrenOf(saved), ...born.values()];

function childWith({ saved, born }: Frame, actor: Reference | undefined): Child | undefined {
  if (!actor) return undefined;
  const candidates = [born.get(actor.id), saved.children[actor.name]];
  const isIt = (child: Child | undefined) => child?.id === actor.id;
  return candidates.find(isIt) ?? childrenOf(saved).find(isIt);
}

/** Those that the snapshot lists, and the others that are still at work. */
function childrenAfter(
  frame: Frame,
  snapshot: AnyMachineSnapshot,
): { children: Saved['children']; unlisted: Child[] } {
  const { saved, before, born, stopped } = frame;
  const listed = childRefsOf(snapshot);
  if (before && listed === childRefsOf(before) && born.size + stopped.size === 0)
    return { children: saved.children, unlisted: saved.unlisted ?? [] };
  const [kept, others]: [Child[], Child[]] = [[], []];
  for (const child of allChildren(frame))
    (listed[child.name]?.sessionId === child.id ? kept : others).push(child);
  return {
    children: Object.fromEntries(kept.map((child) => [child.name, child])),
    unlisted: others.filter(({ id, hasEnded }) => !hasEnded && !stopped.has(id)),
  };
}

function isAncestor(place: Place | undefined, actor: Reference | undefined): boolean {
  return !!place && !!actor && (keyOf(place.root) === keyOf(actor) || place.lineage.includes(actor.id));
}

function logicOf({ chart, before }: Frame, given: string | AnyActorLogic): { src: string; logic: Logic } {
  const src = typeof given === 'string' ? given : chart.srcOf.get(given);
  const logic = src === undefined ? undefined : chart.logic.get(src);
  if (logic && src !== undefined) return { src, logic };
  const what =
    src === undefined
      ? 'inline logic, which a restart could not find again'
      : `"${src}", which it has no logic for`;
  throw unsupported(
    chart.kind,
    `${before ? `in state "${statePath(before)}"` : 'as it starts,'} it spawns ${what}`,
    'Name the logic in `setup({ actors })`, and spawn it by that name.',
  );
}

function placeBelow(
  { actor, saved: { place } }: Frame,
  child: Reference,
  reportsSnapshots: boolean | undefined,
): Place {
  const path = [...(place?.path ?? []), child.name];
  const root: ActorName = place?.root ?? nameOf(actor);
  if (path.length > limits.actorDepth) {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${limits.actorDepth} levels of children, and ${root.kind} ${root.id} would have more. Look for a machine that invokes itself without end.`,
    );
  }
  const lineage = [...(place?.lineage ?? []), child.id];
  return { root, parent: actor, path, lineage, reportsSnapshots: reportsSnapshots || undefined };
}

function checkCounts({ kind }: Chart, state: string, children: number, timers: readonly Message[]): void {
  const refuse = (most: number, what: string, mend: string) => {
    throw new HandraiseError(
      'limit_exceeded',
      `The limit is ${most} ${what} for an actor, and ${kind} would have more in state "${state}". ${mend}`,
    );
  };
  if (children > limits.childrenPerActor)
    refuse(
      limits.childrenPerActor,
      'children',
      'Use `stopChild` on those that are done, or put a level of children in between.',
    );
  if (timers.filter(({ from, sentAt }) => !from && sentAt === undefined).length > limits.timersPerActor)
    refuse(limits.timersPerActor, 'delayed events', 'Cancel some.');
}
