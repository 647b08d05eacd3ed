import type { AnyStateMachine } from 'xstate';
import { taskKind } from '../board/task-kind.js';
import { conchKind } from '../conch/conch-kind.js';
import { statesTagged, topStateOf, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import { Overlay } from '../engine/overlay.js';
import { actorPages } from '../engine/pages.js';
import type { StoreDraft } from '../engine/store-upkeep.js';
import { Transaction, type TransactionContext } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { activeGrantStates, grantKind } from '../prompts/grant-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';

/** What was under way in the old store, and may still be. */
export interface Arrival {
  /** Calls that were running, or free to. */
  unknownCalls: number;
  lostJobs: number;
  /** Of tasks. */
  lostAttempts: number;
}

const IMPORTED = { type: 'imported' } as const;

const owned = ({ machine }: ActorKind) => statesTagged(machine, 'owned');

/**
 * Tells whatever had an owner, or could get one, that it has moved. Gives the journal's new head too.
 * @internal
 */
export async function arrive(
  draft: StoreDraft,
  context: TransactionContext,
  lastSeq: number,
  now: number,
): Promise<Arrival & { head: number }> {
  const reader = new ActorReader(draft, context);
  let head = lastSeq;

  async function tell<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    states: string[],
    send: (tx: Transaction, actor: StoredActor<M>) => Promise<unknown>,
  ): Promise<number> {
    let told = 0;
    for await (const page of actorPages(draft, { kind: kind.machine.id, states })) {
      const overlay = new Overlay(draft, head);
      for (const { id } of page) {
        const work = async () => {
          const actor = await new ActorReader(overlay, context).get(kind, id);
          if (!actor) return;
          // Ahead of an overdue timer: an approval that lapsed here may have been used there.
          await send(new Transaction(overlay, context, Math.min(now, actor.row.dueAt ?? now)), actor);
          told++;
        };
        await overlay.attempt(work).catch((error: unknown) => reader.skipIfDamaged(error));
      }
      await draft.write(overlay.changes);
      head = overlay.nextSeq - 1;
    }
    return told;
  }

  // Calls first, or the end of an attempt would cancel its approvals as never used.
  const mayRun = [...statesTagged(promptKind.machine, 'claimable'), ...owned(promptKind)];
  const unknownCalls = await tell(promptKind, mayRun, (tx, call) => tx.send(call, IMPORTED));
  // An approval for one use could be used once in each store.
  await tell(grantKind, activeGrantStates, async (tx, grant) => {
    if (grant.snapshot.context.covers.once) await tx.send(grant, { type: 'revoke', by: 'import' });
  });
  await tell(conchKind, owned(conchKind), async (tx, conch) => {
    // Waiters first, or each would be granted the floor in turn. Tickets, prompts and waits for a human stay.
    const parties = [conchKind.waiters?.(conch.snapshot), conchKind.owners?.(conch.snapshot)].flatMap(
      (some) => some ?? [],
    );
    for (const { token } of parties) await tx.sendTo(conch, { type: 'leave', ticket: token });
  });
  let lostAttempts = await tell(taskKind, owned(taskKind), (tx, task) => tx.send(task, IMPORTED));
  const lostJobs = await tell(jobKind, owned(jobKind), async (tx, job) => {
    const { task } = job.snapshot.context.request;
    const before = task === undefined ? undefined : await tx.row({ kind: taskKind.machine.id, id: task });
    await tx.send(job, IMPORTED);
    if (before && topStateOf(before.state) === 'running') lostAttempts++;
  });
  return { unknownCalls, lostJobs, lostAttempts, head };
}
