import type { ActorName, ActorRow } from '../engine/store.js';
import type { ActorSystem } from './actor-system.js';
import { end } from './delivery/stopping.js';
import { amend, readSaved } from './steps/saved-actor.js';
import { rowsBelow } from './tree-rows.js';

/**
 * Stops a tree, which withdraws its prompts and aborts its activities, and then removes it. If that is cut short,
 * the root is left stopped, and deleting it again finishes the job. Gives whether there was one.
 */
export async function deleteTree(system: ActorSystem, root: ActorName, by: string): Promise<boolean> {
  const { engine, context } = system;
  const stopped = await system.execute(async (_, tx) => {
    const row = await tx.row(root);
    if (!row) return undefined;
    const actor = readSaved(row);
    if (actor.saved.status === 'active')
      await end(tx, actor, { status: 'stopped' }, { event: 'handraise.delete', by });
    else amend(tx, actor, {}, { event: 'handraise.delete', by });
    return row;
  });
  if (!stopped) return false;

  const reader = await engine.read();
  const upkeep = await context.store.openUpkeep();
  try {
    for await (const page of rowsBelow(reader, root))
      await upkeep.amend(async (locked) => ({ removedActors: await ifStillThere(locked, stopped, page) }));
    await upkeep.amend(async (locked) => ({ removedActors: await ifStillThere(locked, stopped, [stopped]) }));
  } finally {
    upkeep.close();
  }
  return true;
}

/** Another caller may have deleted the tree meanwhile, and made a new one under its id. */
async function ifStillThere(
  locked: { getActor(kind: string, id: string): Promise<ActorRow | undefined> },
  root: ActorRow,
  rows: ActorRow[],
) {
  return (await locked.getActor(root.kind, root.id))?.createdSeq === root.createdSeq ? rows : [];
}
