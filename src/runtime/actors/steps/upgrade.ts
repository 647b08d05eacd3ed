import { createActor, type AnyMachineSnapshot, type AnyStateMachine, type AnyStateNode } from 'xstate';
import { isWithin } from '../../engine/actor-kind.js';
import { INLINE_INVOKE, type Chart } from '../charts/charts.js';
import {
  activeNodes,
  childRefsOf,
  delaysOf,
  invocationsOf,
  lacking,
  orphanedTimers,
} from '../charts/states.js';
import { isSpent, misfit, revive } from './machine-step.js';
import type { Outcome } from './outcome.js';
import { unpack } from './packing.js';
import { referenceTo, withTimer, type Child, type SavedActor } from './saved-actor.js';
import type { Frame, TreeStep } from './tree-step.js';

const MIGRATE = { type: 'migrate' };

/**
 * The step that brings an actor up to its machine as that is now: the user's migration, if the version has risen, and
 * then whatever its state needs and lacks. No entry action of that state runs. Throws `actor_damaged`.
 */
export function upgrade(step: TreeStep, actor: SavedActor, chart: Chart): Outcome {
  const { row, saved } = actor;
  try {
    const { value, context } = unpack(saved, step.refs);
    const moved = (row.version < chart.version && chart.migrate?.({ value, context }, row.version)) || saved;
    const bare = { ...saved, value: moved.value, context: moved.context, marks: undefined };
    const { kept, orphans } = adoptChildren(saved.children, revive(chart, bare, step.refs), chart);
    const snapshot = revive(chart, { ...bare, children: kept }, step.refs);
    const ended = orphanedTimers(snapshot, actor.timers);
    const timers = actor.timers.filter((timer) => !ended.includes(timer));
    const stepper = {
      actor: referenceTo(actor),
      chart,
      saved: { ...saved, children: kept },
      timers,
      before: snapshot,
    };
    return step.take(stepper, (frame) => {
      if (snapshot.status !== 'active') return snapshot;
      for (const orphan of orphans) step.stop(frame, orphan);
      const missing = lacking(snapshot, timers).filter((name) => !isSpent(name, saved, snapshot));
      return settle(begin(snapshot, missing, frame, step.at), row.state, frame);
    });
  } catch (cause) {
    throw misfit(row, cause);
  }
}

/** An invoked child goes on under the invocation that has its logic, even if its state has been renamed. */
function adoptChildren(children: Record<string, Child>, snapshot: AnyMachineSnapshot, chart: Chart) {
  if (snapshot.status !== 'active') return { kept: children, orphans: [] };
  const orphans = new Set(Object.values(children).filter(({ isInvoked }) => isInvoked));
  const kept = Object.values(children).filter((child) => !orphans.has(child));
  const invocations = new Set(invocationsOf(snapshot).map(({ id, src }) => ({ name: id, src: String(src) })));
  type Invocation = Pick<Child, 'name' | 'src'>;

  const isSame = (child: Child, { name, src }: Invocation) => child.name === name && child.src === src;
  const hasSameLogic = (child: Child, { src }: Invocation) => child.src === src;
  // Inline logic has no name but that of its state. It is taken for the same if nothing else could be.
  const isOnlyInline = (child: Child, { name, src }: Invocation) => {
    const logic = chart.logic.get(src);
    return (
      [child.src, src].every((one) => one.startsWith(INLINE_INVOKE)) &&
      (logic?.type === 'chart' ? logic.kind === child.kind : !child.kind.includes('/')) &&
      (child.name === name || (orphans.size === 1 && invocations.size === 1 && !chart.logic.has(child.src)))
    );
  };
  for (const fits of [isSame, hasSameLogic, isOnlyInline]) {
    for (const invocation of invocations) {
      const child = [...orphans].find((one) => fits(one, invocation));
      if (!child) continue;
      kept.push({ ...child, ...invocation });
      orphans.delete(child);
      invocations.delete(invocation);
    }
  }
  return { kept: Object.fromEntries(kept.map((child) => [child.name, child])), orphans };
}

/** Starts those of the state's delays and invocations. */
function begin(
  snapshot: AnyMachineSnapshot,
  missing: string[],
  frame: Frame,
  at: number,
): AnyMachineSnapshot {
  const { machine } = frame.chart;
  const context: unknown = snapshot.context;
  const args = { context, event: MIGRATE, self: frame.scope.self };
  const delays = new Map(delaysOf(snapshot).map(({ eventType, delay }) => [eventType, delay]));
  for (const [id, delay] of delays) {
    if (missing.includes(id))
      frame.timers = withTimer(frame.timers, {
        id,
        dueAt: at + delayMs(machine, delay, args),
        event: { type: id },
      });
  }
  const children = { ...childRefsOf(snapshot) };
  for (const { id, src, systemId, input, onSnapshot } of invocationsOf(snapshot)) {
    // The step finds the logic by `src`, and takes the place of whichever is given here.
    const options = { id, src: String(src), systemId, parent: args.self, syncSnapshot: !!onSnapshot };
    if (missing.includes(id))
      children[id] = createActor(machine, { input: valueOf(input, args), ...options });
  }
  return Object.assign(snapshot, { children });
}

function delayMs(machine: AnyStateMachine, delay: unknown, args: object): number {
  const delays: Record<string, unknown> = machine.implementations.delays;
  const ms = valueOf(typeof delay === 'string' ? delays[delay] : delay, args);
  if (typeof ms === 'number' && Number.isFinite(ms)) return ms;
  throw new RangeError(`its delay "${String(delay)}" is ${String(ms)}`);
}

/** XState takes a value, or a function that gives one. */
const valueOf = (given: unknown, args: object): unknown =>
  typeof given === 'function' ? Reflect.apply(given, undefined, [args]) : given;

/** Takes the `always` transitions of the state, and the `onDone` of each that the migration has completed. */
function settle(
  arrived: AnyMachineSnapshot,
  oldState: string,
  { chart: { machine }, scope }: Frame,
): AnyMachineSnapshot {
  const nodes = activeNodes(arrived);
  const activeIn = (node: AnyStateNode) => nodes.filter(({ parent }) => parent === node);
  const isComplete = (node: AnyStateNode): boolean =>
    node.type === 'parallel'
      ? activeIn(node).every(isComplete)
      : node.type === 'final' || activeIn(node).some(({ type }) => type === 'final');
  const isNew = (node: AnyStateNode): boolean =>
    node.type === 'final' ? !isWithin(oldState, node.path.join('.')) : activeIn(node).some(isNew);
  const context: unknown = arrived.context;
  const doneEvent = (node: AnyStateNode) => ({
    type: `xstate.done.state.${node.id}`,
    output: valueOf(activeIn(node).find(({ type }) => type === 'final')?.output, {
      context,
      event: MIGRATE,
      self: scope.self,
    }),
  });

  if (isComplete(machine.root)) {
    const output = valueOf(machine.root.output, {
      context,
      event: doneEvent(machine.root),
      self: scope.self,
    });
    return Object.assign(arrived, { status: 'done', output });
  }
  const completed = nodes.filter((node) => node.type !== 'final' && isComplete(node) && isNew(node));
  const innermostFirst = completed.toSorted((one, other) => other.path.length - one.path.length);
  // XState takes no transition for its own first event, and goes straight on to those that need none.
  return [{ type: 'xstate.init' }, ...innermostFirst.map(doneEvent)].reduce<AnyMachineSnapshot>(
    (snapshot, event) =>
      snapshot.status === 'active' ? machine.transition(snapshot, event, scope) : snapshot,
    arrived,
  );
}
