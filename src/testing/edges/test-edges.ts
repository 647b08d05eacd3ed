import {
  StateMachine,
  type AnyEventObject,
  type AnyStateMachine,
  type ContextFrom,
  type EmittedFrom,
  type EventFromLogic,
  type InputFrom,
  type SnapshotFrom,
} from 'xstate';
import * as z from 'zod';
import { durationArgument, functionArgument, parseArgument } from '../../base/arguments.js';
import type { Duration } from '../../base/duration.js';
import { HandraiseError, toError } from '../../base/error.js';
import { ChartModel } from './chart-model.js';
import { planPaths, shrink } from './paths.js';
import { isEvent, pathTo, type Failure, type Position, type Stimulus } from './position.js';
import { coverageError, systemError } from './report.js';

type WithoutTime<E> = E extends { at: number } ? Omit<E, 'at'> : E;

/** One of the chart's own, or one that ends an invoked actor. The chart gets it with the time as `at`. */
export type ChartEvent<M extends AnyStateMachine> =
  | WithoutTime<EventFromLogic<M>>
  | { type: `xstate.done.actor.${string}`; output?: unknown }
  | { type: `xstate.error.actor.${string}`; error?: unknown };

/** An event, or a wait that need not end at a timer. */
export type ChartStep<M extends AnyStateMachine> = ChartEvent<M> | { wait: Duration };

/** How a path has come to where it is. `now` starts where a virtual clock does. */
export interface PathSoFar<M extends AnyStateMachine> {
  input: InputFrom<M>;
  past: readonly ChartStep<M>[];
  now: number;
}

/** Each method may be async. A throw from any of them fails the path. */
export interface SystemUnderTest<M extends AnyStateMachine> {
  /** Makes the event happen. */
  send(event: ChartEvent<M>): unknown;
  /** Lets time pass. A chart with timers needs it. */
  advance?(ms: number): unknown;
  /** Throws unless the system is as the chart is. It is called at the start, and after each step. */
  check(snapshot: SnapshotFrom<M>, step: { edges: string[]; emitted: EmittedFrom<M>[] }): unknown;
  /** Called as the path ends, even if it has failed. */
  stop?(): unknown;
}

export interface EdgeTest<M extends AnyStateMachine> {
  /** Makes a new system, for each path. */
  start(input: InputFrom<M>): SystemUnderTest<M> | PromiseLike<SystemUnderTest<M>>;
  /** What can be done to the system: enough to take each branch. Timers need no listing. */
  events:
    | readonly ChartStep<M>[]
    | ((snapshot: SnapshotFrom<M>, path: PathSoFar<M>) => readonly ChartStep<M>[]);
  /** The inputs that paths start from. */
  inputs?: readonly InputFrom<M>[];
  /** The part of a context that tells states apart. Leave out logs and ids, or the search has no end. */
  essence?(context: ContextFrom<M>, path: PathSoFar<M>): unknown;
  /** The events that the system sends its chart by itself, within the step of this one. */
  followUp?(event: ChartEvent<M>, emitted: EmittedFrom<M>[]): readonly ChartEvent<M>[];
  /** Whether a path may wait for the soonest timer here. By default, always. */
  waitsForTimer?(snapshot: SnapshotFrom<M>, path: PathSoFar<M>): boolean;
  /** The names of the edges that no path can take. The list must be exact. */
  unreachable?: readonly string[];
  /** How many states are searched. By default 10,000. */
  limit?: number;
}

export interface EdgeCoverage {
  /** The names of the edges that were taken, in the chart's order. */
  covered: string[];
  /** How many edges the chart has. */
  total: number;
  paths: number;
  steps: number;
}

const step = z.union([z.looseObject({ type: z.string() }), z.strictObject({ wait: durationArgument })]);
const edgeTest = z.strictObject({
  start: functionArgument,
  events: z.union([z.array(z.unknown()), functionArgument], 'must be a list, or a function that gives one'),
  inputs: z.array(z.unknown()).min(1).optional(),
  essence: functionArgument.optional(),
  followUp: functionArgument.optional(),
  waitsForTimer: functionArgument.optional(),
  unreachable: z.array(z.string()).optional(),
  limit: z.int().positive().optional(),
});
/** Steps are checked but not copied, since the system gets the very objects that were listed. */
const steps = z.array(
  z.custom<Stimulus>(
    (value) => step.safeParse(value).success,
    'must be an event, such as { type: "go" }, or a wait, such as { wait: "5s" }',
  ),
);
const systemUnderTest = z.looseObject({ send: functionArgument, check: functionArgument });
const machineArgument = z.custom((value) => value instanceof StateMachine, 'must be an XState machine');

