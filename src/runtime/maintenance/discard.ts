import * as z from 'zod';
import { byOptions, nameArgument, parseArgument } from '../../base/arguments.js';
import { requireHuman, type ByOptions } from '../../base/operator.js';
import { isActivity } from '../actors/invoked/activity-kind.js';
import { taskKind } from '../board/task-kind.js';
import { consumerKind } from '../consumers/consumer-kinds.js';
import type { Context } from '../context.js';
import { Overlay } from '../engine/overlay.js';
import { actorPages } from '../engine/pages.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import { Transaction, type TransactionContext } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { findDamage, isUsersActor } from './actor-checks.js';
import { abandonBacklogs } from './consumer-upkeep.js';
import { leaveTree, releaseFollowers } from './discard-in-tree.js';
import { transactionContext, withUpkeep } from './upkeep.js';

export interface DiscardOptions extends ByOptions {
  /** Needed for a prompt: its call may have run, and can then be asked for and run again. */
  mayRunAgain?: boolean;
}

/** Only `recorded` changed anything. `mayHaveRun` is for a prompt, without `mayRunAgain`. */
export interface DiscardReceipt {
  status: 'recorded' | 'notFound' | 'notDamaged' | 'mayHaveRun';
}

const discardOptions = byOptions.extend({ mayRunAgain: z.boolean().optional() });

/** @internal */
export async function discard(
  context: Context,
  kind: string,
  id: string,
  options: DiscardOptions,
): Promise<DiscardReceipt> {
  const { engine, operator } = context;
  requireHuman(operator, 'discard');
  parseArgument(nameArgument, kind, 'kind');
  parseArgument(nameArgument, id, 'id');
  const { mayRunAgain, by = operator.name } = parseArgument(discardOptions, options, 'options');
  const txContext = transactionContext(context);
  const receipt: DiscardReceipt = { status: 'recorded' };
  const refuse = (status: DiscardReceipt['status']) => ((receipt.status = status), {});

  await engine.read();
  await withUpkeep(context, (upkeep) =>
    upkeep.amend(async (locked) => {
      const row = await locked.getActor(kind, id);
      if (!row) return refuse('notFound');
      const isConsumer = kind === consumerKind.machine.id;
      if (!isConsumer && !(await findDamage(row, locked, txContext))) return refuse('notDamaged');
      if (kind === promptKind.machine.id && !mayRunAgain) return refuse('mayHaveRun');

      const overlay = new Overlay(locked, await locked.journalHead());
      const tx = new Transaction(overlay, txContext, Math.floor(engine.clock.now()));
      if (kind === jobKind.machine.id) await loseAttemptOf(row, locked, tx, txContext);
      if (isUsersActor(row) || isActivity(row)) await leaveTree(tx, row);
      if (kind === promptKind.machine.id || kind === taskKind.machine.id) await releaseFollowers(tx, row);
      const backlogs = isConsumer ? await abandonBacklogs(tx, id) : [];
      const { session, state: from } = row;
      overlay.appendToJournal({
        at: tx.at,
        kind,
        id,
        session,
        event: 'discard',
        from,
        to: 'discarded',
        by,
        detail: '{}',
      });
      return { removedActors: [row, ...backlogs], changes: overlay.changes };
    }),
  );
  return receipt;
}

/** Ends the attempt of the job's task, which would otherwise wait for ever. The damaged job cannot name the task. */
async function loseAttemptOf(
  job: ActorRow,
  rows: StoreReader,
  tx: Transaction,
  { codec }: TransactionContext,
): Promise<void> {
  if (job.group === null) return;
  const ending = {
    cause: 'lost',
    reason: 'Its job was damaged, and was discarded. It may still be running.',
  } as const;
  for await (const page of actorPages(rows, { kind: taskKind.machine.id, group: job.group })) {
    for (const row of page.filter(({ snapshot }) => snapshot.includes(job.id))) {
      const tell = async () =>
        tx.send(codec.decode(taskKind, row), { type: 'workerEnded', job: job.id, ending });
      await tell().catch((error: unknown) => tx.skipIfDamaged(error));
    }
  }
}
