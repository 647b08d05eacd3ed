import { hasCode, type HandraiseError } from '../../base/error.js';
import { formatDuration } from '../../base/format-time.js';
import type { Owner } from '../../machines/owner.js';
import { activityKind } from '../actors/invoked/activity-kind.js';
import { chartKind } from '../actors/charts/chart-kind.js';
import { readSaved, type Message } from '../actors/steps/saved-actor.js';
import { rootKindOf } from '../actors/tree-rows.js';
import { readNotes } from '../board/notes.js';
import { taskKind } from '../board/task-kind.js';
import { backlogKind } from '../consumers/consumer-kinds.js';
import { ActorCodec } from '../engine/actor-codec.js';
import { isOfKind, statesTagged, type ActorKind, type StoredActor } from '../engine/actor-kind.js';
import { ActorReader, type ReaderContext } from '../engine/actor-reader.js';
import { actorPages } from '../engine/pages.js';
import { probe, type Processes } from '../engine/processes.js';
import type { ActorName, ActorRow, StoreReader } from '../engine/store.js';
import type { Finding } from '../engine/store-upkeep.js';
import { jobKind } from '../jobs/job-kind.js';
import { builtInKinds } from '../kinds.js';
import { promptKind } from '../prompts/prompt-kind.js';
import { viewPrompt } from '../prompts/prompt-view.js';

// Doctor's checks of actors. They only read: unlike the engine's reads, they fire no timer and free no owner.

/** A process that has the machine would have taken a timer, a message or an activity within this time. */
export const GRACE_MS = 10_000;

const OWN_KINDS = new Map<string, ActorKind>(
  [...builtInKinds, chartKind].map((kind) => [kind.machine.id, kind]),
);

export const isUsersActor = ({ kind }: ActorName): boolean => !OWN_KINDS.has(kind);

const HOW_TO_DISCARD: Record<string, string | undefined> = {
  prompt: 'Find out whether its call has run. If you accept that it could then run again, discard it',
  job: 'Make sure that its command has ended, and then discard it',
  conch: 'To start it afresh, with no turn and no queue, discard it',
  task: 'Discard it, and then add it again or unlink its children',
};

const HOW_TO_FREE: Record<string, string | undefined> = {
  prompt: '"handraise prompts" marks the call as unknown. Then settle it.',
  conch: '"handraise conch status" frees its turn, unless a human is awaited.',
  task: '"handraise task list" counts the attempt as failed, or the merge as cut short.',
  job: 'Start "handraise work" on its board, or call pool.recover(). That takes it over, or settles it.',
  [activityKind.machine.id]: 'Start a program that passes its machine to hr.actors(). That starts it again.',
  [backlogKind.machine.id]:
    'Start a program that passes its name to hr.consume(). That handles its events again.',
};

export interface CheckContext {
  store: StoreReader;
  processes: Processes;
  now: number;
  /** The shell line that runs these words of handraise on this store. */
  commandFor: (words: string[]) => string;
}

// It warns of nothing, since `checkActors` reports the damage.
export const quietContext = (): ReaderContext => ({ codec: new ActorCodec(), warn() {} });

export async function* checkActors({ store, commandFor }: CheckContext): AsyncGenerator<Finding> {
  const context = quietContext();
  const look = async (row: ActorRow): Promise<Finding[]> => {
    const { kind, id, changedSeq } = row;
    const damage = await findDamage(row, store, context);
    // A prune may have taken its payloads since it was read.
    if (!damage || (await store.getActor(kind, id))?.changedSeq !== changedSeq) return [];
    const line = commandFor(['discard', kind, id, ...(kind === 'prompt' ? ['--may-run-again'] : [])]);
    const isChild = row.key !== null && (isUsersActor(row) || kind === activityKind.machine.id);
    const how = isChild ? 'Discard it, which its parent hears of as an error' : HOW_TO_DISCARD[kind];
    const mend = `${how ?? 'Discard it'}: ${line}`;
    return [{ severity: 'problem', message: damage.message, mend }];
  };
  for await (const page of actorPages(store)) yield* (await Promise.all(page.map(look))).flat();
}