/**
 * Takes every transition of the chart, guarded branches and timers included, and checks the system after each
 * step. Rejects with the shortest failing path, or with the edges that no path takes.
 * @example
 * await testEdges(doorMachine, {
 *   events: [{ type: 'open' }, { type: 'close' }],
 *   start() {
 *     const door = new Door();
 *     return { send: (event) => door.handle(event), check: ({ value }) => assert.equal(door.state, value) };
 *   },
 * });
 */
export function testEdges<M extends AnyStateMachine>(
  machine: M,
  test: EdgeTest<NoInfer<M>>,
): Promise<EdgeCoverage>;
export async function testEdges(
  machine: AnyStateMachine,
  test: EdgeTest<AnyStateMachine>,
): Promise<EdgeCoverage> {
  parseArgument(machineArgument, machine, 'the machine');
  parseArgument(edgeTest, test, 'the test');
  const { inputs = [undefined], unreachable = [], limit = 10_000 } = test;
  const model = modelOf(machine, test);
  const starts = inputs.map((input) => model.start(input));
  const { ends, nearest, wasCutShort } = planPaths(model, starts, limit);

  for (const end of ends) {
    const failure = await walk(end, test);
    if (failure) throw systemError(await shrink(failure, { model, nearest, replay: (to) => walk(to, test) }));
  }

  const taken = new Set(ends.flatMap(pathTo).flatMap(({ edges }) => edges));
  const untaken = model.edges.filter((edge) => !taken.has(edge));
  const gaps = coverageError({
    // A search that was cut short cannot show that anything is out of reach.
    missed: untaken.filter((edge) => wasCutShort || !unreachable.includes(edge)),
    wronglyListed: unreachable.filter((edge) => !untaken.includes(edge)),
    cutShortAt: wasCutShort ? limit : undefined,
  });
  if (gaps) throw gaps;
  return {
    covered: model.edges.filter((edge) => taken.has(edge)),
    total: model.edges.length,
    paths: ends.length,
    steps: ends.reduce((sum, { past }) => sum + past.length, 0),
  };
}

function modelOf(machine: AnyStateMachine, test: EdgeTest<AnyStateMachine>): ChartModel {
  const { events } = test;
  return new ChartModel(machine, {
    events({ snapshot, input, past, now }) {
      const offered = typeof events === 'function' ? events(snapshot, { input, past, now }) : events;
      return parseArgument(steps, offered, 'events');
    },
    essence: ({ snapshot: { context }, input, past, now }): unknown =>
      test.essence ? test.essence(context, { input, past, now }) : context,
    followUp(event, emitted) {
      const next: readonly AnyEventObject[] | undefined = test.followUp?.(event, emitted);
      return next ?? [];
    },
    waitsForTimer: ({ snapshot, input, past, now }) =>
      test.waitsForTimer?.(snapshot, { input, past, now }) ?? true,
  });
}

async function walk(end: Position, test: EdgeTest<AnyStateMachine>): Promise<Failure | undefined> {
  const system = await test.start(end.input);
  parseArgument(systemUnderTest, system, 'the system');
  const path = pathTo(end);
  try {
    if (!system.advance && path.some(needsClock)) {
      throw new HandraiseError(
        'invalid_argument',
        'Time passes in this chart, so the system needs `advance(ms)`. Give it a virtual clock to move.',
      );
    }
    for (const at of path) {
      try {
        await take(at, system);
      } catch (error) {
        return { at, error };
      }
    }
    return undefined;
  } finally {
    await system.stop?.();
  }
}

const needsClock = ({ firedTimer, now, previous }: Position) => firedTimer || now !== (previous?.now ?? now);

async function take(to: Position, system: SystemUnderTest<AnyStateMachine>): Promise<void> {
  const { previous = to, snapshot, edges, emitted } = to;
  const stimulus = to.past.at(-1);
  if (stimulus && isEvent(stimulus)) await system.send(stimulus);

  let ms = to.now - previous.now;
  // A timer that fires early leads to the right state too, so the system is checked just before it is due.
  if (ms > 1 && previous.timers[0]?.dueAt === to.now) {
    await system.advance?.(ms - 1);
    try {
      await system.check(previous.snapshot, { edges: [], emitted: [] });
    } catch (cause) {
      throw new Error(`It had changed 1 ms before the timer was due: ${toError(cause).message}`, { cause });
    }
    ms = 1;
  }
  if (needsClock(to)) await system.advance?.(ms);
  await system.check(snapshot, { edges, emitted });
}
