import type { AnyStateMachine } from 'xstate';
import * as z from 'zod';
import { parseArgument, textArgument } from '../../base/arguments.js';
import { requireHuman } from '../../base/operator.js';
import { activityKind } from '../actors/invoked/activity-kind.js';
import { taskKind } from '../board/task-kind.js';
import { conchKind } from '../conch/conch-kind.js';
import { backlogKind } from '../consumers/consumer-kinds.js';
import type { Context } from '../context.js';
import { statesTagged, topStateOf, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import { Overlay } from '../engine/overlay.js';
import { actorPages } from '../engine/pages.js';
import type { ActorRow } from '../engine/store.js';
import type { StoreDraft } from '../engine/store-upkeep.js';
import { Transaction } from '../engine/transaction.js';
import { jobKind } from '../jobs/job-kind.js';
import { activeGrantStates, grantKind } from '../prompts/grant-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import type { ExportResult } from './export.js';
import { migrateRows } from './migration/migrate.js';
import { readExport, type Bytes } from './read-export.js';
import { transactionContext, withUpkeep } from './upkeep.js';

/** It also counts what was under way in the old store, and may still be. */
export interface ImportResult extends ExportResult {
  /** Calls that were running, or free to. */
  unknownCalls: number;
  lostJobs: number;
  /** Attempts at tasks. */
  lostAttempts: number;
  /** Invoked promises and listeners that were running, and start again here. */
  restartedActivities: number;
}

const stream = z.custom(
  (value) => typeof value === 'object' && value !== null && Symbol.asyncIterator in value,
);
const origin = z.union([textArgument, stream], 'must be a path or a readable stream');

const IMPORTED = { type: 'imported' } as const;

const owned = ({ machine }: ActorKind) => statesTagged(machine, 'owned');

/** @internal */
export async function importStore(context: Context, from: string | Bytes): Promise<ImportResult> {
  const { operator, exportFiles, closing } = context;
  requireHuman(operator, 'import');
  parseArgument(origin, from, 'the source');
  const result = {
    actors: 0,
    events: 0,
    unknownCalls: 0,
    lostJobs: 0,
    lostAttempts: 0,
    restartedActivities: 0,
  };
  await withUpkeep(context, (upkeep) =>
    upkeep.load(async (draft) => {
      const source = typeof from === 'string' ? exportFiles.read(from) : from;
      const { header, ...counts } = await readExport(source, draft, closing);
      const now = Math.floor(context.engine.clock.now());
      const lastSeq = await migrateRows(draft, { format: header.version, head: header.lastSeq, now });
      await indexAudiences(context, draft);
      const { head, ...lost } = await endOwnerships(context, draft, lastSeq);
      Object.assign(result, counts, lost);
      return head;
    }),
  );
  return result;
}

/** An export has rows alone, and an audience of several names lies beside its row. */
async function indexAudiences(context: Context, draft: StoreDraft): Promise<void> {
  const reader = new ActorReader(draft, transactionContext(context));
  const states = statesTagged(promptKind.machine, 'needsHuman');
  for await (const page of actorPages(draft, { kind: promptKind.machine.id, states })) {
    const actors: ActorRow[] = [];
    for (const row of page) {
      try {
        const { audience } = promptKind.index((await reader.decode(promptKind, row)).snapshot);
        if (audience) actors.push({ ...row, audience });
      } catch (error) {
        reader.skipIfDamaged(error);
      }
    }
    if (actors.length > 0) await draft.write({ actors, payloads: [], journal: [] });
  }
}

/** Ends the ownership of whatever had an owner, or could get one. Gives the counts and the journal's new head. */
async function endOwnerships(runtime: Context, draft: StoreDraft, lastSeq: number) {
  const context = transactionContext(runtime);
  const now = Math.floor(runtime.engine.clock.now());
  const reader = new ActorReader(draft, context);
  let head = lastSeq;

  async function sendToAll<M extends AnyStateMachine>(
    kind: ActorKind<M>,
    states: string[],
    send: (tx: Transaction, actor: StoredActor<M>) => Promise<unknown>,
  ): Promise<number> {
    let sent = 0;
    for await (const page of actorPages(draft, { kind: kind.machine.id, states })) {
      const overlay = new Overlay(draft, head);
      for (const { id } of page) {
        const work = async () => {
          const actor = await new ActorReader(overlay, context).get(kind, id);
          if (!actor) return;
          // Dated before any overdue timer: an approval that would expire here may have been used in the old store.
          await send(new Transaction(overlay, context, Math.min(now, actor.row.dueAt ?? now)), actor);
          sent++;
        };
        await overlay.attempt(work).catch((error: unknown) => reader.skipIfDamaged(error));
      }
      await draft.write(overlay.changes);
      head = overlay.nextSeq - 1;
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
  await sendToAll(backlogKind, owned(backlogKind), (tx, backlog) => tx.send(backlog, IMPORTED));
  return { unknownCalls, lostJobs, lostAttempts, restartedActivities, head };
}
