import type { AnyMachineSnapshot } from 'xstate';
import * as z from 'zod';
import { durationArgument, parseArgument } from '../../base/arguments.js';
import { durationMs, type Duration } from '../../base/duration.js';
import { hasCode } from '../../base/error.js';
import { requireHuman } from '../../base/operator.js';
import { isActivity } from '../actors/invoked/activity-kind.js';
import { readSaved } from '../actors/steps/saved-actor.js';
import { taskKind } from '../board/task-kind.js';
import { conchKind } from '../conch/conch-kind.js';
import { isBookkeeping } from '../consumers/consumer-kinds.js';
import type { Context } from '../context.js';
import { ActorReader } from '../engine/actor-reader.js';
import { actorPages, journalPages } from '../engine/pages.js';
import type { ActorRow, JournalRow } from '../engine/store.js';
import { isSettled, jobKind } from '../jobs/job-kind.js';
import { builtInKinds } from '../kinds.js';
import { listenerKind } from '../notify/listener-kind.js';
import { notificationKind } from '../notify/notification-kind.js';
import { personKind } from '../people/person-kind.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { firstUnhandled } from './consumer-upkeep.js';
import { Dependants } from './dependants.js';
import { pruneTasks } from './prune-tasks.js';
import { keepWhere, Pruning, type PruneMode, type RowFilter } from './pruning.js';
import { withUpkeep } from './upkeep.js';

export interface PruneOptions {
  /** Counted from a thing's last change. */
  olderThan: Duration;
  /** Counts what would go, and removes nothing. */
  dryRun?: boolean;
  /** Prompts stay, with their decisions and keys, and lose their inputs and results. No pruned call can run again. */
  keepDecisions?: boolean;
}

export interface PruneResult {
  dryRun: boolean;
  /** How many were removed, by kind. */
  actors: Record<string, number>;
  /** Only with `keepDecisions`: how many prompts lost their inputs and results. */
  emptied?: number;
  /** Entries of the journal. */
  events: number;
  /** The consumers that are so far behind that something old had to stay. */
  waitsFor?: string[];
  /** Only on a full disk: what was cut from the logs of ended jobs, whether or not the jobs stay. */
  freedLogBytes?: number;
}

const pruneOptions = z.strictObject({
  olderThan: durationArgument,
  dryRun: z.boolean().default(false),
  keepDecisions: z.boolean().default(false),
});
const KINDS = new Map(builtInKinds.map((kind) => [kind.machine.id, kind]));
/** A person's entries show who could approve what at the time. */
const THE_RECORD = [promptKind, personKind].map(({ machine }) => machine.id);
const NEVER_FINISHED = [conchKind, listenerKind].map(({ machine }) => machine.id);

/** @internal Each step leaves a sound store, and the next prune finishes one that was cut short. */
export async function prune(context: Context, options: PruneOptions): Promise<PruneResult> {
  const { operator, children } = context;
  const { olderThan, ...mode } = parseArgument(pruneOptions, options, 'options');
  const { dryRun } = mode;
  const ageMs = durationMs(olderThan, 'olderThan');
  if (!dryRun) requireHuman(operator, 'prune');
  // Removing a row takes space too, so on a full disk the logs go first.
  let freedLogBytes = children.diskIsFull() ? await freeLogs(context, ageMs, dryRun) : 0;
  const result = await pruneStore(context, ageMs, mode).catch(async (error: unknown) => {
    if (!hasCode(error, 'store_full')) throw error;
    // A quota does not show as a full disk.
    freedLogBytes ||= await freeLogs(context, ageMs, dryRun);
    if (freedLogBytes === 0) throw error;
    return dryRun ? { dryRun, actors: {}, events: 0 } : pruneStore(context, ageMs, mode);
  });
  return freedLogBytes > 0 ? { ...result, freedLogBytes } : result;
}

function freeLogs({ engine, children }: Context, olderThanMs: number, dryRun: boolean): Promise<number> {
  const hasSettled = async (id: string) => {
    const job = await engine.stored.get(jobKind, id).catch(() => undefined);
    return job !== undefined && isSettled(job);
  };
  return children.freeLogs({ olderThanMs, dryRun, isSettled: hasSettled });
}