export async function* checkTimers({ store, now }: CheckContext): AsyncGenerator<Finding> {
  const seen: string[] = [];
  const reported = new Set<string>();
  for (;;) {
    const [timer] = await store.soonestTimers(1, seen);
    if (!timer || timer.dueAt > now - GRACE_MS) return;
    seen.push(timer.kind);
    // Whoever next opens the store fires the timers of built-in kinds.
    const machine = rootKindOf(timer.kind);
    if (!isUsersActor(timer) || reported.has(machine)) continue;
    reported.add(machine);
    const first = await firstWaiting(store, timer);
    const who = machine === timer.kind ? timer.id : `its child ${timer.kind} ${timer.id}`;
    const what =
      first?.sentAt === undefined
        ? `a timer of ${who} is overdue by`
        : `the message "${first.event.type}" to ${who} has waited for`;
    yield {
      severity: 'problem',
      message: `No running process has the machine "${machine}": ${what} ${formatDuration(now - timer.dueAt)}.`,
      mend: 'Start a program that passes that machine to hr.actors(). It then handles what waits, in order.',
    };
  }
}

async function firstWaiting(store: StoreReader, { kind, id }: ActorName): Promise<Message | undefined> {
  const row = await store.getActor(kind, id);
  return row && !(await findDamage(row, store, quietContext())) ? readSaved(row).timers[0] : undefined;
}

export async function* checkOwners(context: CheckContext): AsyncGenerator<Finding> {
  const reader = new ActorReader(context.store, quietContext());
  for (const kind of builtInKinds) {
    for (const actor of await reader.find(kind, { states: statesTagged(kind.machine, 'owned') })) {
      for (const owner of kind.owners?.(actor.snapshot) ?? []) yield* await checkOwner(context, actor, owner);
    }
  }
}

async function checkOwner(
  { processes, now }: CheckContext,
  actor: StoredActor,
  owner: Owner,
): Promise<Finding[]> {
  const { kind, id } = actor.row;
  const { verdict } = await probe(processes, owner);
  const who =
    owner.processes.map(({ pid, host }) => `pid ${pid} on ${host}`).join(' and ') ||
    'an agent with no process';
  const subject = `The owner of ${kind} ${id}, ${who},`;
  if (verdict === 'gone') {
    const mend =
      HOW_TO_FREE[kind] ?? 'Any command that sends notifications, such as "handraise serve", tries again.';
    return [{ severity: 'problem', message: `${subject} is gone.`, mend }];
  }
  if (isOverdue(actor, now)) {
    const mend =
      verdict === 'alive'
        ? 'It is alive, and may be suspended or stuck. Resume it, or end it.'
        : 'It cannot be checked from here, so it counts as lost. Make sure that it has ended.';
    return [{ severity: 'problem', message: `${subject} has let its lease lapse.`, mend }];
  }
  if (verdict === 'alive') return [];
  const mend = 'Nothing, while it renews its lease. Run doctor where it runs to learn more.';
  return [{ severity: 'warning', message: `${subject} cannot be checked from here.`, mend }];
}

/** Checks the times too: with no process running, a lease's timer has not fired, and a job has no such timer. */
function isOverdue(actor: StoredActor, now: number): boolean {
  const { state, dueAt } = actor.row;
  if (isOfKind(actor, jobKind)) return actor.snapshot.context.leaseEndsAt < now;
  return state.endsWith('.overdue') || (state.endsWith('.leased') && (dueAt ?? Infinity) < now);
}

/** What is wrong with the actor, if anything. Without a user's machine, only the form of its row can be judged. */
export async function findDamage(
  row: ActorRow,
  rows: StoreReader,
  context: ReaderContext,
): Promise<HandraiseError | undefined> {
  const kind = OWN_KINDS.get(row.kind);
  try {
    if (!kind) return void readSaved(row);
    const reader = new ActorReader(rows, context);
    const actor = await reader.decode(kind, row);
    if (isOfKind(actor, promptKind)) await viewPrompt(reader, actor);
    if (isOfKind(actor, activityKind)) await reader.json(actor, 'data');
    if (isOfKind(actor, taskKind)) await Promise.all([reader.json(actor, 'body'), readNotes(reader, actor)]);
    return undefined;
  } catch (error) {
    if (hasCode(error, 'actor_damaged')) return error;
    throw error;
  }
}
