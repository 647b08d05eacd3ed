import type { AnyEventObject, AnyMachineSnapshot } from 'xstate';
import { HandraiseError, toError } from '../../../base/error.js';
import { fromJsonText } from '../../../base/json-text.js';
import { damagedActor, statePath } from '../../engine/actor-codec.js';
import { restore } from '../../engine/step.js';
import type { ActorRow } from '../../engine/store.js';
import type { Chart } from '../charts/charts.js';
import { delaysOf, invocationsOf, lacking, orphanedTimers, type Delay } from '../charts/states.js';
import type { Outcome } from './outcome.js';
import { unpack } from './packing.js';
import type { Refs } from './references.js';
import {
  childrenOf,
  referenceTo,
  type Child,
  type Message,
  type Saved,
  type SavedActor,
} from './saved-actor.js';
import type { TreeStep } from './tree-step.js';

const ADVICE =
  'To change a machine that has stored actors, raise its `version`, and move them with `migrate`.';

/** For an actor that its machine no longer fits. */
export const misfit = (row: ActorRow, cause: unknown): HandraiseError => damagedActor(row, cause, ADVICE);

export function tooNew({ kind, id, version }: ActorRow, chart: Chart): HandraiseError {
  return new HandraiseError(
    'unsupported_machine',
    `Cannot use ${kind} ${id} here: it was written by version ${version} of its machine, and this process has ` +
      `version ${chart.version}. The actor is sound, and a process that has the newer machine goes on with it.`,
  );
}

/** Its context and output get their references and errors back. It changes `saved`. */
export function revive({ machine }: Chart, saved: Saved, refs: Refs): AnyMachineSnapshot {
  const snapshot: AnyMachineSnapshot = restore(machine, unpack(saved, refs));
  const made = childRefs.get(refs) ?? new WeakMap<Saved['children'], object>();
  const children = made.get(saved.children) ?? refsTo(saved.children, refs);
  childRefs.set(refs, made.set(saved.children, children));
  return Object.assign(snapshot, { children });
}

/**
 * XState never changes a snapshot's `children` in place, so one step after another can share them. They are kept by
 * tree first, or a cached row would keep its whole tree in memory.
 */
const childRefs = new WeakMap<Refs, WeakMap<Saved['children'], object>>();

const refsTo = (children: Saved['children'], refs: Refs): object =>
  Object.fromEntries(Object.values(children).map((child) => [child.name, refs.to(child)]));

/** The actor's children, once it has heard of that one's end. */
function withEnded(
  { children, unlisted }: Saved,
  child: Child,
  refs: Refs,
): Pick<Saved, 'children' | 'unlisted'> {
  if (children[child.name] !== child) return { children, unlisted: unlisted?.filter((one) => one !== child) };
  const changed = { ...children, [child.name]: { hasEnded: true as const, ...child } };
  const made = childRefs.get(refs);
  const same = made?.get(children);
  if (same) made?.set(changed, same);
  return { children: changed, unlisted };
}

/** The snapshot of an actor that has the machine's own version. Throws `actor_damaged` if that no longer fits. */
export function snapshotOf({ row, saved, timers }: SavedActor, chart: Chart, refs: Refs): AnyMachineSnapshot {
  try {
    const snapshot = revive(chart, saved, refs);
    if (statePath(snapshot) !== row.state)
      throw new Error(`it is listed as "${row.state}", and its snapshot disagrees`);
    const [orphan] = orphanedTimers(snapshot, timers);
    if (orphan)
      throw new Error(`state "${row.state}" no longer has the delay that it waits on, ${orphan.id}`);
    return snapshot;
  } catch (cause) {
    throw misfit(row, cause);
  }
}

/** Whether the machine has gained a delay or an invocation in the actor's state, or has lost an invocation. */
export function isBehind({ saved, timers }: SavedActor, snapshot: AnyMachineSnapshot): boolean {
  if (saved.status !== 'active') return false;
  const invocations = invocationsOf(snapshot);
  const isOrphan = ({ name, src, isInvoked }: Child) =>
    isInvoked && !invocations.some((one) => one.id === name && one.src === src);
  return (
    lacking(snapshot, timers).some((name) => !isSpent(name, saved, snapshot)) ||
    Object.values(saved.children).some(isOrphan)
  );
}

/** The first release kept no record, so there a delay counts as spent if it could have fired and left the state active. */
export function isSpent(name: string, { spent }: Saved, snapshot: AnyMachineSnapshot): boolean {
  if (spent) return spent.includes(name);
  const transitions = delaysOf(snapshot).filter(({ eventType }) => eventType === name);
  const staysIn = ({ guard, target, source, reenter }: Delay) =>
    guard !== undefined ||
    (!reenter && (target ?? []).every(({ path }) => source.path.every((key, at) => path[at] === key)));
  return transitions.length > 0 && transitions.every(staysIn);
}

/** The child whose news the message is, unless that is a child no longer. */
export function senderOfNews({ from }: Pick<Message, 'from'>, saved: Saved): Child | undefined {
  return childrenOf(saved).find(({ id, hasEnded }) => id === from?.id && !hasEnded);
}

interface Delivery {
  actor: SavedActor;
  chart: Chart;
  snapshot: AnyMachineSnapshot;
  message: Message;
  /** Makes an XState snapshot of the one that a child's news carries. */
  snapshotInNews(child: Child, sent: unknown): unknown;
}

/** The step that a message, a timer or an event leads to. `actor.timers` must no longer have it. */
export function takeMessage(step: TreeStep, delivery: Delivery): Outcome {
  const { actor, chart, snapshot, message } = delivery;
  const { event: sent } = unpack(fromJsonText<Message>(JSON.stringify(message)), step.refs);
  const child = message.news && senderOfNews(message, actor.saved);
  const event: AnyEventObject = { at: step.at, ...sent };
  if (child) addressNews(event, child, delivery);
  try {
    const stepper = {
      actor: referenceTo(actor),
      chart,
      saved:
        child && message.news !== 'snapshot'
          ? { ...actor.saved, ...withEnded(actor.saved, child, step.refs) }
          : actor.saved,
      timers: actor.timers,
      before: snapshot,
    };
    return step.take(stepper, ({ scope }) => chart.machine.transition(snapshot, event, scope));
  } catch (error) {
    if (!child || message.news !== 'error' || error !== event.error) throw error;
    throw new UnhandledFailure(child, error);
  }
}

/** A child has failed, and its parent has no `onError` for that. */
export class UnhandledFailure extends Error {
  constructor({ src }: Child, cause: unknown) {
    super(`"${src}" failed, and no \`onError\` takes that: ${toError(cause).message}`, { cause });
  }
}

/** A child goes by the name that it has now, which a migration may have changed. */
function addressNews(event: AnyEventObject, child: Child, delivery: Delivery): void {
  const { news } = delivery.message;
  if (news === 'snapshot') {
    Object.assign(event, {
      type: `xstate.snapshot.${child.name}`,
      snapshot: delivery.snapshotInNews(child, event.snapshot),
    });
    return;
  }
  Object.assign(event, { type: `xstate.${news}.actor.${child.name}`, actorId: child.name });
  const { lostOutput }: { type: string; lostOutput?: string } = event;
  if (lostOutput === undefined) return;
  // Many machines never look at an output, and their work must not count as failed for it.
  const get = () => {
    throw new HandraiseError(
      'invalid_argument',
      `The output of "${child.src}" could not be kept: ${lostOutput}`,
    );
  };
  Object.defineProperty(event, 'output', { get });
}
