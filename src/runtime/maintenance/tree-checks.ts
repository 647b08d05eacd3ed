import { formatDuration } from '../../base/format-time.js';
import { activityKind } from '../actors/invoked/activity-kind.js';
import { childrenOf, readSaved, type SavedActor } from '../actors/steps/saved-actor.js';
import { rootOfRow } from '../actors/tree-rows.js';
import { statesTagged } from '../engine/actor-kind.js';
import { ActorReader } from '../engine/actor-reader.js';
import { actorPages } from '../engine/pages.js';
import type { ActorRow, StoreReader } from '../engine/store.js';
import type { Finding } from '../engine/store-upkeep.js';
import { GRACE_MS, isUsersActor, quietContext, type CheckContext } from './actor-checks.js';

// Doctor's checks of what users' machines wait for. A damaged row is passed over, since `checkActors` reports it.

const ACTIVITY = activityKind.machine.id;
const DUE = statesTagged(activityKind.machine, 'claimable');
const RUNNING = statesTagged(activityKind.machine, 'owned');

/** One finding for each machine whose activities nobody takes. */
export async function* checkActivities({ store, now }: CheckContext): AsyncGenerator<Finding> {
  const reader = new ActorReader(store, quietContext());
  const reported = new Set<string>();
  for await (const page of actorPages(store, { kind: ACTIVITY, states: DUE })) {
    for (const row of page) {
      const { kind, id } = rootOfRow(row);
      if (reported.has(kind)) continue;
      const [change] = await store.readJournal(row.changedSeq - 1, 1);
      const waitedMs = now - (change?.at ?? now);
      if (waitedMs < GRACE_MS) continue;
      const activity = await reader
        .get(activityKind, row.id)
        .catch((error: unknown) => reader.skipIfDamaged(error));
      if (!activity?.snapshot.hasTag('claimable')) continue;
      reported.add(kind);
      const isBusy = (await reader.count(activityKind, { group: row.group ?? '', states: RUNNING })) > 0;
      yield {
        severity: isBusy ? 'warning' : 'problem',
        message: `No process takes the work of the machine "${kind}": "${activity.snapshot.context.work.src}" of ${id} has waited for ${formatDuration(waitedMs)}.`,
        mend: `Start a program that passes that machine, at its latest version, to hr.actors(). If one is running and is busy, raise actors.concurrency.`,
      };
    }
  }
}

export async function* checkTrees(context: CheckContext): AsyncGenerator<Finding> {
  const { store } = context;
  const reader = new ActorReader(store, quietContext());
  const look = async (row: ActorRow) => {
    const actor = readSaved(row);
    return [...stuckSteps(actor, context), ...(await lostChildren(actor, context))];
  };
  for await (const page of actorPages(store)) {
    const found = page
      .filter(isUsersActor)
      .map((row) => look(row).catch((error: unknown) => reader.skipIfDamaged(error) ?? []));
    yield* (await Promise.all(found)).flat();
  }
}

function stuckSteps({ row, timers }: SavedActor, { commandFor }: CheckContext): Finding[] {
  const { kind, id, state } = row;
  return timers.flatMap(({ event, failures, prompt }) => {
    if (!failures) return [];
    const drop = prompt ? ` Or drop that event: ${commandFor(['reply', prompt, 'drop'])}` : '';
    return {
      severity: 'problem',
      message: `${kind} ${id} is stuck in "${state}": its step on "${event.type}" has thrown ${failures === 1 ? 'once' : `${failures} times`}.`,
      mend: `Mend the machine and restart its program. "handraise actor show" has the error.${drop}`,
    };
  });
}

async function lostChildren(
  { row, saved, timers }: SavedActor,
  { store, commandFor }: CheckContext,
): Promise<Finding[]> {
  const isAboutToHear = (id: string) => timers.some(({ news, from }) => news && from?.id === id);
  const awaited = childrenOf(saved).filter(({ id, hasEnded }) => !hasEnded && !isAboutToHear(id));
  if (saved.status !== 'active') return [];
  const rows = await Promise.all(awaited.map(({ kind, id }) => store.getActor(kind, id)));
  const lost = awaited.filter((_, index) => !rows[index]);
  if (lost.length === 0 || (await hasChanged(store, row))) return [];
  const root = rootOfRow(row);
  return lost.map(({ src, kind, id }) => ({
    severity: 'problem',
    message: `${row.kind} ${row.id} waits for its child "${src}", ${kind} ${id}, which is not in the store.`,
    mend: `Send it an event that leaves "${row.state}" or stops that child, or delete its tree: ${commandFor(['actor', 'delete', root.kind, root.id])}`,
  }));
}

const hasChanged = async (store: StoreReader, { kind, id, changedSeq }: ActorRow) =>
  (await store.getActor(kind, id))?.changedSeq !== changedSeq;
