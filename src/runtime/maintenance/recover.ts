import { requireHuman } from '../../base/operator.js';
import type { Context } from '../context.js';
import { statesTagged } from '../engine/actor-kind.js';
import { Overlay } from '../engine/overlay.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { endOwnerships, type EndedWork } from './end-ownerships.js';
import { withUpkeep } from './upkeep.js';

export interface RecoverResult extends EndedWork {
  /** They had no answer at the backup, and stay open. Any of them may have been approved, and acted on, since. */
  pendingPrompts: number;
}

/**
 * It works beside the engine, whose first read would let an approval lapse as never used.
 * @internal
 */
export async function recover(context: Context): Promise<RecoverResult> {
  const { operator, store } = context;
  requireHuman(operator, 'recover');
  const ended = await withUpkeep(context, (upkeep) =>
    endOwnerships(context, store, (plan) =>
      upkeep.amend(async (locked) => {
        const overlay = new Overlay(locked, await locked.journalHead());
        await plan(overlay);
        return { changes: overlay.changes };
      }),
    ),
  );
  const states = statesTagged(promptKind.machine, 'undecided');
  return { ...ended, pendingPrompts: await store.countActors({ kind: promptKind.machine.id, states }) };
}
