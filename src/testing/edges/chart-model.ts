import type {
  AnyEventObject,
  AnyMachineSnapshot,
  AnyStateMachine,
  AnyStateNode,
  AnyTransitionDefinition,
} from 'xstate';
import { durationMs } from '../../base/duration.js';
import { HandraiseError } from '../../base/error.js';
import { START_OF_TESTS } from '../virtual-clock.js';
import { observe, type Observation } from './observe.js';
import { isEvent, type Position, type Stimulus } from './position.js';
import { chartError } from './report.js';

/** Counts events and timers together. Only a loop gets this far. */
const MOST_EVENTS_IN_A_STEP = 10_000;

export interface ModelOptions {
  events(position: Position): readonly Stimulus[];
  essence(position: Position): unknown;
  followUp(event: AnyEventObject, emitted: AnyEventObject[]): readonly AnyEventObject[];
  waitsForTimer(position: Position): boolean;
}

/** Simulates a chart with its timers. A timer fires only when it is the soonest, as in a real system. */
export class ChartModel {
  readonly edges: readonly string[];
  readonly #machine: AnyStateMachine;
  readonly #options: ModelOptions;
  readonly #names: Map<AnyTransitionDefinition, string>;
  readonly #next = new WeakMap<Position, Position[]>();

  constructor(machine: AnyStateMachine, options: ModelOptions) {
    this.#machine = machine;
    this.#options = options;
    this.#names = edgesOf(machine);
    this.edges = [...this.#names.values()];
  }

  start(input: unknown): Position {
    const now = START_OF_TESTS;
    const first = observe([], now, (scope) => this.#machine.getInitialSnapshot(scope, input));
    const { snapshot } = first;
    const start = { input, snapshot, timers: [], now, past: [], ...emptyRecord() };
    this.#record(start, first);
    this.#passTime(start, 0);
    return start;
  }

  /** Where each event that is on offer leads, and then the wait for the soonest timer. */
  next(from: Position): Position[] {
    const next = this.#next.get(from) ?? this.#stimuliAt(from).map((stimulus) => this.#step(from, stimulus));
    this.#next.set(from, next);
    return next;
  }

  /** Equal for positions that have the same future. */
  keyOf(position: Position): string {
    const { snapshot, timers, now } = position;
    const plain: { value: unknown; historyValue: Record<string, { id: string }[]> } = snapshot;
    return JSON.stringify(
      [
        plain.value,
        Object.values(plain.historyValue).map((states) => states.map(({ id }) => id)),
        timers.map(({ event, dueAt }) => [event.type, dueAt - now]),
        this.#options.essence(position),
      ],
      toJsonValue,
    );
  }

  #stimuliAt(position: Position): readonly Stimulus[] {
    const { snapshot, timers, now } = position;
    if (snapshot.status !== 'active') return [];
    const events = this.#options.events(position);
    const [timer] = timers;
    return timer && this.#options.waitsForTimer(position) ? [...events, { wait: timer.dueAt - now }] : events;
  }

  #step(previous: Position, stimulus: Stimulus): Position {
    const { input, snapshot, timers, now } = previous;
    const past = [...previous.past, stimulus];
    const to: Position = { input, snapshot, timers, now, past, previous, ...emptyRecord() };
    const waitMs = isEvent(stimulus) ? 0 : durationMs(stimulus.wait, 'wait');
    try {
      if (isEvent(stimulus)) this.#send(to, stimulus);
      this.#passTime(to, waitMs);
    } catch (error) {
      throw chartError({ at: to, error });
    }
    if (to.edges.length === 0 && isEvent(stimulus) && isHandled(snapshot, stimulus))
      to.refusal = JSON.stringify([snapshot.value, stimulus.type]);
    return to;
  }

  #passTime(position: Position, ms: number): void {
    const until = position.now + ms;
    for (let count = 0; position.snapshot.status === 'active'; count++) {
      const [timer, ...later] = position.timers;
      if (!timer || timer.dueAt > until) break;
      if (count === MOST_EVENTS_IN_A_STEP) throw loopError(timer.event);
      Object.assign(position, { timers: later, now: timer.dueAt, firedTimer: true });
      this.#send(position, timer.event);
    }
    position.now = until;
  }

  #send(position: Position, first: AnyEventObject): void {
    const queue = [first];
    for (const event of queue) {
      const { snapshot, timers, now } = position;
      if (snapshot.status !== 'active') return;
      if (queue.length > MOST_EVENTS_IN_A_STEP) throw loopError(event);
      const seen = observe(timers, now, (scope) =>
        this.#machine.transition(snapshot, { at: now, ...event }, scope),
      );
      this.#record(position, seen);
      queue.push(...this.#options.followUp(event, seen.emitted));
    }
  }

  #record(position: Position, { snapshot, timers, emitted, taken }: Observation): void {
    Object.assign(position, { snapshot, timers });
    position.emitted.push(...emitted);
    position.edges.push(...taken.flatMap((edge) => this.#names.get(edge) ?? []));
  }
}

/** The record of a step, before the step is taken. */
const emptyRecord = () => ({ edges: [], emitted: [], firedTimer: false });

const isHandled = ({ _nodes }: AnyMachineSnapshot, { type }: AnyEventObject) =>
  _nodes.some(({ transitions }) => transitions.has(type));

/** JSON alone would make all sets and maps alike. */
function toJsonValue(_: string, value: unknown): unknown {
  if (value instanceof Set || value instanceof Map) return [...value];
  return typeof value === 'bigint' ? String(value) : value;
}

function loopError({ type }: AnyEventObject): HandraiseError {
  return new HandraiseError(
    'limit_exceeded',
    `One step has led to ${MOST_EVENTS_IN_A_STEP.toLocaleString('en')} events, which is the limit. The last was "${type}": look there for a loop of timers or follow-ups.`,
  );
}

/** Every transition that the chart declares, with a name such as `pending: approve #2 [isSafe] -> approved`. */
export function edgesOf(machine: AnyStateMachine): Map<AnyTransitionDefinition, string> {
  const lists = statesWithin(machine.root).flatMap((state) => [
    ...state.transitions.values(),
    state.always ?? [],
  ]);
  return new Map(
    lists.flatMap((branches) =>
      branches.map((edge, i) => [edge, nameOf(edge, branches.length > 1 ? `#${i + 1}` : '')] as const),
    ),
  );
}

/** The state and all that lie within it. */
export function statesWithin(state: AnyStateNode): AnyStateNode[] {
  return [state, ...Object.values(state.states).flatMap(statesWithin)];
}

export const triggerOf = ({ type }: { type: string }): string =>
  type.replace(/^xstate\.after\.([^.]+).*/, 'after $1') || 'always';

function nameOf({ source, eventType, guard, target }: AnyTransitionDefinition, branch: string): string {
  const guardName = typeof guard === 'object' ? guard.type : typeof guard === 'string' && guard;
  return [
    `${pathOf(source)}:`,
    triggerOf({ type: String(eventType) }),
    branch,
    guardName && `[${guardName}]`,
    target && `-> ${target.map(pathOf).join(' & ')}`,
  ]
    .filter(Boolean)
    .join(' ');
}

const pathOf = ({ path, id }: AnyStateNode) => path.join('.') || id;
