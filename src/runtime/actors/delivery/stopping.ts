import { keyOf } from '../../engine/actor-kind.js';
import type { ActorName } from '../../engine/store.js';
import type { Transaction } from '../../engine/transaction.js';
import { activityKind, isActivity } from '../invoked/activity-kind.js';
import { leaveRequest } from '../invoked/requests.js';
import type { Packed } from '../steps/packing.js';
import {
  amend,
  childrenOf,
  readSaved,
  withoutThoseBelow,
  type Change,
  type Child,
  type Registry,
  type SavedActor,
} from '../steps/saved-actor.js';
import { mayHaveRegistry } from './relatives.js';
import { withdrawQuestions } from './stuck.js';

// Stopping takes no step of a machine, and runs no exit action, as in XState. So any process can do it.

/** Gives `true` if it will stop the actor itself, once the step that the actor is in has been carried out. */
export type StopLater = (actor: ActorName) => boolean;

/** Stops a child, and all below it. */
export async function stopChild(
  tx: Transaction,
  child: ActorName & Pick<Child, 'hasEnded'>,
  later?: StopLater,
): Promise<void> {
  if (child.hasEnded || later?.(child)) return;
  try {
    const row = await tx.row(child);
    if (!row) return;
    if (!isActivity(row))
      return await end(tx, readSaved(row), { status: 'stopped' }, { event: 'xstate.stop' }, later);
    const activity = await tx.decode(activityKind, row);
    const { follows } = activity.snapshot.context;
    await (follows ? leaveRequest(tx, activity, follows) : tx.send(activity, { type: 'stop' }));
  } catch (error) {
    tx.skipIfDamaged(error);
  }
}

/** Ends an actor that has not reached a final state. */
export async function end(
  tx: Transaction,
  actor: SavedActor,
  { marks: added = [], ...ending }: Packed<{ status: 'stopped' | 'error'; error?: unknown }>,
  change: Change,
  later?: StopLater,
): Promise<void> {
  const { saved, timers } = actor;
  // One that is done may still have to tell its parent, who no longer listens.
  if (saved.status !== 'active' && timers.length === 0) return;
  const status = saved.status === 'done' && ending.status === 'stopped' ? 'done' : ending.status;
  const marks = [...(saved.marks ?? []), ...added];
  amend(
    tx,
    actor,
    { saved: { ...saved, ...ending, status, marks: marks.length > 0 ? marks : undefined }, timers: [] },
    change,
  );
  await withdrawQuestions(tx, timers, []);
  for (const child of childrenOf(saved)) await stopChild(tx, child, later);
}

/** Takes an actor that has ended, and all below it, out of the root's `systemId`s, and puts others in. */
export async function updateRegistry(
  tx: Transaction,
  root: ActorName,
  ended: readonly string[],
  added: Registry = {},
): Promise<void> {
  const row = await tx.row(root);
  if (!row || (!mayHaveRegistry(row) && Object.keys(added).length === 0)) return;
  const actor = readSaved(row);
  const system = withoutThoseBelow({ ...actor.saved.system, ...added }, new Set(ended));
  const keysOf = (registry: Registry = {}) =>
    JSON.stringify(Object.entries(registry).map(([name, one]) => [name, keyOf(one)]));
  if (keysOf(system) === keysOf(actor.saved.system)) return;
  const saved = { ...actor.saved, system: Object.keys(system).length > 0 ? system : undefined };
  amend(tx, actor, { saved }, { event: 'handraise.register' });
}
