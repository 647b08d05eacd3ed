import type { AnyStateMachine } from 'xstate';
import { activityKind } from '../actors/invoked/activity-kind.js';
import { taskKind } from '../board/task-kind.js';
import { conchKind } from '../conch/conch-kind.js';
import type { Context } from '../context.js';
import { statesTagged, topStateOf, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import type { Overlay } from '../engine/overlay.js';
import { actorPages } from '../engine/pages.js';
import type { StoreReader } from '../engine/store.js';
import { Transaction } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { builtInKinds } from '../kinds.js';
import { activeGrantStates, grantKind } from '../prompts/grant-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { transactionContext } from './upkeep.js';

/** What was under way when a store was copied, and may have gone on since. */
export interface EndedWork {
  /** Calls that were running, or free to. */
  unknownCalls: number;
  lostJobs: number;
  /** Attempts at tasks. */
  lostAttempts: number;
  /** Invoked promises and listeners that were running, and start again here. */
  restartedActivities: number;
}

/** Stores all that `plan` writes to the overlay, or nothing. It fires no timer. */
type Write = (plan: (overlay: Overlay) => Promise<void>) => Promise<void>;

const IMPORTED = { type: 'imported' } as const;

const owned = ({ machine }: ActorKind) => statesTagged(machine, 'owned');

/**
 * In a copy of a store, ends the ownership of whatever had an owner, or could get one. It writes a page at a time.
 * @internal
 */
export async function endOwnerships(runtime: Context, rows: StoreReader, write: Write): Promise<EndedWork> {
  const context = transactionContext(runtime);
  const now = Math.floor(runtime.engine.clock.now());
  const kindsLeft = new Set(builtInKinds.filter(({ machine }) => machine.events.includes(IMPORTED.type)));

  async function sendToAll<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    states: string[],
    send: (tx: Transaction, actor: StoredActor<M>) => Promise<unknown>,
  ): Promise<number> {
    kindsLeft.delete(kind);
    let sent = 0;
    for await (const page of actorPages(rows, { kind: kind.machine.id, states })) {
      await write(async (overlay) => {
        const reader = new ActorReader(overlay, context);
        for (const { id } of page) {
          const work = async () => {
            const actor = await reader.get(kind, id);
            if (!actor || !states.includes(actor.row.state)) return;
            // Dated before any overdue timer: an approval that would expire here may have been used since the copy.
            await send(new Transaction(overlay, context, Math.min(now, actor.row.dueAt ?? now)), actor);
            sent++;
          };
          await overlay.attempt(work).catch((error: unknown) => reader.skipIfDamaged(error));
        }
      });
    }
    return sent;
  }

  // Calls first, or the end of an attempt would cancel its approvals as never used.
  const mayRun = [...statesTagged(promptKind.machine, 'claimable'), ...owned(promptKind)];
  const unknownCalls = await sendToAll(promptKind, mayRun, (tx, call) => tx.send(call, IMPORTED));
  // An approval for one use could be used once in each store.
  await sendToAll(grantKind, activeGrantStates, async (tx, grant) => {
    if (grant.snapshot.context.covers.once) await tx.send(grant, { type: 'revoke', by: 'import' });
  });
  await sendToAll(conchKind, owned(conchKind), async (tx, conch) => {
    // Waiters first, or each would get the floor in turn. Tickets, prompts and waits for a human stay.
    const parties = [conchKind.waiters?.(conch.snapshot), conchKind.owners?.(conch.snapshot)].flatMap(
      (some) => some ?? [],
    );
    for (const { token } of parties) await tx.sendTo(conch, { type: 'leave', ticket: token });
  });
  let lostAttempts = 0;
  await sendToAll(taskKind, owned(taskKind), async (tx, task) => {
    await tx.send(task, IMPORTED);
    if (task.snapshot.matches('running')) lostAttempts++;
  });
  const lostJobs = await sendToAll(jobKind, owned(jobKind), async (tx, job) => {
    const { task } = job.snapshot.context.request;
    const before = task === undefined ? undefined : await tx.row({ kind: taskKind.machine.id, id: task });
    await tx.send(job, IMPORTED);
    if (before && topStateOf(before.state) === 'running') lostAttempts++;
  });
  const restartedActivities = await sendToAll(activityKind, owned(activityKind), (tx, activity) =>
    tx.send(activity, IMPORTED),
  );
  for (const kind of kindsLeft) await sendToAll(kind, owned(kind), (tx, actor) => tx.send(actor, IMPORTED));
  return { unknownCalls, lostJobs, lostAttempts, restartedActivities };
}
