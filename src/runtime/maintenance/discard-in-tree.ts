import { activityKind, isActivity } from '../actors/invoked/activity-kind.js';
import { endingOf, post } from '../actors/delivery/messages.js';
import { childrenOf, readSaved } from '../actors/steps/saved-actor.js';
import { stopChild, updateRegistry } from '../actors/delivery/stopping.js';
import { parentOf, rootOfRow, rowsBelow } from '../actors/tree-rows.js';
import { keyOf, statesTagged, type ActorKind } from '../engine/actor-kind.js';
import { actorPages } from '../engine/pages.js';
import type { ActorName, ActorRow } from '../engine/store.js';
import type { Transaction } from '../engine/transaction.js';
import { promptKind } from '../prompts/prompt-kind.js';

// A damaged row cannot say who waits for it, so they are searched for.

const FOLLOWING = ['due', 'waiting', ...statesTagged(activityKind.machine, 'left')];
const OVER = ['finished', 'left'].flatMap((tag) => statesTagged(activityKind.machine, tag));
const OPEN_PROMPTS = statesTagged(promptKind.machine, 'open');

/** For a user's actor or an activity: stops all below it, withdraws its prompts, and fails it in its parent's eyes. */
export async function leaveTree(tx: Transaction, row: ActorRow): Promise<void> {
  const root = rootOfRow(row);
  const see = async (other: ActorRow) => {
    const parent = await parentOf(tx, other);
    const isBelow = parent && keyOf(parent) === keyOf(row);
    if (isBelow && !(isActivity(other) && OVER.includes(other.state))) await stopChild(tx, other);
    else if (!isActivity(other)) await tellOfLoss(tx, other, row, row);
  };
  const top = await tx.row(root);
  const others = top ? [top] : [];
  for await (const page of rowsBelow(tx, root)) others.push(...page);
  for (const other of others)
    if (other.createdSeq !== row.createdSeq && other.snapshot.includes(JSON.stringify(row.id)))
      await see(other).catch((error: unknown) => tx.skipIfDamaged(error));
  if (row.key !== null)
    await updateRegistry(tx, root, [row.id]).catch((error: unknown) => tx.skipIfDamaged(error));

  for (const { id } of await rowsNaming(tx, promptKind, OPEN_PROMPTS, row)) {
    const withdraw = async () => {
      const prompt = await tx.get(promptKind, id);
      if (prompt?.watchers?.every((watcher) => keyOf(watcher) === keyOf(row)))
        await tx.send(prompt, { type: 'cancel', reason: 'The actor that asked was discarded.' });
    };
    await withdraw().catch((error: unknown) => tx.skipIfDamaged(error));
  }
}

/** For a prompt or a task: fails each invocation that waits for its outcome. */
export async function releaseFollowers(tx: Transaction, row: ActorRow): Promise<void> {
  const release = async (follower: ActorRow) => {
    const activity = await tx.decode(activityKind, follower);
    const { follows, work } = activity.snapshot.context;
    if (follows?.id !== row.id) return;
    if (follows.as === 'earlier') {
      await tx.send(activity, { type: 'observe', phase: 'finished' });
      return;
    }
    await tx.send(activity, { type: 'stop' });
    const parent = await tx.row(work.parent);
    if (parent) await tellOfLoss(tx, parent, follower, row);
  };
  for (const follower of await rowsNaming(tx, activityKind, FOLLOWING, row))
    await release(follower).catch((error: unknown) => tx.skipIfDamaged(error));
}

/** Does nothing unless the parent waits for that child. With no `onError`, it is then stuck, and so in the inbox. */
async function tellOfLoss(tx: Transaction, parent: ActorRow, { id }: ActorName, lost: ActorName) {
  const child = childrenOf(readSaved(parent).saved).find((one) => one.id === id && !one.hasEnded);
  if (!child) return;
  const message = `${lost.kind} ${lost.id} was damaged, and was discarded. Its work may have been done.`;
  const error = { name: 'ActorDiscarded', message, code: 'actor_discarded' };
  await post(tx, parent, endingOf(child, 'error', { error, marks: [{ path: ['error'] }] }, tx.at));
}

async function rowsNaming(tx: Transaction, { machine }: ActorKind, states: string[], { id }: ActorName) {
  const found: ActorRow[] = [];
  for await (const page of actorPages(
    { findActors: (query) => tx.rows(query) },
    { kind: machine.id, states },
  ))
    found.push(...page.filter(({ snapshot }) => snapshot.includes(JSON.stringify(id))));
  return found;
}