async function pruneStore(context: Context, ageMs: number, mode: PruneMode): Promise<PruneResult> {
  const { engine } = context;
  // A read fires overdue timers, so that whatever has expired counts as finished.
  await engine.read();
  return withUpkeep(context, async (upkeep) => {
    const cutOff = { at: engine.clock.now() - ageMs, unhandled: await firstUnhandled(context.store) };
    const pruning = new Pruning(context, upkeep, cutOff, mode);
    await pruneTasks(pruning);
    await pruneOthers(pruning);
    await pruneJournal(pruning);
    const { actors, emptied, events, waitsFor } = pruning;
    return {
      dryRun: mode.dryRun,
      actors: Object.fromEntries(actors),
      ...(mode.keepDecisions && { emptied }),
      events,
      ...(waitsFor.size > 0 && { waitsFor: [...waitsFor] }),
    };
  });
}

async function pruneOthers(pruning: Pruning): Promise<void> {
  const { store } = pruning.context;
  const reader = new ActorReader(store, pruning.txContext);
  // Whatever is damaged stays: it may be all that keeps a call from running again.
  const stays = (error: unknown) => reader.skipIfDamaged(error) ?? false;
  const unneeded: RowFilter = (unchanged, locked) => {
    const dependants = new Dependants(pruning, locked, unchanged);
    return keepWhere(unchanged, (row) => dependants.need(row).then((isNeeded) => !isNeeded, stays));
  };
  const isNotification = ({ kind }: ActorRow) => kind === notificationKind.machine.id;
  const isOnRecord = ({ kind }: ActorRow) => pruning.keepsDecisions && THE_RECORD.includes(kind);

  for await (const page of actorPages(store)) {
    const others = page.filter(({ kind }) => kind !== taskKind.machine.id);
    const finished = await keepWhere(others, (row) => isFinished(pruning, row).catch(stays));
    await pruning.removeActors(
      finished.filter((row) => !isNotification(row) && !isOnRecord(row)),
      unneeded,
    );
    await pruning.emptyPrompts(finished.filter(isOnRecord), unneeded);
    // A notification can go once what it is about has gone, and that may be on this very page.
    await pruning.removeActors(finished.filter(isNotification), unneeded);
  }
}

async function isFinished({ context, txContext }: Pruning, row: ActorRow): Promise<boolean> {
  // One for a channel that nothing serves any more never finishes. It stays as long as its item does.
  if (row.kind === notificationKind.machine.id) return true;
  const kind = KINDS.get(row.kind);
  if (kind) {
    const reader = new ActorReader(context.store, txContext);
    const snapshot: AnyMachineSnapshot = (await reader.decode(kind, row)).snapshot;
    return snapshot.hasTag('finished');
  }
  const { saved, timers } = readSaved(row);
  // A child that is done keeps a timer until it has told its parent.
  return saved.status !== 'active' && (timers.length === 0 || !saved.place);
}

/** Reads without the lock, since an entry that can be removed is never needed again. */
async function pruneJournal(pruning: Pruning): Promise<void> {
  const { store } = pruning.context;
  const canGo = async (entry: JournalRow) => {
    const actor = await pruning.remaining(store, entry);
    const isOld = entry.at <= pruning.cutOff.at;
    // A discard's entry is the only record of the actor, so it stays until it is old.
    if (!actor || entry.seq < actor.createdSeq) return isOld || entry.event !== 'discard';
    const livesOn =
      NEVER_FINISHED.includes(entry.kind) ||
      isActivity(entry) ||
      isBookkeeping(entry) ||
      !KINDS.has(entry.kind);
    return livesOn && isOld && entry.seq !== actor.changedSeq;
  };
  for await (const page of journalPages(store, 0, await store.journalHead())) {
    const seqs = (await keepWhere(page, canGo)).map(({ seq }) => seq);
    await pruning.removeEntries(seqs.filter((seq) => pruning.isHandled(seq)));
  }
}
